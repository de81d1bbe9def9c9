"""Samples which translations the time goes to, so that only those are translated again more thoroughly."""

from simulator.avr.machine.core import ENTRY_BITS, NEVER, TABLE_SLOTS, Core
from simulator.wasm.marking import compiled

CYCLES_PER_INSTRUCTION, LEAST_CYCLES = 40_000, 600_000
"""A region is hot once it has run for this long."""
FIRST_CYCLES = 170_000_000
"""A run that does less work than this would lose more by translating again than it gains."""
MOST_CYCLES_A_SAMPLE = 100_000


class Profiler:
    """Charges cycles to the region that is running, and reports one that has used up its allowance."""

    def __init__(self, core: Core) -> None:
        self.core = core
        self.hot_slot = core.memory.cell()
        self._cycles_left = core.memory.array(TABLE_SLOTS)
        self._sampled_at = core.memory.cell()

    def watch(self, slot: int, instructions: int | None) -> None:
        """With None, the slot never becomes hot."""
        cycles = NEVER if instructions is None else max(LEAST_CYCLES, CYCLES_PER_INSTRUCTION * instructions)
        self._cycles_left[slot] = cycles

    @compiled
    def sample(self, pc: int, now: int) -> None:
        core = self.core
        worked = now - core.skipped_cycles.value
        slot = core.region_routes[pc] >> ENTRY_BITS
        self._cycles_left[slot] -= min(worked - self._sampled_at.value, MOST_CYCLES_A_SAMPLE)
        self._sampled_at.value = worked
        if slot and self._cycles_left[slot] < 0 and worked >= FIRST_CYCLES:
            self.hot_slot.value = slot
            core.interrupt_run()
