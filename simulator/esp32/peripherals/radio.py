"""The WiFi MAC, alone on the air: what it broadcasts is heard by nobody, and it hears nothing.

Espressif does not document these registers. They are those that its driver waits for.
"""

from typing import NamedTuple

from simulator.cpu32.timeline import TICKS_PER_SECOND
from simulator.errors import NotSimulated
from simulator.esp32.peripheral import Inert, unsimulated_message
from simulator.esp32.soc import Soc
from simulator.esp32.spec import Placement
from simulator.wasm.marking import compiled

_RX_CONTROL, _RX_RELOAD = 0x84, 1
_QUEUES, _QUEUE_BYTES = 5, 8
_START, _DESCRIPTOR_MASK = 3 << 30, 0xFFFFF
_SENT_FLAG = 0x80
_TICKS_PER_US = TICKS_PER_SECOND // 1_000_000
_FRAME_TICKS = 500 * _TICKS_PER_US
_RECEIVER_AT, _GROUP_BIT = 4, 1


class MacLayout(NamedTuple):
    READY: int
    INT_STATUS: int
    """INT_CLEAR follows it."""
    SENT_CLEAR: int
    """A bit for each queue. The register that shows them follows it."""
    QUEUE0: int
    """The other queues' registers are below it."""
    MICROSECONDS: int
    ram: int
    """What a descriptor's 20 bits are added to."""


ESP32 = MacLayout(
    READY=0xD24, INT_STATUS=0xC48, SENT_CLEAR=0xCC4, QUEUE0=0xD20, MICROSECONDS=0xC00, ram=0x3FF00000
)
LATER = MacLayout(
    READY=0xD14, INT_STATUS=0xC3C, SENT_CLEAR=0xCAC, QUEUE0=0xD08, MICROSECONDS=0x2000, ram=0x3FC00000
)


class WifiMac(Inert):
    def __init__(self, soc: Soc, place: Placement, layout: MacLayout) -> None:
        super().__init__(soc, place, ones={layout.READY: 1}, zeros={_RX_CONTROL: _RX_RELOAD})
        self._layout, register = layout, self.block.register
        self._source = soc.interrupts.source("WIFI_MAC")
        self.INT_STATUS, self.SENT = register(layout.INT_STATUS), register(layout.SENT_CLEAR + 4)
        register(layout.INT_STATUS + 4, write=self._clear_interrupts)
        register(layout.SENT_CLEAR, write=self._clear_sent)
        register(layout.MICROSECONDS, read=self._read_time, steady=True)
        words = (_QUEUES - 1) * _QUEUE_BYTES // 4 + 1
        self._queues = self.block.registers(layout.QUEUE0 - 4 * (words - 1), words, write=self._write_queue)
        self._sending, self._frame_end = self.state(), self.event(self._finish_frames)
        self._has_noted = False

    def reset(self, now: int) -> None:
        self._source.set(0)

    @compiled
    def _read_time(self, now: int) -> int:
        self.machine.changes_at((now // _TICKS_PER_US + 1) * _TICKS_PER_US)
        return now // _TICKS_PER_US & 0xFFFFFFFF

    def _clear_interrupts(self, bits: int, now: int) -> None:
        self.INT_STATUS.value &= ~bits
        self._source.set(self.INT_STATUS.value)

    def _clear_sent(self, bits: int, now: int) -> None:
        self.SENT.value &= ~bits

    def _write_queue(self, index: int, value: int, now: int) -> None:
        self._queues[index] = value
        queue, is_other_register = divmod(4 * (len(self._queues) - 1 - index), _QUEUE_BYTES)
        if is_other_register or value & _START != _START:
            return
        read = self.machine.bus.read_bytes
        buffer = int.from_bytes(read((self._layout.ram | value & _DESCRIPTOR_MASK) + 4, 4), "little")
        if not int.from_bytes(read(buffer + _RECEIVER_AT, 1)) & _GROUP_BIT:
            raise NotSimulated(unsimulated_message("WiFi to reach another device, as ESP-NOW does"))
        if not self._has_noted:
            self._has_noted = True
            self.soc.listener.note(
                "The firmware uses WiFi. On the chip engine it finds no network and no other board."
            )
        self._queues[index] = value & ~_START
        self._sending.value |= 1 << queue
        self._frame_end.schedule(now + _FRAME_TICKS)

    def _finish_frames(self, now: int) -> None:
        self.SENT.value |= self._sending.value
        self._sending.value = 0
        self.INT_STATUS.value |= _SENT_FLAG
        self._source.set(1)
