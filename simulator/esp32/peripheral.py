"""The base of every peripheral, and the two kinds that have no model."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, ClassVar

from simulator.cpu32.timeline import NEVER, Event
from simulator.esp32.spec import Placement
from simulator.wasm.memory import Cell

if TYPE_CHECKING:
    from simulator.esp32.soc import Soc


class Peripheral:
    """A block of registers and what is behind them. The methods here are plain Python."""

    is_rtc: ClassVar[bool] = False
    """It is in the RTC domain, which outlasts deep sleep and all resets but that of the whole chip."""

    def __init__(self, soc: "Soc", place: Placement) -> None:
        self.soc, self.machine, self.name = soc, soc.machine, place.name
        self.block = soc.block(place.name, place.base, place.size)
        self._reset_values: list[tuple[Cell, int]] = []

    def state(self, reset_value: int = 0) -> Cell:
        """A cell that firmware cannot address, and that the peripheral's reset sets again."""
        cell = self.machine.memory.cell(reset_value)
        self._reset_values.append((cell, reset_value))
        return cell

    def event(self, fire: Callable[[int], None]) -> Event:
        """An event that the peripheral's reset cancels."""
        event = self.machine.event(fire, lasting=True)
        self._reset_values.append((event.due, NEVER))
        return event

    def restore(self) -> None:
        """Gives its registers, states and events their reset values."""
        self.block.reset()
        for cell, value in self._reset_values:
            cell.value = value

    def connect(self) -> None:
        """Called once, when all of the chip's peripherals exist."""

    def reset(self, now: int) -> None:
        """Called after `restore`: at power-on, at a reset of the chip, and when firmware resets this block.

        It must lower the peripheral's interrupt sources.
        """

    def clock_changed(self, now: int) -> None:
        """The APB clock has a new period."""

    def pause(self, now: int) -> None:
        """A light sleep begins, in which APB and the crystal stand still."""

    def resume(self, now: int) -> None:
        """The light sleep is over."""

    def report(self, now: int) -> None:
        """Tells the listener what is new. Called before each return of `run_until`, ahead of the pads."""


class Inert(Peripheral):
    """Registers that only keep what is written. It is for blocks where that does no harm."""

    def __init__(
        self,
        soc: "Soc",
        place: Placement,
        resets: Mapping[int, int] | None = None,
        ones: Mapping[int, int] | None = None,
        zeros: Mapping[int, int] | None = None,
    ) -> None:
        """By offset: reset values, bits that are always 1, and bits that clear themselves."""
        super().__init__(soc, place)
        resets, ones, zeros = resets or {}, ones or {}, zeros or {}
        for offset, value in resets.items():
            self.block.register(offset, value)
        for offset in sorted({*ones, *zeros}):
            fix_bits(self, offset, resets.get(offset, 0), ones.get(offset, 0), zeros.get(offset, 0))


def fix_bits(peripheral: Peripheral, offset: int, reset: int = 0, ones: int = 0, zeros: int = 0) -> None:
    """Makes a register keep what is written, but for bits that are always 1 or 0."""

    def write(value: int, now: int) -> None:
        cell.value = value & ~zeros | ones

    cell = peripheral.block.register(offset, reset & ~zeros | ones, write=write)


class Unsimulated(Peripheral):
    """A block whose use ends the run with its name."""

    def __init__(self, soc: "Soc", place: Placement, what: str) -> None:
        super().__init__(soc, place._replace(size=4))
        for base in soc.addresses_of(place.base):
            soc.machine.bus.refuse(unsimulated_message(what), base, place.size)


def unsimulated_message(what: str) -> str:
    return f"The firmware uses {what}, which is not simulated. Try this part on a real board."
