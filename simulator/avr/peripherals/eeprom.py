"""The EEPROM (datasheet: EEPROM Data Memory)."""

from simulator.avr.machine.bus import Bus
from simulator.avr.machine.core import Event, Interrupt, TimedBit
from simulator.avr.machine.timebase import Timebase
from simulator.avr.specs import EepromSpec
from simulator.errors import NotSimulated
from simulator.wasm.marking import compiled

EERE = 0x01
ERASED = 0xFF

# The values of EEPM.
ERASE_AND_WRITE, ERASE_ONLY, WRITE_ONLY, RESERVED = range(4)

BOTH_US, ONE_US = 3400, 1800
READ_STALL_CYCLES, WRITE_STALL_CYCLES = 4, 2


class Eeprom:
    def __init__(self, bus: Bus, spec: EepromSpec, timebase: Timebase) -> None:
        core = self.core = bus.core
        EECR, EEDR, EEAR = range(spec.EECR, spec.EECR + 3)
        size = spec.size_bytes
        self.contents = core.memory.array(size, 1)
        self.contents.view[:] = bytes([ERASED]) * size
        self.timebase = timebase
        self.EECR, self.EEDR = core.register(EECR), core.register(EEDR)
        self.EEAR = core.register(EEAR, size=2).bits(0, size.bit_length() - 1)
        self.EEPE, self.EEMPE, self.EERIE = (
            self.EECR.bits(1),
            TimedBit(core, self.EECR.bits(2)),
            self.EECR.bits(3),
        )
        self.EEPM = self.EECR.bits(4, 2)
        self.ready = Interrupt(core, spec.vector, core.state(1), self.EERIE, sticky=True)
        self.written = Event(core, self._finish_writing)
        self.reserved = core.fault(NotSimulated, "the reserved EEPROM programming mode 3 (EEPM)")
        timebase.real_moments.append(self.written.due)
        bus.on_write(EECR, self.write_eecr)

    @compiled
    def write_eecr(self, value: int, now: int) -> None:
        self.EERIE.value = value >> self.EERIE.shift
        if not self.EEPE.value:
            self.EEPM.value = value >> self.EEPM.shift
            if value & self.EEPE.mask and self.EEMPE.bit.value:
                self._start_writing(now)
            elif value & EERE:
                self.EEDR.value = self.contents[self.EEAR.value]
                self.core.stall(READ_STALL_CYCLES)
        if value & self.EEMPE.bit.mask:
            self.EEMPE.set(now)
        self.ready.update()

    @compiled
    def _start_writing(self, now: int) -> None:
        """Writing can only clear bits, and erasing sets them all."""
        if self.EEPM.value == RESERVED:
            self.reserved.trip(0, now)
        before = self.contents[self.EEAR.value] if self.EEPM.value == WRITE_ONLY else ERASED
        self.contents[self.EEAR.value] = ERASED if self.EEPM.value == ERASE_ONLY else before & self.EEDR.value
        duration_us = BOTH_US if self.EEPM.value == ERASE_AND_WRITE else ONE_US
        self.EEPE.value = 1
        self.ready.clear()
        self.written.schedule(now + self.timebase.cycles_in(duration_us))
        self.core.stall(WRITE_STALL_CYCLES)

    @compiled
    def _finish_writing(self, now: int) -> None:
        self.EEPE.value = 0
        self.ready.trigger()
