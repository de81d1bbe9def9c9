"""The serial ports. Port 0 on its own pins is the console, and any other works bit by bit on its pins."""

from dataclasses import dataclass
from functools import partial

from simulator.api_level.hardware.console import FIFO_BYTES, Console
from simulator.api_level.hardware.uart import Framing, Uart
from simulator.api_level.sketch.host import Api, BootContext, Signed, query
from simulator.api_level.sketch.pads import Pad, Pads

_SERIAL2_IN_VERSION_2 = (16, 17)
_BITS_A_BYTE = 10


@dataclass(eq=False)
class Port:
    line: Console | Uart
    byte_ns: int
    buffer_bytes: int
    can_send: bool = True
    can_receive: bool = True
    is_writing: bool = False


class Serial(Api):
    def __init__(self, boot: BootContext) -> None:
        super().__init__(boot)
        self._pads = boot.api(Pads)
        self._ports: dict[int, Port] = {}

    def open(self, number: int, baud: int, config: int, rx: Signed, tx: Signed, buffer_bytes: int) -> None:
        was_open = number in self._ports
        self.close(number)
        name = _name(number)
        rx_pad = self._pads.claim(rx, name, partial(self._lose, number, False))
        tx_pad = self._pads.claim(tx, name, partial(self._lose, number, True), as_output=True)
        line: Console | Uart
        if number == 0 and tx == self.engine.board.default_pins["TX"]:
            line = self.engine.console
            line.set_baud(baud)
            if was_open:
                line.received.clear()
        else:
            line = self._uart(rx_pad, tx_pad, baud, config, buffer_bytes)
        self._ports[number] = Port(line, _BITS_A_BYTE * 10**9 // baud, buffer_bytes + FIFO_BYTES)

    def _uart(self, rx: Pad | None, tx: Pad | None, baud: int, config: int, buffer_bytes: int) -> Uart:
        parity = config & 1 if config & 2 else None
        framing = Framing(baud, 5 + (config >> 2 & 3), parity, 1 + (config >> 5 & 1))
        # One byte more than fits, so that the loss is noticed.
        room = buffer_bytes + FIFO_BYTES + 1
        return Uart(self.engine, tx.gpio if tx else None, rx.gpio if rx else None, framing, room)

    def check_default_pins(self) -> None:
        """Warns if the circuit uses the pins that the first ESP32's Serial2 had in version 2 of the core."""
        if any(self.engine.listener.is_wired(f"GPIO{pin}") for pin in _SERIAL2_IN_VERSION_2):
            self.boot.warn(
                "Version 3 of the core puts Serial2 on GPIO4 and 25, not on 16 and 17 as version 2 did. "
                "Name the pins: Serial2.begin(baud, SERIAL_8N1, 16, 17)."
            )

    def _lose(self, number: int, is_tx: bool) -> None:
        port = self._ports[number]
        self.boot.warn(
            f"{_name(number)} no longer {'sends' if is_tx else 'receives'}: its pin has another use."
        )
        if is_tx:
            port.can_send = False
        else:
            port.can_receive = False

    def close(self, number: int) -> None:
        self.flush(number)
        port = self._ports.pop(number, None)
        if port and isinstance(port.line, Uart):
            port.line.close()
        self._pads.release_all(_name(number))

    def on_reset(self) -> None:
        for port in self._ports.values():
            if isinstance(port.line, Uart):
                port.line.close()

    def write(self, number: int, data: bytes) -> int:
        port = self._ports.get(number)
        if port is None:
            self.boot.warn(f"{_name(number)} sends nothing until {_name(number)}.begin() is called.")
            return 0
        if not port.can_send:
            return len(data)
        if not port.is_writing and len(data) <= port.line.room_bytes:
            port.line.write(data)
            return len(data)
        # Other tasks run while the FIFO is full, but their text does not get into this.
        if port.is_writing:
            self.boot.wait_for(lambda: not port.is_writing)
        port.is_writing = True
        done = 0
        while done < len(data):
            wanted = min(len(data) - done, FIFO_BYTES // 2)
            if (room := port.line.room_bytes) < wanted:
                self.boot.sleep((wanted - room) * port.byte_ns)
            else:
                port.line.write(data[done : done + room])
                done += room
        port.is_writing = False
        self.time.notify()
        return len(data)

    def room(self, number: int) -> int:
        return self._ports[number].line.room_bytes if number in self._ports else 0

    def flush(self, number: int) -> None:
        if port := self._ports.get(number):
            # The core polls here, which a critical section allows.
            self.boot.wait_for(bool, (FIFO_BYTES - port.line.room_bytes) * port.byte_ns)

    def _received(self, number: int) -> bytearray:
        port = self._ports.get(number)
        if port is None or not port.can_receive:
            return bytearray()
        received = port.line.received
        if len(received) > port.buffer_bytes:
            self.boot.warn(
                f"{_name(number)} lost input: read it sooner, or call setRxBufferSize before begin."
            )
            del received[port.buffer_bytes :]
        return received

    @query
    def available(self, number: int) -> int:
        return len(self._received(number))

    @query
    def peek(self, number: int) -> int:
        return next(iter(self._received(number)), -1)

    def read(self, number: int, address: int, room: int) -> int:
        received = self._received(number)
        count = self.memory.fill(address, room, received)
        del received[:count]
        return count


def _name(number: int) -> str:
    return f"Serial{number or ''}"
