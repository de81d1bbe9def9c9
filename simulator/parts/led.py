"""The LED."""

from simulator.parts.part import Part, State


class Led(Part):
    """An LED, from anode A to cathode C. State: `lit`, and `brightness` from 0 to 1, which follows PWM."""

    types = ("wokwi-led",)
    ignored_attributes = ("lightColor", "gamma", "flip", "fps")
    sample_wiring = "A~9 C=GND"
    pins = ("A", "C")

    def setup(self) -> None:
        self._diode = self.diode("A", "C")

    def state(self) -> State:
        glow = self._diode.glow()
        return {"lit": glow > 0, "brightness": round(glow, 3)}
