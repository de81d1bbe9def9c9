"""Finds the lines of a listing that a piece of ABS stands for, however it is spelt.

`time_delay(7)` is read back as `time_delay(math_number(7))`, and its author may well quote the first.
"""

import re
import textwrap
from dataclasses import dataclass

from device_tools.blocks.listing import Listing

_MOST_TRIED = 20
_BLOCK_TYPE = re.compile(r"\s*(?:@[^\s:]+:\s*)?(?:disabled )?([^\s(#@]+)\s*\(")


@dataclass(frozen=True)
class Place:
    lines: range
    indent: str
    """What the piece lacks of the indentation there."""
    on_every_line: bool
    """False if the piece merely starts after its first line's indentation."""

    def indented(self, text: str) -> str:
        return textwrap.indent(text, self.indent) if self.on_every_line or not text else self.indent + text


def places_of(listing: Listing, piece: str) -> list[Place]:
    """The whole lines that could be replaced by `piece` with no change to the blocks."""
    piece = piece.strip("\n")
    candidates = _with_same_types(listing.lines, piece.split("\n"))
    if len(candidates) > _MOST_TRIED:
        values = set(re.findall(r"\b\w+\b(?!\s*=)", piece))
        candidates = [each for each in candidates if values <= _words(listing, each)]
    places = []
    for lines in candidates if len(candidates) <= _MOST_TRIED else ():
        indent = " " * (_depth(listing.lines[lines.start - 1]) - _depth(piece))
        for place in (Place(lines, indent, False), Place(lines, indent, True)):
            whole = [
                *listing.lines[: lines.start - 1],
                place.indented(piece),
                *listing.lines[lines.stop - 1 :],
            ]
            if listing.is_same_as("\n".join(whole), lines):
                places.append(place)
                break
    return places


def _with_same_types(whole: list[str], piece: list[str]) -> list[range]:
    """The runs of lines with the piece's block types, and with as many other lines around them as it has."""
    there, wanted = _types(whole), _types(piece)
    if not wanted:
        return []
    before, after = wanted[0][0] - 1, len(piece) - wanted[-1][0]
    runs = (there[at : at + len(wanted)] for at in range(len(there) - len(wanted) + 1))
    fitting = (run for run in runs if all(a[1] == b[1] for a, b in zip(run, wanted, strict=True)))
    found = (range(run[0][0] - before, run[-1][0] + after + 1) for run in fitting)
    return [each for each in found if each.start >= 1 and each.stop <= len(whole) + 1]


def _types(lines: list[str]) -> list[tuple[int, str]]:
    return [(number, found[1]) for number, line in enumerate(lines, 1) if (found := _BLOCK_TYPE.match(line))]


def _words(listing: Listing, lines: range) -> set[str]:
    return set(re.findall(r"\w+", " ".join(listing.lines[lines.start - 1 : lines.stop - 1])))


def _depth(text: str) -> int:
    return len(text) - len(text.lstrip(" "))
