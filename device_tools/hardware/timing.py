"""Refuses a pulse that the bench cannot time: a wire that is set, left for a while, and set again."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from device_tools.support.durations import format_duration
from simulator.errors import InputError

SHORTEST_PULSE_NS = 50_000_000
"""Each edge is a message to the fixture, which takes some milliseconds, and more on a busy PC."""
MOST_STRETCH = 2


class PulseTimer:
    def __init__(self) -> None:
        self._edges: dict[str, tuple[int, int]] = {}
        """By wire: the test's time and the PC's at its last change."""

    def forget(self) -> None:
        """The test has looked at the board, so what it asked for is a level that lasts, not a pulse."""
        self._edges.clear()

    @contextmanager
    def changing(self, wires: Iterable[str], now_ns: int) -> Iterator[None]:
        """Goes around the driving of these wires, at the test's time. Raises InputError."""
        edges = {wire: self._edges.get(wire) for wire in wires}
        pulses = [(now_ns - edge[0], edge[1]) for edge in edges.values() if edge and edge[0] < now_ns]
        for asked_ns, _ in pulses:
            if asked_ns < SHORTEST_PULSE_NS:
                raise InputError(
                    f"The bench cannot time a pulse of {format_duration(asked_ns)}: its shortest is "
                    f"{format_duration(SHORTEST_PULSE_NS)}. Lengthen it, or keep this test for the simulator."
                )
        yield
        wall_ns = time.monotonic_ns()
        self._edges |= dict.fromkeys(edges, (now_ns, wall_ns))
        for asked_ns, began_ns in pulses:
            if wall_ns - began_ns > MOST_STRETCH * asked_ns:
                raise InputError(
                    f"The bench could not time a pulse of {format_duration(asked_ns)}: it lasted "
                    f"{format_duration(wall_ns - began_ns)}. Lengthen it, or give the PC less to do."
                )
