"""The pad behind each ADC channel, and what a conversion of it gives."""

from types import SimpleNamespace
from typing import Any

from simulator.api_level.hardware.adc import sample
from simulator.cpu32.timeline import TICKS_PER_NS
from simulator.esp32.peripherals.adc_curves import CALIBRATION_EFUSES, count_for
from simulator.esp32.soc import Soc

CONVERSION_TICKS = 6000 * TICKS_PER_NS
"""About what one takes with ESP-IDF's clock settings."""


def burn_calibration(soc: Soc) -> None:
    """Adds to the eFuses what the factory measured. For `connect`."""
    register = soc.peripherals["EFUSE"].block.register
    for offset, bits in CALIBRATION_EFUSES[soc.chip.name].items():
        register(offset, register(offset).value | bits)


class AdcInputs:
    def __init__(self, soc: Soc) -> None:
        self._soc = soc
        self._pins = {pin.adc: pin for pin in soc.board.pins if pin.adc}

    def convert(self, unit: int, channel: int, attenuation: int) -> int:
        """In 12 bits. `unit` is 0 for ADC1. A channel with no pad is grounded, as calibration wants it."""
        soc, pin = self._soc, self._pins.get((unit + 1, channel))
        if pin is None or pin.gpio is None:
            return 0
        pad: Any = SimpleNamespace(facts=pin, volts=soc.pads.volts(pin.gpio))
        # Whether WiFi has taken ADC2 is for the firmware's own driver to find.
        volts = sample(pad, soc.chip.name, lambda: False, self._warn)
        return count_for(soc.chip.name, unit, attenuation, volts)

    def _warn(self, text: str) -> None:
        self._soc.listener.note(text.replace(" {place}", ""))
