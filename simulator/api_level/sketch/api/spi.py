"""The SPI masters behind SPIClass."""

from dataclasses import dataclass
from functools import partial

from simulator.api_level.hardware.gpio import Gpio
from simulator.api_level.hardware.spi import SpiMaster
from simulator.api_level.sketch.host import Api, BootContext, Signed
from simulator.api_level.sketch.pads import Pads


@dataclass
class Bus:
    lines: dict[str, Gpio]
    master: SpiMaster | None = None
    settings: tuple[int, int, bool] = (1_000_000, 0, False)


class Spi(Api):
    def __init__(self, boot: BootContext) -> None:
        super().__init__(boot)
        self._pads = boot.api(Pads)
        self._buses: dict[int, Bus] = {}

    def open(self, number: int, sck: Signed, miso: Signed, mosi: Signed) -> bool:
        self.close(number)
        bus = self._buses[number] = Bus({})
        for role, pin in (("SCK", sck), ("MISO", miso), ("MOSI", mosi)):
            on_loss = partial(self._lose, bus, role)
            if pad := self._pads.claim(pin, _name(number), on_loss, as_output=role != "MISO"):
                bus.lines[role] = pad.gpio
        self._connect(bus)
        return bus.master is not None

    def _lose(self, bus: Bus, role: str) -> None:
        gpio = bus.lines.pop(role)
        # Displays that never answer often have another line on MISO's pin.
        if role != "MISO":
            self.boot.warn(f"SPI has lost its {role}, because {gpio.facts.chip_pin} was given another use.")
        self._connect(bus)

    def _connect(self, bus: Bus) -> None:
        lines = bus.lines
        bus.master = None
        if "SCK" in lines:
            bus.master = SpiMaster(self.engine, lines["SCK"], lines.get("MOSI"), lines.get("MISO"))
            self._apply(bus)

    def close(self, number: int) -> None:
        self._buses.pop(number, None)
        self._pads.release_all(_name(number))

    def configure(self, number: int, frequency_hz: int, mode: int, lowest_first: bool) -> None:
        if bus := self._buses.get(number):
            bus.settings = (max(1, frequency_hz), mode & 3, lowest_first)
            self._apply(bus)

    def _apply(self, bus: Bus) -> None:
        if bus.master:
            frequency_hz, mode, lowest_first = bus.settings
            bus.master.configure(frequency_hz, mode, lowest_first=lowest_first)

    def transfer(self, number: int, sent: bytes, received_at: int) -> None:
        """`received_at` may be null."""
        bus = self._buses.get(number)
        if bus is None:
            self.boot.warn("SPI does nothing until its begin() is called.")
        received = bus.master.transfer(sent) if bus and bus.master else bytes(len(sent))
        if received_at:
            self.memory.write(received_at, received)


def _name(number: int) -> str:
    return f"SPI bus {number}"
