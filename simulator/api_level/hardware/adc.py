"""What an ADC reads and a DAC puts out. The converters are ideal: straight, and without noise."""

from collections.abc import Callable

from simulator.api_level.hardware.gpio import Gpio
from simulator.boards.esp32_chips import ESP_CHIPS

ATTENUATED_VOLTS = (1.1, 1.5, 2.2, 3.3)
"""The full scale at 0, 2.5, 6 and 11 dB."""
DAC_TOP = 255


def sample(gpio: Gpio, mcu: str, is_wifi_on: Callable[[], bool], warn: Callable[[str], None]) -> float:
    """The volts that the ADC sees on a pin. Where a real reading fails, it warns and gives 0.

    A warning may have a gap for the `{place}`.
    """
    if gpio.facts.adc and gpio.facts.adc[0] == 2:
        chip, problem = ESP_CHIPS[mcu], f"GPIO{gpio.facts.gpio} is on ADC2, which"
        if chip.adc2 == "unusable":
            warn(f"{problem} does not work on the {chip.title}, so it reads 0 {{place}}. Use an ADC1 pin.")
            return 0
        if is_wifi_on():
            if chip.adc2 == "taken by wifi":
                warn(f"{problem} WiFi takes while it is on, so it reads 0 {{place}}. Use an ADC1 pin.")
                return 0
            warn(
                f"{problem} WiFi takes while it is on, so readings fail at times on the chip. "
                "Use an ADC1 pin."
            )
    return gpio.volts


def counts(volts: float, attenuation: int, bits: int = 12) -> int:
    """A step is the full scale over 2^bits."""
    return max(0, min(2**bits - 1, round(2**bits * volts / ATTENUATED_VOLTS[attenuation])))


def millivolts(volts: float, attenuation: int) -> int:
    """A calibrated reading."""
    return max(0, round(1000 * min(volts, ATTENUATED_VOLTS[attenuation])))
