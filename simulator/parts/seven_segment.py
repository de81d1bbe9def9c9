"""The bare seven-segment display."""

from typing import TYPE_CHECKING

from simulator.parts.common_pin import common_diode
from simulator.parts.drawing import color_of
from simulator.parts.part import Part, State
from simulator.parts.segments import segment_picture, segment_state

if TYPE_CHECKING:
    from PIL.Image import Image

_SEGMENTS = ("A", "B", "C", "D", "E", "F", "G", "DP")
SCANNED_GLOW = 0.25
GHOST_SHARE = 0.15
"""While the pins change between two digits, wrong segments flash. They are this much dimmer, or more."""


class SevenSegment(Part):
    """Seven-segment digits. Attributes: `digits` 1 to 4, `common` anode (the default) or cathode, `colon`,
    `color`. The common pin is COM for one digit, and DIG1 (left) to DIG4 for more. Scanned digits read as
    the eye sees them, so allow 50 ms after a change.

    State: `text`, as in " 3.14" or "12:30", with ? for an unknown shape; `segments`, as in ["bc", "abc."];
    `colon`.
    """

    types = ("wokwi-7segment",)
    sample_wiring = "A~2 B~3 C~4 D~5 E~6 F~7 G~8 COM=VCC"
    pins = (*_SEGMENTS, "COM", "DIG1", "DIG2", "DIG3", "DIG4", "CLN")

    def setup(self) -> None:
        count = int(self.text("digits", "1", ("1", "2", "3", "4")))
        commons = [f"DIG{number + 1}" for number in range(count)] if count > 1 else ["COM"]
        self._digits = [[common_diode(self, common, pin) for pin in _SEGMENTS] for common in commons]
        colon_common = "COM" if self.pin("COM").is_wired else commons[(count - 1) // 2]
        self._colon = common_diode(self, colon_common, "CLN") if self.flag("colon") else None

    def _seen(self) -> tuple[list[int], bool]:
        glows = [[diode.glow() for diode in digit] for digit in self._digits]
        ghost = GHOST_SHARE * min(max(map(max, glows)), SCANNED_GLOW)
        digits = [sum((glow > ghost) << bit for bit, glow in enumerate(digit)) for digit in glows]
        return digits, self._colon is not None and self._colon.glow() > ghost

    def state(self) -> State:
        digits, colon = self._seen()
        return segment_state(digits, colon=colon)

    def picture(self) -> "Image":
        digits, colon = self._seen()
        return segment_picture(digits, color_of(self, "color", "red"), colon=colon)
