"""A 16-bit timer's input capture unit: its source, its noise canceler and ICR."""

from typing import TYPE_CHECKING

from simulator.avr.machine.bus import Bus
from simulator.avr.machine.core import NEVER, Event, Interrupt
from simulator.avr.peripherals import timer_modes as modes
from simulator.avr.peripherals.gpio import Pin
from simulator.avr.specs import CaptureSpec
from simulator.wasm.marking import compiled

if TYPE_CHECKING:
    from simulator.avr.peripherals.timer import Timer

ICF_BIT = 5
STEADY_CYCLES = 4
"""The noise canceler lets a level through once it has lasted so long."""


class Capture:
    def __init__(self, bus: Bus, timer: "Timer", spec: CaptureSpec, pin: Pin) -> None:
        core = bus.core
        self.timer, self.pin = timer, pin
        self.ICNC, self.ICES = timer.TCCRB.bits(7), timer.TCCRB.bits(6)
        self.interrupt = Interrupt(core, spec.vector, timer.TIFR.bits(ICF_BIT), timer.TIMSK.bits(ICF_BIT))
        self.uses_comparator, self.new_level = core.state(size=1), core.state(size=1)
        self.steady = Event(core, self._take_edge)
        pin.watch(self.pin_changed)
        pin.sense_while(self.interrupt.enable)
        bus.on_read(spec.ICR, self.read_icr)
        bus.on_write(spec.ICR, self.write_icr)

    @compiled
    def use_comparator(self, wanted: int, output: int, now: int) -> None:
        """Changing the source can itself make an edge."""
        if wanted != self.uses_comparator.value:
            self.uses_comparator.value = wanted
            if output != self.pin.level.value:
                self.input_changed(output if wanted else self.pin.level.value, now)

    @compiled
    def pin_changed(self, level: int, now: int) -> None:
        if not self.uses_comparator.value:
            self.input_changed(level, now)

    @compiled
    def input_changed(self, level: int, now: int) -> None:
        if self.timer.gate.is_stopped.value:
            return
        self.new_level.value = level
        if self.ICNC.value:
            self.steady.schedule(now + STEADY_CYCLES if self.steady.due.value == NEVER else NEVER)
        else:
            self._take_edge(now)

    @compiled
    def _take_edge(self, now: int) -> None:
        timer = self.timer
        if self.new_level.value == self.ICES.value and timer.top_source.value != modes.ICR:
            timer.catch_up(now)
            timer.ICR.value = timer.count.value
            self.interrupt.rise(now)

    @compiled
    def read_icr(self, now: int) -> int:
        if self.timer.top_source.value != modes.ICR:
            self.pin.note_use()
        self.timer.TEMP.value = self.timer.ICR.value >> 8
        return self.timer.ICR.value & 0xFF

    @compiled
    def write_icr(self, value: int, now: int) -> None:
        self.timer.catch_up(now)
        self.timer.ICR.value = self.timer.TEMP.value << 8 | value
        self.timer.plan(now)
