"""What every Device does."""

from contextlib import ExitStack, closing

import pytest

from device_tools.build.pipeline import build
from device_tools.device import Until
from device_tools.hardware.device import BenchDevice
from device_tools.hardware.program import load_program
from device_tools.hardware.settings import read_bench
from device_tools.simulate.device import SimulatedDevice
from simulator.boards.catalog import find_board
from simulator.errors import InputError
from simulator.parts.assemble import assemble
from tests.served_benches import served_bench

MS = 10**6
PATIENCE_NS = 20_000 * MS
SKETCH = """
void setup() { Serial.begin(115200); Serial.print("up"); pinMode(13, OUTPUT); }
void loop() { digitalWrite(13, digitalRead(2)); if (Serial.available()) Serial.write(Serial.read()); }
"""


@pytest.fixture(scope="module")
def firmware(tmp_path_factory):
    sketch = tmp_path_factory.mktemp("device") / "device.ino"
    sketch.write_text(SKETCH)
    return build(sketch).firmware


@pytest.fixture(scope="module")
def bench_device(firmware, tmp_path_factory):
    with ExitStack() as stack:
        rig = stack.enter_context(served_bench(tmp_path_factory.mktemp("rig"), {2: 7, 13: 8}))
        yield stack.enter_context(closing(BenchDevice(read_bench(rig.file), load_program(firmware))))


@pytest.fixture(params=["simulated", "bench"])
def device(request, firmware):
    with ExitStack() as stack:
        if request.param == "bench":
            device = request.getfixturevalue("bench_device")
            device.start()
        else:
            device = stack.enter_context(closing(SimulatedDevice(assemble(None, find_board("uno")))))
            device.flash(firmware)
        assert sent(device, 2) == b"up"
        yield device


def sent(device, count, cursor=0):
    device.wait(PATIENCE_NS, Until(lambda: device.serial.end >= cursor + count, serial_idle=True))
    return device.serial.read(cursor)


def test_flashing_and_resetting_each_start_the_program(device, firmware):
    device.reset()
    assert device.serial.read() == b"up"
    assert sent(device, 4) == b"upup"
    device.flash(firmware)
    assert sent(device, 6) == b"upupup"


def test_serial_is_read_from_a_cursor(device):
    cursor = device.serial.end
    device.write_serial(b"\x00\xffecho")
    assert sent(device, 6, cursor) == b"\x00\xffecho"


def test_pins_are_held_and_read_by_the_boards_names(device):
    for volts, level in [(5, 1), (0, 0)]:
        device.hold_pin("2", volts)
        is_there = Until(lambda level=level: device.read_pin("d13") == level, pins=((None, "13"),))
        assert device.wait(PATIENCE_NS, is_there)
    with pytest.raises(InputError, match="D14"):
        device.read_pin("D14")


def test_a_control_that_is_not_there_is_refused_beforehand(device):
    with pytest.raises(InputError, match="no part 'knob'"):
        device.check_control("knob", "position", 1)


def test_a_bad_file_leaves_the_old_program_running(device, firmware, tmp_path):
    (tmp_path / "cut.hex").write_bytes(firmware.read_bytes()[:500])
    with pytest.raises(InputError, match="cut off"):
        device.flash(tmp_path / "cut.hex")
    device.write_serial(b"!")
    assert sent(device, 3) == b"up!"
