"""The mask ROM's content."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Rom:
    """What is in memory at power-on. A bare program can stand in for the ROM."""

    chunks: Sequence[tuple[int, bytes]]
    """Each with its address."""
    symbols: Mapping[str, int] = field(default_factory=dict)
