"""Tells a watchdog reset loop from resets that a program means, or gets over."""

from dataclasses import dataclass

SAME_MEMORY_STREAK, ANY_MEMORY_STREAK = 3, 10
"""So many resets in a row make a loop. A program that counts its starts may yet take another way."""
UPTIME_TOLERANCE = 0.1
SETTLED_NS = 1_000_000_000


def loop_message(feed: str, start: str) -> str:
    """With a gap for the milliseconds. It names the calls that feed and start the watchdog."""
    return (
        "it is in a watchdog reset loop: this is where the watchdog ran out, {} ms after the start, "
        f"again and again. Call {feed} in whatever waits here, or give {start} a longer timeout"
    )


@dataclass(frozen=True)
class WatchdogReset:
    """What the program was doing when the watchdog ran out."""

    uptime_ns: int
    timeout_ns: int
    is_asleep: bool
    is_parked: bool
    """It set the watchdog, and then jumped on the spot without ever resetting it."""
    had_input: bool
    """Since the start."""
    memory: bytes

    @property
    def is_meant(self) -> bool:
        """A restart on command, or after some work."""
        has_worked = self.uptime_ns >= SETTLED_NS + self.timeout_ns and self.timeout_ns < SETTLED_NS
        return self.is_asleep or (self.is_parked and (self.had_input or has_worked))

    def describe(self, feed: str) -> str:
        """With a gap for the `{place}`."""
        if self.is_asleep:
            return "The watchdog reset the chip while it slept {place}."
        if self.is_parked:
            return "The watchdog reset the chip while it waited in an endless loop {place}."
        timeout_ms = self.timeout_ns // 1_000_000
        return f"The watchdog reset the chip {{place}}, after {timeout_ms} ms without {feed}."


class ResetLoopDetector:
    def __init__(self) -> None:
        self._last: WatchdogReset | None = None
        self._streak = 0

    def forget(self) -> None:
        self._last = None

    def makes_loop(self, reset: WatchdogReset) -> bool:
        last, self._last = self._last, None if reset.is_meant else reset
        if reset.is_meant or not last or abs(reset.uptime_ns / last.uptime_ns - 1) > UPTIME_TOLERANCE:
            self._streak = 1
            return False
        self._streak += 1
        return self._streak >= (SAME_MEMORY_STREAK if reset.memory == last.memory else ANY_MEMORY_STREAK)
