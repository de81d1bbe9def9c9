"""The chip's pins, between its peripherals and the circuit."""

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING

from simulator.engine import Drive, Outside

if TYPE_CHECKING:
    from simulator.esp32.soc import Soc


class Pads:
    """Made before any peripheral. Pins have the chip's names, such as GPIO4."""

    def __init__(self, soc: "Soc") -> None:
        self._soc = soc
        self._outside: dict[str, Outside] = {}
        self.on_outside_change: list[Callable[[int], None]] = []
        """Plain functions of the time, called after `set_outside`. Sleep looks for its wake-up there."""

    def set_outside(self, pin: str, outside: Outside, now: int) -> None:
        self._outside[pin] = outside
        for each in self.on_outside_change:
            each(now)

    def alert_on_pin(self, pin: str, drives: Collection[Drive]) -> None:
        """As the Engine's."""

    def floating_reads(self) -> Collection[str]:
        return ()

    def report(self, now: int) -> None:
        """Tells the listener the pin changes up to now."""

    def check_strapping(self) -> None:
        """Called at the first run after power-on or the reset pin. Raises FirmwareCrash if it cannot boot."""

    def wake_level(self, gpio: int) -> int:
        """The level that the RTC domain sees on a pin, with the pulls that hold during sleep."""
        outside = self._outside.get(f"GPIO{gpio}")
        return int(outside is not None and outside.volts > self._soc.board.volts / 2)

    def wakes_from_light_sleep(self) -> bool:
        """Whether a pin with its WAKEUP_ENABLE bit set is at its level."""
        return False
