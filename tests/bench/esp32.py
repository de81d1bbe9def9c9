"""The speed of ESP32 sketches in the simulator: `python -m tests.bench.esp32`."""

import os
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from statistics import median
from time import perf_counter

from device_tools.simulate.prepare import prepare
from tests.bench.measure import cpu_s, print_rows

SETUP = "Serial.begin(115200); pinMode(2, OUTPUT); pinMode(4, INPUT_PULLUP);"
TOGGLE = "static bool lit; digitalWrite(2, lit = !lit);"
# What goes into setup() and loop(), and how many seconds to simulate.
LOADS = {
    "delay(500)": ("", f"{TOGGLE} delay(500);", 1000),
    "delay(1)": ("", "delay(1);", 200),
    "polls millis()": ("", f"static long at; if (millis() - at >= 500) {{ at += 500; {TOGGLE} }}", 200),
    "polls a pin and Serial": ("", "digitalWrite(2, digitalRead(4)); Serial.available();", 1000),
    "while on millis()": ("", f"{TOGGLE} for (long at = millis(); millis() - at < 1000;) continue;", 200),
    "a task at 10 Hz, loop() empty": (
        f'xTaskCreate([](void *) {{ for (;;) {{ {TOGGLE} delay(100); }} }}, "t", 2048, NULL, 1, NULL);',
        "",
        200,
    ),
    "polls millis(), 100 KB in use": (
        "static void *volatile kept; kept = malloc(100000);",
        "static volatile long at; at = millis();",
        50,
    ),
    "polls millis() on both cores": (
        'xTaskCreatePinnedToCore([](void *) { for (;;) millis(); }, "t", 2048, NULL, 1, NULL, 0);',
        "millis();",
        1,
    ),
    "deep sleep of 10 s": ("esp_deep_sleep(10000000);", "", 2000),
    "while (true);": ("while (true) continue;", "", 10),
    "computes": ("", "static volatile int x; x = x * 3 + 1;", 10),
    "computes in a loop": (
        "",
        "static volatile int x; int y = x; for (int i = 0; i < 999; i++) y = y * 3 + i; x = y;",
        10,
    ),
    "toggles a pin": ("", TOGGLE, 1),
}


def write_sketch(folder: Path, setup: str, loop: str) -> None:
    (folder / "bench.ino").write_text(f"void setup() {{ {SETUP} {setup} }}\nvoid loop() {{ {loop} }}\n")


def verdict_s(folder: Path, word: str) -> float:
    """Wall time, from an edit to the end of the command."""
    write_sketch(folder, f'Serial.println("{word}");', f"{TOGGLE} delay(500);")
    program = Path(sys.executable).with_name("aily-lex")
    before = perf_counter()
    subprocess.run(
        [program, "sim", folder, "--board", "esp32", "--expect-text", word], check=True, capture_output=True
    )
    return perf_counter() - before


def speed(folder: Path, setup: str, loop: str, duration_s: float) -> float:
    write_sketch(folder, setup, loop)
    with closing(prepare(folder, board="esp32").start()) as device:
        device.wait(50_000_000)
        return duration_s / cpu_s(lambda: device.wait(round(duration_s * 1e9)))[0]


def rows(folder: Path):
    yield "What", "Result"
    spent_s, wall_s = cpu_s(lambda: verdict_s(folder, "first"), repeats=1)
    yield "First build, empty cache", f"{wall_s:.0f} s, {spent_s:.0f} s of CPU"
    edits = [cpu_s(lambda n=n: verdict_s(folder, f"edit{n}"), repeats=1) for n in range(7)]
    spent_s, wall_s = map(median, zip(*edits, strict=True))
    yield "Edit to verdict", f"{wall_s:.2f} s, {spent_s:.2f} s of CPU"
    for name, load in LOADS.items():
        yield name, f"{speed(folder, *load):.4g} times real time"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        os.environ["AILY_LEX_CACHE"] = os.environ.get("AILY_LEX_TEST_CACHE") or f"{name}/cache"
        (project := Path(name, "bench")).mkdir()
        print_rows(rows(project))
