"""The resolution and divider that MicroPython's ESP32 port gives a PWM timer.

From its machine_pwm.c, and ESP-IDF's ledc.c.
"""

from typing import NamedTuple

from simulator.boards.esp32_chips import ESP_CHIPS

DUTY_BITS = 16
_APB_HZ, _REF_TICK_HZ, _LEAST_ON_APB_HZ = 80_000_000, 1_000_000, 10
_FRACTION_BITS = 8
_DIVIDERS = range(1 << _FRACTION_BITS, 1 << 18)


def nearest(dividend: int, divisor: int) -> int:
    return (dividend + divisor // 2) // divisor


class Timing(NamedTuple):
    clock_hz: int
    bits: int
    divider: int
    """In 256ths."""

    @property
    def frequency_hz(self) -> int:
        return nearest(self.clock_hz << _FRACTION_BITS, self.divider << self.bits)

    @property
    def period_ns(self) -> int:
        return nearest(10**9 * self.divider << self.bits, self.clock_hz << _FRACTION_BITS)

    def rounded(self, duty: int) -> int:
        """A duty in 16 bits, without the bits that the timer lacks."""
        lost_bits = DUTY_BITS - self.bits
        return duty >> lost_bits << lost_bits


def timing_for(mcu: str, frequency_hz: int) -> Timing:
    """Raises the chip's OSError for a frequency that is too low, as 1 to 9 Hz are on a C3 or S3."""
    clock_hz = _REF_TICK_HZ if mcu == "esp32" and frequency_hz < _LEAST_ON_APB_HZ else _APB_HZ
    most_bits = ESP_CHIPS[mcu].ledc.bits

    def with_bits(bits: int) -> Timing:
        return Timing(clock_hz, bits, nearest(clock_hz << _FRACTION_BITS, frequency_hz << bits))

    for counts in (nearest(clock_hz, frequency_hz), clock_hz // frequency_hz):
        bits = min(counts.bit_length() - 1, most_bits)
        if with_bits(bits).divider in _DIVIDERS:
            # The port leaves the timer's top bit unused, since a full duty does not work with it.
            timing = with_bits(min(bits, DUTY_BITS, most_bits - 1))
            if timing.divider not in _DIVIDERS:
                raise OSError(1, "ESP_FAIL")
            return timing
    raise OSError(-258, "ESP_ERR_INVALID_ARG")
