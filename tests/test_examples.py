"""Each example passes its scenario with tidy wiring, and fails it with each of five mistakes."""

import os
import shutil
from itertools import cycle
from pathlib import Path

import pytest

from tests.verdict.doors import SIMULATED_DOORS, by_test

EXAMPLES = Path(__file__).parent.parent / "examples"
SOURCES = {"blocks": "project.abi", "toggle_button_micropython": "main.py"}
MISTAKES = {
    "blocks": [
        ('"GTE"', '"GT"'),
        ('"NUM": 3', '"NUM": 2'),
        ('"ADD"', '"MINUS"'),
        ('"INPUT_PULLUP"', '"INPUT"'),
        ('"OUTPUT"', '"INPUT"'),
    ],
    "toggle_button": [
        ("DEBOUNCE_MS = 20", "DEBOUNCE_MS = 0"),
        ("DEBOUNCE_MS = 20", "DEBOUNCE_MS = 200"),
        ("lampOn = !lampOn", "lampOn = true"),
        ("return pressed;", "return true;"),
        ("pinMode(LAMP_PIN, OUTPUT);", ""),
    ],
    "toggle_button_micropython": [
        ("DEBOUNCE_MS = 20", "DEBOUNCE_MS = 0"),
        ("DEBOUNCE_MS = 20", "DEBOUNCE_MS = 200"),
        ("lamp.toggle()", "lamp.on()"),
        (", Pin.PULL_UP", ""),
        ("Pin(5,", "Pin(18,"),
    ],
    "night_light": [
        ("darkness < BRIGHT", "darkness < DARK"),
        ("darkness > DARK", "darkness > BRIGHT"),
        ("analogRead(KNOB_PIN) / 4", "128"),
        ("analogRead(KNOB_PIN) / 4", "analogRead(KNOB_PIN) / 8"),
        (" : 0)", " : 20)"),
    ],
    "serial_servo": [
        ("typed > MOST_DEGREES", "typed > 255"),
        ("turnTo(90)", "turnTo(0)"),
        (" || next == '\\r'", ""),
        ("    turnTo(typed);", ""),
        ("PULSE_AT_180_US = 2400", "PULSE_AT_180_US = 2000"),
    ],
    "parking_sensor": [
        ("noTone(BUZZER_PIN);", ""),
        ("NEAR_CM = 100", "NEAR_CM = 90"),
        ("STOP_CM = 30", "STOP_CM = 35"),
        ("ALARM_HZ = 1000", "ALARM_HZ = 2000"),
        ("58.8", "29.4"),
    ],
    "thermostat": [
        ("heating ? HEAT_UNTIL_C : HEAT_BELOW_C", "HEAT_BELOW_C"),
        ("heating ? HEAT_UNTIL_C : HEAT_BELOW_C", "HEAT_UNTIL_C"),
        ("RELAY_PIN, heating", "RELAY_PIN, !heating"),
        ("String(celsius, 1)", "String(celsius + 100, 1)"),
        ("HEAT_UNTIL_C = 21.0", "HEAT_UNTIL_C = 22.0"),
    ],
    "weather_station": [
        ("!mqtt.isConnected() &&", "millis() < 2 * PERIOD_MS &&"),
        ('"home/weather"', '"home/wether"'),
        ('isSent ? "ONLINE" : "OFFLINE"', '"ONLINE"'),
        ("oledLine(0, String(weather.celsius, 1)", "oledLine(0, String(weather.celsius + 100, 1)"),
        ("oledLine(2, String(weather.humidity, 1)", "oledLine(2, String(-weather.humidity, 1)"),
    ],
}
# Each example takes another door. AILY_LEX_TEST_ALL_DOORS=1 sends each through all.
TRIALS = (
    [(name, door) for name in MISTAKES for door in SIMULATED_DOORS]
    if os.environ.get("AILY_LEX_TEST_ALL_DOORS")
    else list(zip(MISTAKES, cycle(SIMULATED_DOORS)))
)


def test_every_example_passes_with_tidy_wiring_and_no_warning(blockly):
    results = by_test(EXAMPLES.parent, "examples", "--strict-wiring")
    assert {name: each.passed for name, each in results.items()} == dict.fromkeys(MISTAKES, True)
    assert all(len(each.text.splitlines()) == 2 for each in results.values()), results


@pytest.mark.parametrize(("name", "door"), TRIALS)
def test_a_scenario_catches_five_mistakes(name, door, tmp_path, blockly):
    for number, mistake in enumerate([("", ""), *MISTAKES[name]]):
        folder = shutil.copytree(
            EXAMPLES / name, tmp_path / f"v{number}", ignore=shutil.ignore_patterns("test_*")
        )
        source = folder / SOURCES.get(name, f"{name}.ino")
        assert mistake[0] in source.read_text()
        source.write_text(source.read_text().replace(*mistake))
    results = SIMULATED_DOORS[door](tmp_path)
    assert [each.passed for _, each in sorted(results.items())] == [True, *[False] * 5]
    assert all(
        "Expected: " in each.text or "assert" in each.text for each in results.values() if not each.passed
    )


def test_the_arduino_and_micropython_lamps_have_one_scenario():
    first, second = (each.read_bytes() for each in EXAMPLES.glob("toggle_button*/*.test.yaml"))
    assert first == second
