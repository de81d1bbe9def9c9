"""Durations as people write and read them."""

import re
from fractions import Fraction

from simulator.errors import InputError

NS_PER_S = 10**9
LONGEST_NS = 365 * 24 * 3600 * NS_PER_S
_UNITS_NS = {"ns": 1, "us": 10**3, "µs": 10**3, "μs": 10**3, "ms": 10**6, "s": NS_PER_S}
_UNITS_NS |= {"min": 60 * NS_PER_S, "h": 3600 * NS_PER_S}
_DURATION = re.compile(r"([0-9]{1,30}(?:\.[0-9]{0,30})?|\.[0-9]{1,30}) *(\D+)")


def parse_duration_ns(text: str) -> int:
    """Reads a time such as "10s". A bare number is refused, since its unit would be a guess."""
    text = str(text)
    match = _DURATION.fullmatch(text.strip().lower())
    if not match or match[2] not in _UNITS_NS:
        raise InputError(
            f"'{text[:40]}' is not a duration. Write a number and ns, us, ms, s, min or h, as in 500ms."
        )
    duration_ns = round(Fraction(match[1]) * _UNITS_NS[match[2]])
    if duration_ns > LONGEST_NS:
        raise InputError(f"'{text}' is longer than the limit of a year.")
    return duration_ns


def time_argument_ns(name: str, text: str | None, given_ns: int | None) -> int | None:
    """The time that a caller gave either as `name="10s"` or as `name_ns=`. None if it gave neither."""
    if text is None:
        return given_ns
    if given_ns is not None:
        raise InputError(f"Give {name} or {name}_ns, not both.")
    if not (parsed_ns := parse_duration_ns(text)):
        raise InputError(f"The {name} must be more than 0.")
    return parsed_ns


def seconds_of(time: float | str) -> float:
    """A number of seconds, or a time such as "500ms", in seconds."""
    return parse_duration_ns(time) / NS_PER_S if isinstance(time, str) else time


def format_duration(duration_ns: float) -> str:
    """Four significant digits, as in `1.000 s` and `20.00 ms`."""
    rounded_ns = float(f"{duration_ns:.4g}")
    for unit in ("s", "ms", "µs"):
        amount = rounded_ns / _UNITS_NS[unit]
        if amount >= 1:
            return f"{amount:.{max(0, 4 - len(str(int(amount))))}f} {unit}"
    return f"{rounded_ns:.0f} ns"
