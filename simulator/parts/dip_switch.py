"""The DIP switch."""

from typing import ClassVar

from simulator.parts.contact import Contact
from simulator.parts.part import SWITCH, Part

NUMBERS = range(1, 9)


class DipSwitch(Part):
    """Eight switches: `switch1` at 1 joins 1a to 1b, and so on.

    They bounce for 1 ms unless the attribute `bounce` is 0.
    """

    types = ("wokwi-dip-switch-8",)
    sample_wiring = "1a=2 1b=GND 2a=3 2b=GND"
    pins = tuple(f"{number}{side}" for number in NUMBERS for side in "ab")
    controls: ClassVar = {f"switch{number}": SWITCH for number in NUMBERS}

    def setup(self) -> None:
        bounces = self.flag("bounce", default=True)
        self._contacts = [Contact(self, f"{number}a", f"{number}b", bounces=bounces) for number in NUMBERS]

    def apply_controls(self) -> None:
        for name, contact in zip(self.controls, self._contacts, strict=True):
            contact.close(bool(self.control(name)))
