"""Compiles a user's regular expression, unless compiling could itself run for long."""

import math
import re

import regex

from simulator.errors import InputError

MOST_PATTERN_CHARS = 2000
_MOST_UNROLLED_CHARS = 10**6


def _unrolled_chars(pattern: str) -> int:
    """An upper bound. `regex` copies out the least count of each repeat, and compiling has no timeout."""
    bare = re.sub(r"\\.", "_", pattern)
    counts = [int(count[:12]) + 1 for count in re.findall(r"\{0*(\d+)", bare)]
    return len(pattern) * math.prod(counts) * (1 << bare.count(")+"))


def compile_bounded(pattern: str, *, ignore_case: bool = False) -> regex.Pattern[str]:
    """^ and $ match at each line. Search it with a `timeout`."""
    if len(pattern) > MOST_PATTERN_CHARS or _unrolled_chars(pattern) > _MOST_UNROLLED_CHARS:
        raise InputError("The pattern is too long or repeats too much. Write * or + in place of counts.")
    # Either could hide a repeat from the count above.
    if re.search(r"\(\?(#|[\w-]*x[\w-]*[:)])", pattern):
        raise InputError("The pattern cannot have (?#comments) or the flag (?x).")
    flags = regex.MULTILINE | (regex.IGNORECASE if ignore_case else 0)
    try:
        return regex.compile(pattern, flags, cache_pattern=False)
    except (regex.error, RecursionError, ValueError) as error:
        raise InputError(
            f"The pattern is not a regular expression: {error}. Put \\ before a literal ( [ . * or +."
        ) from None
