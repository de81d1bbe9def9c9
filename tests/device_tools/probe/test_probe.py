"""The probe firmware and its client, on a simulated Uno and ESP32 in virtual time."""

import random
from contextlib import closing

import pytest

from device_tools.build.pipeline import build
from device_tools.errors import PortError
from device_tools.probe import NoProbe, Probe, client, run_command
from simulator.errors import InputError
from simulator.parts.part import Part
from tests.circuits import Running, wire

PARTS = {"pot": "potentiometer", "imu": "mpu6050"}
WIRES = """uno:3=uno:4 uno:7=uno:GND pot:VCC=uno:5V pot:GND=uno:GND pot:SIG=uno:A0
    imu:VCC=uno:5V imu:GND=uno:GND imu:SDA=uno:A4 imu:SCL=uno:A5"""


class VirtualPort:
    """As much of a SerialPort as the client uses. Waiting runs the simulation."""

    name, losses = "virtual", 0

    def __init__(self, device):
        self.device, self.log, self.write = device, device.serial, device.write_serial

    def set_baud(self, baud):
        assert baud == 115200

    def wait(self, timeout_s, is_met=bool, job=None):
        for _ in range(round(timeout_s * 1000)):
            if is_met():
                return True
            self.device.run_ms(1)
        return is_met()


@pytest.fixture(scope="module")
def firmware():
    result = build(client.SKETCH)
    assert (result.ok, list(result.diagnostics)) == (True, [])
    return result.firmware


@pytest.fixture
def device(firmware):
    with closing(Running(wire(PARTS, WIRES))) as device:
        device.flash(firmware)
        yield device


@pytest.fixture
def probe(device):
    return Probe(VirtualPort(device), device.board.board)


def test_digital_pins_are_driven_read_and_let_go(probe, device):
    assert run_command(probe, "write D3 1") == "D3 is driven to 1."
    assert run_command(probe, "read 4") == "4 is 1."
    assert run_command(probe, "read 7 up") == "7 is 0 with its pull-up on."
    run_command(probe, "release")
    assert device.read_pin("3") is None


def test_a_floating_pin_is_told_from_a_low_one_every_time(probe):
    assert [probe.sense(pin) for pin in ("7", "8", "8")] == [0, None, None]


class LooseWire(Part):
    """It keeps the last level that it was given, as a wire keeps its charge."""

    pins = ("END",)

    def setup(self):
        charge = self.output("END", 1e7)
        charge.set(1)
        self.watch("END", charge.set)


def test_a_charged_wire_is_told_from_a_high_one_by_discharging_it(firmware):
    parts = {"loose": "my-wire", "r": "resistor", "weak": ("resistor", {"value": "50k"})}
    wires = "uno:2=loose:END uno:3=r:1 uno:4=weak:1 uno:5V=r:2=weak:2"
    with closing(Running(wire(parts, wires, own_parts={"my-wire": LooseWire}))) as device:
        device.flash(firmware)
        probe = Probe(VirtualPort(device))
        assert probe.sense("2") == 1
        assert [probe.sense(pin, discharge=True) for pin in "234"] == [None, 1, 1]


def test_on_an_esp32():
    result = build(client.SKETCH, board="esp32")
    assert (result.ok, list(result.diagnostics)) == (True, [])
    wires = """esp32:4=esp32:5 esp32:3V3=pot:VCC=imu:VCC esp32:GND=pot:GND=imu:GND pot:SIG=esp32:34
        imu:SDA=esp32:21 imu:SCL=esp32:22"""
    with closing(Running(wire(PARTS, wires, "esp32"))) as device:
        device.flash(result.firmware)
        probe = Probe(VirtualPort(device), device.board.board)
        device.set_control("pot", "position", 0.25)
        for command, answer in {
            "read 18": "18 floats",
            "read 18 up": "18 is 1",
            "read 18 down": "18 is 0",
            "write gpio4 1": "driven to 1",
            "read 5": "5 is 1",
            "analog 34": "about 0.83 V",
            "pwm 4 0.25": "duty 0.25",
            "measure 5": "1000 Hz, duty 0.25",
            "write 4 0": "driven to 0",
            "measure 5 5ms": "no whole period in 5.000 ms. It is 0",
            "pulse 4 1 1ms": "stays 0",
            "i2c scan": "answer at 0x68.",
            "i2c read 0x68 1 0x75": "sent 0x68.",
            "release": "input again",
        }.items():
            assert answer in run_command(probe, command)
        assert device.read_pin("4") is None
        for command, message in {
            "write 34 1": "input only",
            "read 34 up": "input only",
            "read 6": "flash chip",
            "read 1": "serial port",
            "read 24": "no pin 24",
            "analog 18": "no analog input",
            "i2c read 0x50 1": "No I2C device",
        }.items():
            with pytest.raises(InputError, match=message):
                run_command(probe, command)


def test_analog_pwm_and_pulses(probe, device):
    device.set_control("pot", "position", 0.25)
    assert "about 1.25 V" in run_command(probe, "analog a0")
    run_command(probe, "pwm 3 0.25")
    pulses = probe.measure("4", 10**9)
    assert (pulses.frequency_hz, pulses.duty) == pytest.approx((490.2, 0.251), rel=0.01)
    assert run_command(probe, "measure 7 20ms") == "7 had no whole period in 20.00 ms. It is 0."
    run_command(probe, "pulse 8 1 2ms")
    (rose_ns, _), (fell_ns, level) = device.board.pin("8").net.waveform().changes[-2:]
    assert (fell_ns - rose_ns, level) == (pytest.approx(2e6, abs=15e3), 0)


def test_i2c_finds_writes_and_reads_a_device(probe):
    assert run_command(probe, "i2c scan") == "I2C devices answer at 0x68."
    run_command(probe, "i2c write 0x68 0x6B 0")
    run_command(probe, "i2c write 0x68 0x19 7 3")
    assert run_command(probe, "i2c read 0x68 2 0x19") == "0x68 sent 0x07 0x03."


def test_mistakes_are_named_and_the_probe_goes_on(probe, device):
    device.hold_pin("A4", 0)
    with pytest.raises(InputError, match="stuck"):
        probe.scan_i2c()
    device.hold_pin("A4", None)
    for command, message in {
        "read 20": "no pin 20",
        "read a6": "no pin a6",
        "write tx 1": "serial port",
        "read 引脚": "is no pin",
        "read 3 down": "no pull-down",
        "analog 3": "no analog input",
        "pwm 4 0.5": "no PWM",
        "pwm 3 128": "from 0 to 1",
        "write 3 2": "no probe command",
        "measure 3 1h": "up to 10 s",
        "i2c read 0x50 1": "No I2C device answers at 0x50",
        "i2c read 0x68 33": "at most 32",
        "i2c write 0x68 256": "no byte",
    }.items():
        with pytest.raises(InputError, match=message):
            run_command(probe, command)
    assert probe.read("7") == 0


def test_noise_on_the_line_moves_no_pin_and_breaks_nothing(probe, device):
    noise = random.Random(1)
    for _ in range(30):
        device.write_serial(noise.randbytes(noise.randrange(400)))
        device.run_ms(40)
        assert probe.read("7", "up") == 0
    device.write_serial(b"1 write 3 1" + b" " * 200 + b"\n")
    assert device.run_ms(40).serial.read().endswith(b"\n1 error line\n")
    assert device.read_pin("3") is None


def test_a_restart_is_reported_since_it_lets_the_pins_go(probe, device):
    probe.write("3", 1)
    device.reset()
    with pytest.raises(PortError, match="restarted"):
        probe.read("4")


def test_another_program_is_not_taken_for_the_probe(lab, monkeypatch):
    monkeypatch.setattr(client, "STARTING_S", 0.01)
    echo = lab.start({}, "", "Serial.begin(115200);", "if (Serial.available()) Serial.write(Serial.read());")
    with pytest.raises(NoProbe, match="does not run the probe"):
        Probe(VirtualPort(echo))
