"""Wrong wiring that only a run shows does not pass, and is named."""

from dataclasses import replace

import pytest

from simulator.boards.catalog import find_board
from simulator.circuit import check
from tests.circuits import wire

OLED = {"o": "board-ssd1306", "b": ("pushbutton", {"bounce": 0}), "r": "resistor"}
POWER = "uno:5V=o:VCC uno:GND=o:GND "
BUS = "uno:A4=o:SDA uno:A5=o:SCL"
CALL = """#include <Wire.h>
void call(int at) { Wire.begin(); Wire.beginTransmission(at); Serial.println(Wire.endTransmission()); }"""
ANSWERED, UNANSWERED = "0", "2"


def findings(circuit):
    check.after_run(circuit)
    return "\n".join(circuit.findings)


def test_i2c_passes_a_switch_only_while_it_is_closed(lab):
    device = lab.start(OLED, POWER + "uno:A4=b:1 b:2=o:SDA uno:A5=o:SCL", "", "call(0x3c); delay(10);", CALL)
    for pressed in (1, 0):
        device.run_ms(8).set_control("b", "pressed", pressed)
    assert device.run_ms(8).lines() == [UNANSWERED, ANSWERED, UNANSWERED]


@pytest.mark.parametrize(
    ("wires", "answer", "finding"),
    [
        (POWER + "uno:A4=r:1 r:2=o:SDA uno:A5=o:SCL", ANSWERED, ""),
        ("uno:3.3V=o:VCC uno:GND=o:GND " + BUS, ANSWERED, ""),
        (POWER + "uno:A4=o:SDA=uno:A5=o:SCL", UNANSWERED, "o has SDA and SCL wired together"),
        ("uno:7=o:VCC uno:GND=o:GND " + BUS, UNANSWERED, "o:VCC is fed by uno:D7"),
    ],
)
def test_i2c_needs_two_lines_and_power(lab, wires, answer, finding):
    device = lab.start(OLED, wires, "call(0x3c);", "", CALL).run_ms(30)
    assert device.lines() == [answer]
    assert finding in findings(device.circuit)
    assert len(device.circuit.findings) == bool(finding)


@pytest.mark.parametrize(
    ("setup", "is_named"), [("call(0x3d);", True), ("for (int n = 1; n < 9; n++) call(n);", False)]
)
def test_a_wrong_address_is_named_but_a_scan_is_not(lab, setup, is_named):
    found = findings(lab.start(OLED, POWER + BUS, setup, "", CALL).run_ms(10).circuit)
    assert ("0x3d, where nothing answers. o is at 0x3c" in found) if is_named else not found


@pytest.mark.parametrize("cuts", [1, 50])
def test_a_part_fed_by_a_pin_hears_the_same_however_the_run_is_cut(lab, cuts):
    setup = """pinMode(7, OUTPUT); pinMode(9, OUTPUT); digitalWrite(7, HIGH); delayMicroseconds(500);
      digitalWrite(9, HIGH); delayMicroseconds(1472); digitalWrite(9, LOW);"""
    device = lab.start({"s": "servo"}, "uno:7=s:V+ uno:GND=s:GND uno:9=s:PWM", setup)
    for _ in range(cuts):
        device.run_ms(5 / cuts)
    assert device.read_state("s")["angle"] == pytest.approx(90, abs=2)


def test_a_5_volt_output_into_a_module_on_3_3_volts_is_named(lab):
    setup = "pinMode(7, OUTPUT); digitalWrite(7, HIGH); delay(1); digitalWrite(7, LOW);"
    device = lab.start({"s": "hc-sr04"}, "uno:3.3V=s:VCC uno:GND=s:GND uno:7=s:TRIG", setup)
    assert "s:TRIG gets 5 V, but s runs on 3.3 V" in findings(device.run_ms(5).circuit)


@pytest.mark.parametrize(("position", "is_named"), [(1, True), (0.6, False)])
def test_5_volts_on_a_3_3_volt_chip_is_named_unless_divided(monkeypatch, position, is_named):
    monkeypatch.setattr(
        "simulator.circuit.board.board_of_part", lambda _: replace(find_board("uno"), volts=3.3)
    )
    circuit = wire({"p": ("potentiometer", {"position": position})}, "uno:5V=p:VCC uno:GND=p:GND uno:2=p:SIG")
    assert ("uno:D2 gets 5 V, but uno runs on 3.3 V" in findings(circuit)) is is_named
    assert len(circuit.findings) == is_named
