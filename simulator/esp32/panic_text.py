"""What the firmware's runtimes print when they panic: ESP-IDF, Rust, Zephyr and NuttX."""

import re
from typing import NamedTuple

_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_GURU = re.compile(r"Guru Meditation Error: Core +(?P<core>\d) panic'ed \((?P<cause>.*)\)")
_TASK_WATCHDOG = re.compile(r"E \(\d+\) task_wdt: Aborting")
_OTHER_RUNTIMES = re.compile(
    r"={20,} PANIC ={20,}|!! A panic occured|panicked at "
    r"|.{0,40}(>>> ZEPHYR FATAL ERROR|_assert: Assertion failed)"
)
_REASON = re.compile(r'ESP_ERROR_CHECK failed|assertion ".*" failed|terminate called|.*\*\*\*ERROR\*\*\*')
ABORT_TEXT = re.compile(rb"(?:abort\(\)|assert|\*\*\*ERROR|\s*Stack smashing|Undefined behavior)[^\0]*")
"""What ESP-IDF passes to panic_abort(), which then raises an exception."""


class PrintedPanic(NamedTuple):
    cause: str
    is_whole: bool = True
    """If not, the next lines say more."""
    is_watchdog: bool = False
    core: int | None = None


def without_colour(line: str) -> str:
    return _COLOUR.sub("", line).strip()


def panic_in(line: str) -> PrintedPanic | None:
    if found := _GURU.match(line):
        cause, is_watchdog = found["cause"], "wdt" in found["cause"]
        if is_watchdog:
            cause += ": an interrupt handler or a critical section went on for too long"
        return PrintedPanic(cause, is_watchdog=is_watchdog, core=int(found["core"]))
    if _TASK_WATCHDOG.match(line):
        return PrintedPanic("the task watchdog ran out, as it does when a task never waits", is_watchdog=True)
    return PrintedPanic(line.strip("= "), is_whole=False) if _OTHER_RUNTIMES.match(line) else None


def is_reason_for_abort(line: str) -> bool:
    """Whether it is what a failed check prints before it calls abort()."""
    return bool(_REASON.match(line))
