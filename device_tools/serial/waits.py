"""Waits for a regular expression in a serial log, on any clock."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from device_tools.serial.search import Match
from simulator.errors import InputError

if TYPE_CHECKING:
    import regex

SETTLING_NS = 50_000_000
"""A match in an unfinished line must last this long: `T=2$` is not met on the way to T=25. A byte takes
33 ms at 300 baud."""


def compile_awaited(text: str) -> "regex.Pattern[str]":
    """Refuses a pattern that any output would meet."""
    from device_tools.support.regexes import compile_bounded

    pattern = compile_bounded(text)
    try:
        matches_nothing = pattern.search("", timeout=1)
    except (TimeoutError, MemoryError):
        raise InputError("The regex takes too long to match. Make it simpler.") from None
    if matches_nothing:
        raise InputError("The regex matches empty text, so it would check nothing.")
    return pattern


def await_match(
    match: Callable[[], Match | None],
    wait: Callable[[int | None, Callable[[], bool], bool], object],
    elapsed_ns: Callable[[], int],
    timeout_ns: int | None,
) -> Match | None:
    """The first result of `match` that more text does not change, or None when the time is up.

    `wait(duration_ns, is_met, when_idle)` must ask `is_met` after each line end and, with `when_idle`, also
    when the board stops sending.
    """
    began_ns = elapsed_ns()

    def is_decided() -> bool:
        return (latest := match()) is None or latest.is_final

    left_ns = timeout_ns
    while left_ns is None or left_ns >= 0:
        wait(left_ns, lambda: match() is not None, True)
        if not (first := match()):
            return None
        wait(SETTLING_NS, is_decided, False)
        if (last := match()) and last.start == first.start and (last.is_final or last.end == first.end):
            return last
        left_ns = None if timeout_ns is None else timeout_ns - (elapsed_ns() - began_ns)
    return None
