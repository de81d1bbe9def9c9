"""Reads a parallel bus at each falling edge of its strobe, from batches, for a part that never answers."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import repeat

from simulator.circuit.nets import Pin
from simulator.support.clock import Clock

_MOST_UNREAD_EDGES = 1000


class Sampler:
    """Calls `take` with the time of each fall and the word that the pins showed just before it."""

    def __init__(
        self, clock: Clock, strobe: Pin, pins: Mapping[int, Pin], take: Callable[[int, int], None]
    ) -> None:
        """`pins` are by their bit in the word."""
        self._clock, self._take = clock, take
        self._falls_ns: list[int] = []
        self._lines: list[tuple[int, Pin, list[int]]] = [(1 << bit, pin, []) for bit, pin in pins.items()]
        strobe.listeners.append(self._strobed)
        for _, pin, edges_ns in self._lines:
            pin.listeners.append(partial(self._changed, edges_ns))

    def _strobed(self, times_ns: Sequence[int], levels: bytes) -> None:
        if falls_ns := times_ns[levels[0] :: 2]:
            self._falls_ns += falls_ns
            self._clock.at(falls_ns[-1], self._catch_up)

    def _changed(self, edges_ns: list[int], times_ns: Sequence[int], levels: bytes) -> None:
        edges_ns += times_ns
        if len(edges_ns) > _MOST_UNREAD_EDGES:
            self._clock.at(times_ns[-1], self._catch_up)

    def _catch_up(self) -> None:
        """By the clock, since only then have all the pins told of their edges so far."""
        now_ns = self._clock.now_ns
        falls_ns = self._falls_ns[: bisect_right(self._falls_ns, now_ns)]
        del self._falls_ns[: len(falls_ns)]
        words = [0] * len(falls_ns)
        for mask, pin, edges_ns in self._lines:
            # A net's level is the one after its last edge, and edges alternate.
            first = pin.level ^ len(edges_ns) & 1
            passed = map(bisect_left, repeat(edges_ns), falls_ns)
            words = [
                word | mask if first ^ count & 1 else word for word, count in zip(words, passed, strict=True)
            ]
            del edges_ns[: bisect_left(edges_ns, now_ns)]
        for at_ns, word in zip(falls_ns, words, strict=True):
            self._take(at_ns, word)
