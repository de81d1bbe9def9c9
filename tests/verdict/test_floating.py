"""A result that rests on a floating input fails on every engine, and one that does not still passes."""

import pytest

from device_tools.scenarios.reader import parse_scenario
from device_tools.simulate import simulate
from device_tools.simulate.supervisor import Watch
from tests.benches import scenario_text
from tests.circuits import diagram_text

POLLED = """void setup() { Serial.begin(115200); pinMode(4, INPUT); Serial.println("up"); }
void loop() { if (digitalRead(4)) Serial.println("bell"); delay(10); }"""
POLLED_IN_PYTHON = """import time, machine
button = machine.Pin(4, machine.Pin.IN)
print("up")
while True:
    if button.value():
        print("bell")
    time.sleep_ms(10)
"""
PROGRAMS = {
    "avr": ("uno", "5V", "a.ino", POLLED),
    "sketch": ("esp32", "3V3", "a.ino", POLLED),
    "micropython": ("esp32", "3V3", "main.py", POLLED_IN_PYTHON),
}
RING = ("wait-serial: up", "delay: 50ms", "set-control: {part-id: btn, control: pressed, value: 1}")


def write(folder, engine, *, has_pull_down=False, source=None):
    board, supply, name, usual = PROGRAMS[engine]
    wires = f"{board}:4=btn:1 btn:2={board}:{supply}" + f" btn:1=r:1 r:2={board}:GND" * has_pull_down
    (folder / name).write_text(source or usual)
    (folder / "diagram.json").write_text(diagram_text({"btn": "pushbutton", "r": "resistor"}, wires, board))
    return folder


def run(folder, *steps, **options):
    scenario = parse_scenario(scenario_text(*steps)) if steps else None
    return simulate(folder, duration_ns=10**9, scenario=scenario, **options)


@pytest.mark.parametrize("engine", PROGRAMS)
@pytest.mark.parametrize("has_pull_down", [False, True])
def test_a_button_needs_its_pull_down(tmp_path, engine, has_pull_down):
    result = run(write(tmp_path, engine, has_pull_down=has_pull_down), *RING, "wait-serial: bell")
    assert result.ok == has_pull_down
    assert ("4 while it floats" in "".join(result.verdict.reasons)) != has_pull_down


@pytest.mark.parametrize("engine", PROGRAMS)
def test_a_plain_run_gets_a_finding(tmp_path, engine):
    result = run(write(tmp_path, engine))
    assert result.ok
    assert any("4 while it floats" in each for each in result.findings)


def test_a_forbidden_text_is_tried_with_both_levels(tmp_path):
    assert not run(write(tmp_path, "avr"), watch=Watch(fail_texts=["bell"])).ok


def test_a_reading_that_changes_nothing_passes(tmp_path):
    source = POLLED.replace('if (digitalRead(4)) Serial.println("bell");', "GPIOR0 = digitalRead(7);")
    result = run(write(tmp_path, "avr", has_pull_down=True, source=source), *RING)
    assert (result.ok, result.findings) == (True, [])


def test_two_inputs_that_cancel_out_are_found(tmp_path):
    source = POLLED.replace("digitalRead(4)", "digitalRead(6) != digitalRead(7)")
    assert not run(write(tmp_path, "avr", has_pull_down=True, source=source), *RING).ok


@pytest.mark.parametrize("engine", ["avr", "sketch"])
def test_an_interrupt_on_a_floating_pin_is_found(tmp_path, engine):
    source = """volatile bool rang; void ring() { rang = true; }
      void setup() { Serial.begin(115200); pinMode(2, INPUT);
        attachInterrupt(digitalPinToInterrupt(2), ring, RISING); }
      void loop() { if (rang) { Serial.println("bell"); delay(100); rang = false; } }"""
    quiet = "expect-no-serial: {text: bell, for: 900ms}"
    assert "with noise" in run(write(tmp_path, engine, source=source), quiet).verdict.reasons[0]
    result = run(
        write(tmp_path, engine, has_pull_down=True, source=source.replace("INPUT", "INPUT_PULLUP")), quiet
    )
    assert (result.ok, result.findings) == (True, [])


def test_a_duty_that_follows_a_floating_pin_is_found(tmp_path):
    source = "void setup() { analogWrite(9, digitalRead(7) ? 250 : 64); }\nvoid loop() {}"
    assert not run(write(tmp_path, "avr", source=source), "expect-no-serial: {text: x, for: 500ms}").ok


@pytest.mark.parametrize("step", ["wait-serial: boot", "expect-no-serial: {text: up, for: 5ms}"])
def test_a_check_while_an_esp32_boots_proves_nothing(tmp_path, step):
    assert run(write(tmp_path, "sketch", has_pull_down=True), step).verdict.status == "error"
