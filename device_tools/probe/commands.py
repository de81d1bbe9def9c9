"""The probe's operations as lines of text, for a person or a model."""

import re

from device_tools.probe.pins import Pins
from device_tools.support.durations import NS_PER_S, format_duration, parse_duration_ns
from simulator.errors import InputError

COMMANDS = """\
read PIN [up|down]: the level, as an input with that pull
write PIN 0|1: drives the pin until it is read or released
analog PIN: the reading of an analog input
pwm PIN DUTY: DUTY is 0 to 1
pulse PIN 0|1 TIME: sends one pulse at that level, as in `pulse 7 1 10us`
measure PIN [TIME]: frequency and duty, waiting up to TIME (1s) for a whole period
i2c scan: the addresses that answer
i2c write ADDRESS BYTE...: as in `i2c write 0x68 0x6B 0`
i2c read ADDRESS COUNT [REGISTER...]: as in `i2c read 0x68 1 0x75`
release: makes every pin an input again"""


def run_command(probe: Pins, command: str) -> str:
    """Does one of COMMANDS, and says what came of it in a line. Raises InputError or PortError."""
    match command.lower().split():
        case ["read", pin]:
            return f"{pin.upper()} {_state(probe, pin)}."
        case ["read", pin, "up" | "down" as pull]:
            level = probe.read(pin, "up" if pull == "up" else "down")
            return f"{pin.upper()} is {level} with its pull-{pull} on."
        case ["write", pin, "0" | "1" as digit]:
            probe.write(pin, int(digit))
            return f"{pin.upper()} is driven to {digit}."
        case ["analog", pin]:
            share = probe.read_analog(pin)
            volts = f"about {share * probe.volts:.2f} V if that is {probe.volts:g} V"
            return f"{pin.upper()} is at {share:.1%} of full scale: {volts}."
        case ["pwm", pin, duty] if re.fullmatch(r"[0-9]{0,9}\.?[0-9]{1,20}", duty):
            probe.write_pwm(pin, float(duty))
            return f"{pin.upper()} sends PWM at duty {float(duty):g}."
        case ["pulse", pin, "0" | "1" as digit, time]:
            width_ns = parse_duration_ns(time)
            probe.send_pulse(pin, int(digit), width_ns)
            return f"{pin.upper()} was {digit} for {format_duration(width_ns)}, and stays {1 - int(digit)}."
        case ["measure", pin]:
            return _measure(probe, pin, NS_PER_S)
        case ["measure", pin, time]:
            return _measure(probe, pin, parse_duration_ns(time))
        case ["i2c", "scan"]:
            if addresses := probe.scan_i2c():
                return f"I2C devices answer at {_hex(bytes(addresses))}."
            return "No I2C device answers. Check power, ground, and that SDA and SCL are not swapped."
        case ["i2c", "write", address, *data] if data:
            probe.transfer_i2c(_byte(address), bytes(map(_byte, data)), 0)
            return f"0x{_byte(address):02X} took {_hex(bytes(map(_byte, data)))}."
        case ["i2c", "read", address, count, *register] if _byte(count):
            received = probe.transfer_i2c(_byte(address), bytes(map(_byte, register)), _byte(count))
            return f"0x{_byte(address):02X} sent {_hex(received)}."
        case ["release"]:
            probe.release_all()
            return "Every pin is an input again."
    raise InputError(f"'{command[:60]}' is no probe command. They are:\n{COMMANDS}")


def _state(probe: Pins, pin: str) -> str:
    level = probe.sense(pin)
    return "floats: nothing drives or pulls it" if level is None else f"is {level}"


def _measure(probe: Pins, pin: str, patience_ns: int) -> str:
    pulses = probe.measure(pin, patience_ns)
    if pulses is None:
        return (
            f"{pin.upper()} had no whole period in {format_duration(patience_ns)}. It {_state(probe, pin)}."
        )
    high = format_duration(pulses.period_ns * pulses.duty)
    return f"{pin.upper()} pulses at {pulses.frequency_hz:.4g} Hz, duty {pulses.duty:.3f}, high for {high}."


def _byte(text: str) -> int:
    if re.fullmatch(r"0x[0-9a-f]{1,2}", text):
        return int(text, 16)
    if re.fullmatch(r"[0-9]{1,3}", text) and int(text) <= 0xFF:
        return int(text)
    raise InputError(f"'{text[:40]}' is no byte. Write 0 to 255, or 0x00 to 0xFF.")


def _hex(data: bytes) -> str:
    return " ".join(f"0x{each:02X}" for each in data)
