"""The RGB LED."""

from simulator.parts.common_pin import common_diode
from simulator.parts.part import Part, State

_CHANNELS = {"red": "R", "green": "G", "blue": "B"}


class RgbLed(Part):
    """Three LEDs that share COM. The attribute `common` is anode (the default) or cathode.

    State: `lit`; `red`, `green` and `blue` from 0 to 1, which follow PWM; `color`, as in "#ff8000".
    """

    types = ("wokwi-rgb-led",)
    ignored_attributes = ("fps",)
    sample_wiring = "R~9 G~10 B~11 COM=VCC"
    pins = ("R", "G", "B", "COM")

    def setup(self) -> None:
        self._diodes = {name: common_diode(self, "COM", pin) for name, pin in _CHANNELS.items()}

    def state(self) -> State:
        glows = {name: diode.glow() for name, diode in self._diodes.items()}
        return {
            "lit": any(glows.values()),
            **{name: round(glow, 3) for name, glow in glows.items()},
            "color": "#" + bytes(round(255 * glow) for glow in glows.values()).hex(),
        }
