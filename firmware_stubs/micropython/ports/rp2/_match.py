"""The methods that a match of `re` has on this port alone."""

import re
from struct import unpack

from _host import add_methods
from uctypes import addressof, bytearray_at

_FIELDS_BYTES = 12
_CONTINUATION_BYTES = list(map(bytes, zip(range(0x80, 0xC0))))
"""Those of UTF-8 that begin no character."""


def _fields(match):
    """The number of groups and the text, from mp_obj_match_t in extmod/modre.c."""
    return unpack("PiO", bytearray_at(id(match), _FIELDS_BYTES))[1:]


def groups(match):
    return tuple(match.group(number) for number in range(1, _fields(match)[0]))


def span(match, number=0):
    count, text = _fields(match)
    if not 0 <= number < count:
        raise IndexError(number)
    addresses = unpack("PP", bytearray_at(id(match) + _FIELDS_BYTES + 8 * number, 8))
    if not addresses[0]:
        return -1, -1
    return _index(text, addresses[0]), _index(text, addresses[1])


def _index(text, address):
    offset = address - addressof(text)
    if isinstance(text, str):
        before = bytes(memoryview(text)[:offset])
        return offset - sum(map(before.count, _CONTINUATION_BYTES))
    return offset


def start(match, number=0):
    return span(match, number)[0]


def end(match, number=0):
    return span(match, number)[1]


_Match = type(re.match("", ""))
add_methods(_Match, {"group": _Match.group, "groups": groups, "span": span, "start": start, "end": end})
