"""Edges that a pin will make by itself: PWM, or a prepared burst."""

from bisect import bisect_right
from collections.abc import Sequence

from simulator.support.clock import NEVER_NS


class Pwm:
    """A steady PWM signal.

    High from the start of each period. `high_ns` is more than 0 and less than the period.
    """

    def __init__(self, start_ns: int, period_ns: int, high_ns: int) -> None:
        self.period_ns = period_ns
        self.high_ns = high_ns
        self._rise_ns, self._fall_ns = start_ns, start_ns + high_ns

    @property
    def next_ns(self) -> int:
        return min(self._rise_ns, self._fall_ns)

    def set_high(self, high_ns: int) -> None:
        """From the next period on, as the hardware does."""
        self.high_ns = high_ns
        if self._rise_ns < self._fall_ns:
            self._fall_ns = self._rise_ns + high_ns

    def take(self, until_ns: int) -> tuple[list[int], int]:
        """The times of the edges up to then, and the level after the first of them."""
        times_ns = []
        first_level = int(self._rise_ns < self._fall_ns)
        if not first_level and self._fall_ns <= until_ns:
            times_ns.append(self._fall_ns)
            self._fall_ns = self._rise_ns + self.high_ns
        if self._rise_ns < self._fall_ns:
            rises = range(self._rise_ns, until_ns + 1, self.period_ns)
            falls = range(self._fall_ns, until_ns + 1, self.period_ns)
            both = [0] * (len(rises) + len(falls))
            both[::2], both[1::2] = rises, falls
            times_ns += both
            self._rise_ns += len(rises) * self.period_ns
            self._fall_ns += len(falls) * self.period_ns
        return times_ns, first_level


class Burst:
    def __init__(self, times_ns: Sequence[int], first_level: int) -> None:
        self._times_ns = times_ns
        self._first_level = first_level
        self._taken = 0

    @property
    def next_ns(self) -> int:
        return self._times_ns[self._taken] if self._taken < len(self._times_ns) else NEVER_NS

    def take(self, until_ns: int) -> tuple[list[int], int]:
        start, self._taken = self._taken, bisect_right(self._times_ns, until_ns)
        return list(self._times_ns[start : self._taken]), self._first_level ^ start & 1
