"""The probe on a MicroPython board."""

import pytest

from device_tools.probe import run_command
from device_tools.probe.micropython import ReplPins
from simulator.errors import InputError

PARTS = {"imu": "mpu6050", "r": "resistor"}
WIRES = """esp32:21=imu:SDA esp32:22=imu:SCL esp32:3V3=imu:VCC=esp32:34 esp32:GND=imu:GND
    esp32:4=r:1 r:2=esp32:5"""


def test_pins_pulses_and_i2c(serve, connect):
    pins = ReplPins(connect(serve("while True: pass", PARTS, WIRES)))
    assert (pins.read("18", "up"), pins.read("18", "down"), pins.sense("18")) == (1, 0, None)
    pins.write("GPIO4", 1)
    assert pins.sense("5") == 1
    assert pins.read_analog("34") > 0.99
    pins.write_pwm("4", 0.25)
    pulses = pins.measure("5", 10**9)
    assert (pulses.frequency_hz, pulses.duty) == pytest.approx((1000, 0.25), rel=0.03)
    pins.send_pulse("4", 1, 10_000)
    assert pins.measure("5", 10**7) is None
    pins.release_all()
    assert pins.sense("5") is None
    assert run_command(pins, "i2c scan") == "I2C devices answer at 0x68."
    assert run_command(pins, "i2c read 0x68 1 0x75") == "0x68 sent 0x68."
    refusals = {
        "i2c write 0x20 1": "No I2C device",
        "write 34 1": "input only",
        "read 6": "flash",
        "write 1 0": "serial port",
        "analog 5": "no analog",
        "read 99": "no pin",
    }
    for command, words in refusals.items():
        with pytest.raises(InputError, match=words):
            run_command(pins, command)
