"""One CCOMPARE register, which interrupts when CCOUNT reaches it."""

from typing import TYPE_CHECKING

from simulator.cpu32.values import MASK
from simulator.cpu32.xtensa import state
from simulator.wasm.marking import compiled

if TYPE_CHECKING:
    from simulator.cpu32.xtensa.traps import Traps


class Timer:
    def __init__(self, core: "Traps", number: int, interrupt_bit: int) -> None:
        self.number = number
        self._core, self._machine, self._bit = core, core.machine, interrupt_bit
        self._compare = core.cell(state.word_of(state.CCOMPARE, number))
        self._offset = core.cell(state.CCOUNT_OFFSET)
        self._due_cycles = core.machine.memory.cell()
        self._event = core.machine.event(self._match)
        core.machine.on_clock.append(self._schedule)

    @compiled
    def set(self, count: int) -> None:
        self._compare.value = count
        self._core.interrupt.value &= ~self._bit
        self.start()

    @compiled
    def start(self) -> None:
        """Waits for the next match after this cycle."""
        now = self._machine.now()
        following = self._machine.cycles_at(now) + 1
        self._due_cycles.value = following + (self._compare.value - self._offset.value - following & MASK)
        self._schedule(now)

    @compiled
    def _schedule(self, now: int) -> None:
        self._event.schedule(max(self._machine.time_of(self._due_cycles.value), now))

    @compiled
    def _match(self, now: int) -> None:
        self._core.request(self._bit)
        self._due_cycles.value += MASK + 1
        self._schedule(now)
