"""What a diagram says is simulated, refused or reported, and so is a part that is driven in vain."""

import pytest

from simulator.circuit.check import after_run
from simulator.circuit.diagram import parse_diagram
from simulator.errors import InputError
from tests.circuits import MS, wire


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (
            '{"parts": [],\n"Connections": []}',
            'json:2: a diagram has no key "Connections". Did you mean "conn',
        ),
        ('{"parts": [], "wires": [["a:1", "b:1"]]}', 'Did you mean "connections"'),
        ('{"part": []}', 'Did you mean "parts"'),
        ('{"parts": [{"id": "a", "type": "b", "attributes": {"value": "1"}}]}', 'Did you mean "attrs"'),
        ('{"parts": [], "connections": [["a:1", "b:1"]], "connections": []}', '"connections" is given twice'),
    ],
)
def test_a_misspelt_key_is_an_error(text, problem):
    with pytest.raises(InputError, match=problem):
        parse_diagram(text)


def test_an_unknown_key_is_reported_unless_it_is_a_remark():
    part = '{"id": "r", "type": "wokwi-resistor", "value": "220", "hide": true, "x": 1, "comment": ""}'
    text = f'{{"parts": [{part}], "$schema": "", "date": "", "dependencies": {{}}, "serialMonitor": {{}}}}'
    assert parse_diagram(text).unused == ('diagram.json:1: a part has no key "value", so it has no effect.',)


def test_all_misspelt_attributes_are_named():
    parts = {"r": ("resistor", {"Value": "220"}), "s": ("hc-sr04", {"distanse": "20"})}
    with pytest.raises(InputError, match=r"r has no .* mean 'value'\?\n.*s has no .* mean 'distance'\?"):
        wire(parts, "")


@pytest.mark.parametrize(
    ("kind", "attrs", "finding"),
    [
        ("led", {"color": "red", "lightColor": "red", "flip": "1", "gamma": "1", "label": "On"}, None),
        ("led-matrix", {"layout": "serpentine", "brightness": "2", "pixelShape": "circle"}, None),
        ("slide-potentiometer", {"position": "0.5", "value": "3", "travelLength": "30"}, None),
        ("ks2e-m-dc5", {"bounce": "0"}, None),
        ("ks2e-m-dc5", {"bounce": "1"}, "bounce of p is not simulated, so '1' has no effect."),
        ("resistor", {"ohms": "220"}, "p has no attribute 'ohms', so it has no effect. It takes value."),
    ],
)
def test_an_attribute_is_reported_only_if_it_was_meant_to_do_something(kind, attrs, finding):
    findings = wire({"p": (kind, attrs)}, "").findings
    assert [each.partition(": ")[2] for each in findings] == ([finding] if finding else [])


@pytest.mark.parametrize(("frequency", "count"), [("16m", 0), ("8m", 1)])
def test_a_boards_frequency_is_reported_if_it_is_not_the_simulated_one(frequency, count):
    assert len(wire({"nano": ("arduino-nano", {"frequency": frequency})}, "").findings) == count


def test_all_parts_that_are_not_simulated_are_named_at_once():
    with pytest.raises(InputError, match=r"a, c are each a my-fan, which .*\n.*b is a my-pump, which is not"):
        wire({"a": "my-fan", "b": "my-pump", "c": "my-fan"}, "uno:2=a:1=b:1=c:1")


def findings_after_a_pulse(parts, wires):
    circuit = wire(parts, wires)
    for volts in (0, 5, 0):
        circuit.boards[0].chip_pin("2").hold(volts)
        circuit.run_until(circuit.now_ns + 5 * MS)
    after_run(circuit)
    return [each.partition(",")[0] for each in circuit.findings]


@pytest.mark.parametrize(("ohms", "findings"), [("10k", []), ("220k", ["d gets only 0.015 mA"])])
def test_an_led_that_is_too_dim_is_reported(ohms, findings):
    parts = {"d": "led", "r": ("resistor", {"value": ohms})}
    assert findings_after_a_pulse(parts, "uno:2=r:1 r:2=d:A d:C=uno:GND") == findings


@pytest.mark.parametrize(
    ("wires", "findings"),
    [
        ("uno:2=z:1", ["z: its pin 1 is driven"]),
        ("uno:2=z:2 z:1=uno:7", ["z: its pin 2 is driven"]),
        ("uno:2=z:2 z:1=uno:GND", []),
        ("uno:2=z:2 z:1=mute:1 mute:2=uno:GND", []),
        ("uno:7=z:2", []),
    ],
)
def test_a_buzzer_with_an_open_leg_is_reported(wires, findings):
    assert findings_after_a_pulse({"z": "buzzer", "mute": "pushbutton"}, wires) == findings
