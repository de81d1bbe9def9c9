"""A run's report leaves out what tells a reader nothing."""

import pytest

from device_tools.reports.circuit import describe_parts
from tests.circuits import diagram_text
from tests.host_agent.tools.test_verdict import put

pytestmark = pytest.mark.anyio
CALLING = """#include <Wire.h>
void setup() { Serial.begin(9600); Wire.begin(); Wire.beginTransmission(%s); Wire.endTransmission(); }
void loop() { delay(100); }
"""
PARTS = {"imu": "mpu6050", "lcd": ("lcd1602", {"pins": "i2c"}), "keys": "membrane-keypad"}
WIRES = " ".join(
    f"uno:A4={id}:SDA uno:A5={id}:SCL uno:5V={id}:VCC uno:GND.1={id}:GND" for id in ("imu", "lcd")
)


async def report(call_tool, workspace, address, wires=""):
    put(
        workspace,
        {"a/a.ino": CALLING % address, "a/diagram.json": diagram_text(PARTS, f"{WIRES} {wires}", "uno")},
    )
    return (await call_tool("sim_run", project="a", duration="50ms")).text


async def test_a_working_bus_tells_who_answered(call_tool, workspace):
    text = await report(call_tool, workspace, "0x68")
    assert "\nI2C on A4 (SDA), A5 (SCL): imu answered at 0x68, lcd was never reached at 0x27\n" in text
    assert "\nkeys: pressed=[]" in text
    assert '\nlcd: text="", on=' in text
    assert [word for word in ("pull-up", "Serial TX", "lines=") if word in text] == []


async def test_a_silent_bus_and_a_wired_tx_pin_are_still_told(call_tool, workspace):
    text = await report(call_tool, workspace, "0x11", "uno:1=imu:INT")
    assert "A4 is an input with pull-up" in text
    assert "(Serial TX)" in text


def test_only_what_is_said_twice_is_left_out():
    keypad = {"1": 0, "2": 1, "pressed": ["2"]}
    own = {"text": "a", "lines": ["b"]}
    assert describe_parts({"k": keypad, "o": own}) == ['k: pressed=["2"]', 'o: text="a", lines=["b"]']
