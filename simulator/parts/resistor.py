"""The resistor."""

from simulator.parts.part import Part

MOST_OHMS = 1e12
"""More is no different from this, and would cost the solver its precision."""


class FixedResistor(Part):
    """A resistor. The attribute `value` is in ohms, as in 220 or 4.7k; 1000 by default."""

    types = ("wokwi-resistor",)
    sample_wiring = "1=2 2=GND"
    pins = ("1", "2")

    def setup(self) -> None:
        self.resistor("1", "2", min(self.number("value", 1000, 0), MOST_OHMS))
