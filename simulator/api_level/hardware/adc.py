"""What the converters of an ESP32 read. They are ideal: straight, and without noise."""

ATTENUATED_VOLTS = (1.1, 1.5, 2.2, 3.3)
"""The full scale at 0, 2.5, 6 and 11 dB."""


def convert(volts: float, full_scale_volts: float, bits: int = 12) -> int:
    most = (1 << bits) - 1
    return min(most, round(most * volts / full_scale_volts))
