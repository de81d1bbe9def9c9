"""The interrupt matrix, which joins the peripherals' sources to each core's lines."""

from collections.abc import Mapping

from simulator.cpu32.core import Core
from simulator.cpu32.machine import Machine
from simulator.wasm.marking import compiled

MOST_SOURCES = 128
LINES = 32


class CoreMatrix:
    """One core's half. A line is high while any source that is routed to it is."""

    def __init__(self, machine: Machine, core: Core) -> None:
        self._core = core
        self.levels = machine.memory.array(MOST_SOURCES // 32, 4)
        """A bit for each source."""
        self.lines = machine.memory.array(MOST_SOURCES, 1)
        """By source."""
        self._high_counts = machine.memory.array(LINES, 1)
        self.connected = machine.memory.cell()
        """A bit for each line that the matrix can drive."""

    @compiled
    def set(self, source: int, level: int) -> None:
        bit = 1 << (source & 31)
        if (self.levels[source >> 5] & bit != 0) != (level != 0):
            self.levels[source >> 5] ^= bit
            self._count(self.lines[source], 1 if level else -1)

    @compiled
    def route(self, source: int, line: int) -> None:
        if self.levels[source >> 5] >> (source & 31) & 1:
            self._count(line, 1)
            self._count(self.lines[source], -1)
        self.lines[source] = line

    @compiled
    def _count(self, line: int, change: int) -> None:
        self._high_counts[line] += change
        if self.connected.value >> line & 1:
            self._core.set_line(line, self._high_counts[line] != 0)

    def is_routed(self, source: int) -> bool:
        return bool(self.connected.value >> self.lines[source] & 1)

    def drive_again(self) -> None:
        """For a core that was reset, and so has forgotten its lines."""
        for line in range(LINES):
            self._count(line, 0)


class Source:
    def __init__(self, halves: list[CoreMatrix], number: int) -> None:
        self._halves, self._number = halves, number

    @property
    def is_routed(self) -> bool:
        return any(half.is_routed(self._number) for half in self._halves)

    @compiled
    def set(self, level: int) -> None:
        """Any level but 0 asks for an interrupt."""
        for half in self._halves:
            half.set(self._number, level)


class Interrupts:
    def __init__(self, machine: Machine, sources: Mapping[str, int]) -> None:
        self.halves = [CoreMatrix(machine, core) for core in machine.cores]
        self._numbers = sources

    def source(self, name: str, core: int | None = None) -> Source:
        """With `core`, the input of that core alone, as the ESP32's GPIO block has one for each."""
        return Source(self.halves if core is None else [self.halves[core]], self._numbers[name])
