"""Finds the class that models a type of part.

Importing every part would slow each start, so the files of this folder are searched as text for their
`types = (...)` lines, and a module is imported only when a diagram needs it.
"""

import re
from importlib import import_module
from pathlib import Path

from simulator.parts.part import Part

PART_TYPES = {
    part_type.decode(): path.stem
    for path in sorted(Path(__file__).parent.glob("*.py"))
    for listed in re.findall(rb"\n    types(?:: \S+)? = \(([^)]*)\)", path.read_bytes())
    for part_type in re.findall(rb'"([^"]+)"', listed)
}
"""Each built-in type, with the name of its module."""

DECORATIONS = ("wokwi-text", "wokwi-logo")
"""Types that have no pins."""


def find_part(part_type: str) -> type[Part] | None:
    if part_type not in PART_TYPES:
        return None
    members = vars(import_module(f"simulator.parts.{PART_TYPES[part_type]}")).values()
    classes = (each for each in members if isinstance(each, type) and issubclass(each, Part))
    return next(each for each in classes if part_type in vars(each).get("types", ()))
