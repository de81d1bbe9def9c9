"""Stands in for a part that holds each low pulse on a pin for a fixed time. It is no part of the chip."""

from typing import TYPE_CHECKING

from simulator.avr.machine.core import NEVER, Event
from simulator.wasm.marking import compiled

if TYPE_CHECKING:
    from simulator.avr.peripherals.gpio import Port


class Stretcher:
    """For one pin of a port at a time."""

    def __init__(self, port: "Port") -> None:
        self.port, self.core = port, port.core
        self.mask, self.hold_cycles = port.core.memory.cell(), port.core.memory.cell()
        """The pin's bit is set while the part would act so."""
        self.release = Event(port.core, self._time_is_up)
        self.is_over = port.core.state(size=1)
        port.core.between_instructions.append(self._let_go)

    @compiled
    def drive_changed(self, now: int) -> None:
        """The port works out its levels next."""
        port = self.port
        mask = self.mask.value
        if port.outputs.value & ~port.highs.value & mask:
            if self.release.due.value == NEVER:
                self.is_over.value = 0
                port.level_if_floating.value &= ~mask
                port.level_if_pulled_up.value &= ~mask
                self.release.schedule(now + self.hold_cycles.value)
            else:
                self.core.stop()

    @compiled
    def _time_is_up(self, now: int) -> None:
        if self.port.outputs.value & self.mask.value:
            self.core.stop()
        # The circuit would not tell of it in the middle of an instruction.
        self.is_over.value = 1
        self.core.call_between_instructions()

    @compiled
    def _let_go(self, now: int) -> None:
        if self.is_over.value:
            self.is_over.value = 0
            self.port.level_if_floating.value |= self.mask.value
            self.port.level_if_pulled_up.value |= self.mask.value
            self.port.update(now)

    def hand_over(self) -> None:
        """On the host, after a run. The part itself ends a pulse that has begun."""
        self.release.due.value = NEVER
