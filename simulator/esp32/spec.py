"""The form in which a chip is described."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from simulator.cpu32.core import Core
from simulator.cpu32.machine import Machine

if TYPE_CHECKING:
    from simulator.esp32.peripheral import Peripheral
    from simulator.esp32.soc import Soc


class View(NamedTuple):
    """An address at which a memory shows, from `offset` on."""

    address: int
    access: int
    offset: int = 0


class Region(NamedTuple):
    """An internal memory."""

    name: str
    size: int
    views: tuple[View, ...]


class Placement(NamedTuple):
    """One peripheral of a chip. Where two overlap, the later one has the registers."""

    name: str
    make: "Callable[[Soc, Placement], Peripheral]"
    base: int
    size: int = 0x1000


@dataclass(frozen=True)
class ChipSpec:
    name: str
    """As `Board.mcu`."""
    make_cores: Callable[[Machine], Sequence[Core]]
    regions: tuple[Region, ...]
    sources: Mapping[str, int]
    """The interrupt sources' numbers."""
    peripherals: tuple[Placement, ...]
    rc_fast_hz: int
    rc_slow_hz: int
    mirror: tuple[range, int] | None = None
    """Addresses of peripherals that show in a second place too, and where that begins."""
