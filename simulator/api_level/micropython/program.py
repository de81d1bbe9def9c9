"""What a MicroPython board is given to run."""

from collections.abc import Mapping
from dataclasses import dataclass, field

VERSION = "1.27"
"""Of the interpreter that the simulator runs."""


@dataclass(frozen=True)
class Program:
    files: Mapping[str, bytes] = field(default_factory=dict)
    """By their paths on the board, such as "lib/ssd1306.py"."""
    shown_as: Mapping[str, str] = field(default_factory=dict)
    """The path in the project of each file that has another one there."""
    origins: Mapping[int, str] = field(default_factory=dict)
    """By line, what main.py was generated from."""
