"""The LED bar graph."""

from typing import TYPE_CHECKING

from simulator.parts.drawing import BLACK, LED_PIXELS, UNLIT, color_of, palette_picture
from simulator.parts.part import Part, State

if TYPE_CHECKING:
    from PIL.Image import Image

_NUMBERS = range(1, 11)


class BarGraph(Part):
    """Ten LEDs, each from its anode An to its cathode Cn. The attribute `color` is for the picture.

    State: `count` of those that are lit, and `bars`, as in "###......." with LED 1 first.
    """

    types = ("wokwi-led-bar-graph",)
    sample_wiring = "A1~2 C1=GND A2~3 C2=GND"
    pins = tuple(f"{side}{number}" for side in "AC" for number in _NUMBERS)

    def setup(self) -> None:
        self._diodes = [self.diode(f"A{number}", f"C{number}") for number in _NUMBERS]

    def _bars(self) -> str:
        return "".join("#" if diode.glow() else "." for diode in self._diodes)

    def state(self) -> State:
        bars = self._bars()
        return {"count": bars.count("#"), "bars": bars}

    def picture(self) -> "Image":
        rows = [bytes([shade] * 6) for bar in self._bars() for shade in (2 if bar == "#" else 1, 0)]
        return palette_picture(rows[:-1], LED_PIXELS, (BLACK, UNLIT, color_of(self, "color", "red")))
