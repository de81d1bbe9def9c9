"""What the ADCs read for a voltage.

Each curve is the one that ESP-IDF's calibration assumes for a typical chip with these eFuses, so calibrated
millivolts are right within the converter's range. Counts have a real chip's offset and bend, but no noise.
"""

from bisect import bisect_left
from collections.abc import Callable
from functools import lru_cache, partial

TOP = 4095
_Curve = Callable[[int, int, int], float]
"""Gives the millivolts for a unit (0 or 1), an attenuation (0 to 3) and a count."""

CALIBRATION_EFUSES = {
    # ADC_VREF: its sign bit alone says 1,100 mV.
    "esp32": {0x10: 0b10000 << 8},
    # BLK_VERSION_MAJOR says that the chip is calibrated, and every deviation from the usual is 0.
    "esp32c3": {0x6C: 1},
    # The same, but each ADC1_CAL_VOL_ATTENn is 100.
    "esp32s3": {0x6C: 1, 0x74: 100 << 9 | 100 << 17 | 100 << 25, 0x78: 100 << 1},
}
"""By chip: the bits that are set, by offset in the EFUSE block."""

_ESP32_VREF_MV = 1100
_ESP32_LINES = (
    ((0.87633, 75), (1.16327, 78), (1.60951, 107), (2.99991, 142)),
    ((0.87335, 63), (1.16234, 66), (1.61252, 89), (3.00858, 128)),
)
"""The span in units of the reference, and the millivolts at count 0."""
_ESP32_BEND_START, _ESP32_BEND_STEP = 2880, 128
_ESP32_BENDS = (
    (2459, 2549, 2635, 2718, 2796, 2868, 2932, 2994, 3052, 3107, 3162),
    (2448, 2543, 2629, 2713, 2792, 2863, 2926, 2986, 3042, 3096, 3148),
)
"""Millivolts at 11 dB, where the top of the range flattens."""

_C3_MV_AT_2000 = (400, 550, 750, 1370)
_C3_ERRORS = (
    (-0.226, -7.2654e-4, 1.0941e-5),
    (0.423, -7.3153e-5, 8.8167e-6),
    (-1.018, -9.7159e-3, 1.49794e-5),
    (-1.491, -2.2855e-2, 3.56392e-5, -1.799646e-8, 4.2046e-12),
)
_S3_COUNTS_AT_850_MV = ((3600, 2700, 1900, 1000), (3640, 2710, 1920, 1015))
"""What ESP-IDF makes of the eFuses above."""
_S3_ERRORS = (
    (
        (-2.786, -5.0872e-3, 9.79825e-6),
        (-2.983, -4.9393e-3, 1.013794e-5),
        (-2.329, -1.4764e-2, 2.083855e-5),
        (-0.644, -6.44335e-2, 1.297891e-4, -7.076972e-8, 1.3515e-11),
    ),
    (
        (-2.567, 1.3535e-4, 3.66153e-6),
        (-2.369, -6.632e-3, 1.18965e-5),
        (-0.945, -2.00997e-2, 2.590115e-5),
        (1.225, -7.55718e-2, 1.478791e-4, -7.967253e-8, 1.5038e-11),
    ),
)
"""Both tables of errors are polynomials of the uncorrected millivolts, from the constant term up."""


def _esp32(unit: int, attenuation: int, count: int) -> float:
    if attenuation == 3 and count >= _ESP32_BEND_START:
        index, within = divmod(count - _ESP32_BEND_START, _ESP32_BEND_STEP)
        before, after = _ESP32_BENDS[unit][index : index + 2]
        return before + (after - before) * within / _ESP32_BEND_STEP
    span, offset = _ESP32_LINES[unit][attenuation]
    return offset + span * _ESP32_VREF_MV * count / (TOP + 1)


def _corrected(millivolts: float, error: tuple[float, ...]) -> float:
    return millivolts - sum(factor * millivolts**power for power, factor in enumerate(error))


def _c3(unit: int, attenuation: int, count: int) -> float:
    return _corrected(count * _C3_MV_AT_2000[attenuation] / 2000, _C3_ERRORS[attenuation])


def _s3(unit: int, attenuation: int, count: int) -> float:
    return _corrected(count * 850 / _S3_COUNTS_AT_850_MV[unit][attenuation], _S3_ERRORS[unit][attenuation])


_CURVES: dict[str, _Curve] = {"esp32": _esp32, "esp32c3": _c3, "esp32s3": _s3}


@lru_cache(4096)
def count_for(chip: str, unit: int, attenuation: int, volts: float) -> int:
    """In 12 bits. `unit` is 0 for ADC1."""
    return bisect_left(range(TOP), 1000 * volts, key=partial(_CURVES[chip], unit, attenuation))
