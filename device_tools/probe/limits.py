"""The limits on probe operations, and their error messages."""

from device_tools.support.durations import NS_PER_S
from simulator.errors import InputError

MOST_I2C_BYTES = 32
LONGEST_NS = 10 * NS_PER_S
SHORTEST_PULSE_US = 12
PROBLEMS = {
    "pin": "The board has no pin {}.",
    "reserved": "Pin {} carries the serial port or the flash chip, so the probe leaves it alone.",
    "digital": "Pin {} is an analog input only.",
    "output": "Pin {} is an input only.",
    "analog": "Pin {} is no analog input.",
    "pwm": "Pin {} has no PWM.",
    "pulldown": "Pin {} has no pull-down on this chip.",
    "fast": f"The pulses on pin {{}} are too short for the probe, which needs {SHORTEST_PULSE_US} µs.",
    "absent": "No I2C device answers at {}. Check its power, SDA and SCL, or scan the bus.",
    "refused": "The I2C device at {} refused a byte.",
    "bus": "The I2C bus is stuck: SDA or SCL is held low. Check the wires and the devices' power.",
}


def problem(word: str, subject: str) -> InputError:
    return InputError(PROBLEMS[word].format(subject))


def check_transfer(address: int, data: bytes, count: int) -> None:
    if not 0 <= address <= 0x7F:
        raise InputError("An I2C address has 7 bits, so it is from 0 to 0x7F.")
    if len(data) > MOST_I2C_BYTES or not 0 <= count <= MOST_I2C_BYTES:
        raise InputError(f"An I2C transfer writes and reads at most {MOST_I2C_BYTES} bytes each.")


def duty(share: float, full_scale: int) -> int:
    if not 0 <= share <= 1:
        raise InputError("A duty is from 0 to 1.")
    return round(share * full_scale)


def level(level: int) -> int:
    if level not in (0, 1):
        raise InputError("A level is 0 or 1.")
    return int(level)


def count(duration_ns: int, unit_ns: int) -> int:
    if not 0 < duration_ns <= LONGEST_NS:
        raise InputError(f"The probe takes times of more than 0 and up to {LONGEST_NS // NS_PER_S} s.")
    return max(1, round(duration_ns / unit_ns))
