"""The strapping pins, in a whole circuit and under MicroPython."""

import json
from contextlib import closing

import pytest

from device_tools.simulate.prepare import prepare
from device_tools.testing.pytest_plugin.board import BoardUnderTest
from simulator.errors import FirmwareCrash


def boot_with_resistor(folder, pin, rail, ohms):
    (folder / "main.py").write_text("print('running')\n")
    parts = [
        {"id": "esp", "type": "board-esp32-devkit-c-v4"},
        {"id": "r", "type": "wokwi-resistor", "attrs": {"value": str(ohms)}},
    ]
    wires = [[f"esp:{pin}", "r:1", "", []], ["r:2", f"esp:{rail}", "", []]]
    (folder / "diagram.json").write_text(json.dumps({"version": 1, "parts": parts, "connections": wires}))
    prepared = prepare(folder)
    with closing(prepared.start()) as device:
        return BoardUnderTest(device, "esp32", prepared).expect("running")


@pytest.mark.parametrize(("pin", "rail"), [(12, "3V3"), (0, "GND.1")])
def test_a_resistor_that_overcomes_the_pins_pull_stops_the_boot(tmp_path, pin, rail):
    with pytest.raises(FirmwareCrash, match=f"strapping pin GPIO{pin} .* wired to r:1"):
        boot_with_resistor(tmp_path, pin, rail, 10_000)


@pytest.mark.parametrize(
    ("pin", "rail", "ohms"), [(12, "GND.1", 10_000), (12, "3V3", 10**6), (0, "3V3", 10_000)]
)
def test_other_resistors_there_do_no_harm(tmp_path, pin, rail, ohms):
    assert boot_with_resistor(tmp_path, pin, rail, ohms)
