"""Measures the view in Chromium: `python -m tests.bench.view [SECONDS OF THE MEMORY RUN]`."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psutil

from tests.browser import chromium, new_page
from tests.device_tools.view.panels import ENGINES, write_panel

_DISPLAYS = """\
import framebuf, time
from machine import I2C, Pin
from neopixel import NeoPixel
matrix, bus = NeoPixel(Pin(5), 256), I2C(0, sda=Pin(21), scl=Pin(22), freq=1_000_000)
bus.writeto(0x3C, b"\\x00\\x8d\\x14\\x20\\x00\\xa1\\xc8\\xaf")
pixels = bytearray(1024)
screen = framebuf.FrameBuffer(pixels, 128, 64, framebuf.MONO_VLSB)
for frame in range(10**9):
    matrix.fill((frame % 256, 40, 255 - frame % 256))
    matrix.write()
    screen.fill(0)
    screen.text(str(frame), frame % 64, 20)
    bus.writeto(0x3C, b"\\x40" + pixels)
    print(frame)
"""
_PRESS = """async () => {
  const [button, led] = ["#controls button", "wokwi-led"].map((each) => document.querySelector(each));
  const delays = [];
  for (let count = 0; count < 30; count++) {
    await new Promise((resolve) => setTimeout(resolve, 100 + 40 * Math.random()));
    const began = performance.now();
    button.dispatchEvent(new PointerEvent("pointerdown"));
    do await new Promise(requestAnimationFrame); while (!led.value);
    delays.push(performance.now() - began);
    button.dispatchEvent(new PointerEvent("pointerup"));
    do await new Promise(requestAnimationFrame); while (led.value);
  }
  return delays;
}"""
_FRAMES = """async () => {
  const [fetched, fresh, counts] = [Response.prototype.json, new Set(), {}];
  Response.prototype.json = async function () {
    const reply = await fetched.call(this);
    for (const key in reply.changes ?? {}) if (key.startsWith("part:")) fresh.add(key);
    return reply;
  };
  for (const end = performance.now() + 5000; performance.now() < end; fresh.clear()) {
    await new Promise(requestAnimationFrame);
    for (const key of fresh) counts[key] = (counts[key] ?? 0) + 1;
  }
  Response.prototype.json = fetched;
  return Object.entries(counts).map(([key, count]) => `${key} ${count / 5}`).join(", ");
}"""


def write_displays(folder):
    parts = [
        {"id": "esp", "type": "board-esp32-devkit-c-v4"},
        {"id": "matrix", "type": "wokwi-neopixel-matrix", "attrs": {"rows": "16", "cols": "16"}},
        {"id": "oled", "type": "board-ssd1306"},
    ]
    ends = "5 matrix:DIN,5V matrix:VCC,GND.1 matrix:GND,21 oled:SDA,22 oled:SCL,3V3 oled:VCC,GND.1 oled:GND"
    wires = [f"esp:{pair}".split() for pair in ends.split(",")]
    folder.mkdir()
    (folder / "diagram.json").write_text(json.dumps({"parts": parts, "connections": wires}))
    (folder / "main.py").write_text(_DISPLAYS)
    return folder


@contextmanager
def viewing(browser, folder):
    command = [sys.executable, "-m", "host_agent", "view", str(folder), "--no-browser"]
    with new_page(browser) as page:
        began = time.monotonic()
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        ) as server:
            try:
                page.goto(server.stdout.readline())
                page.wait_for_function("() => document.querySelector('.wire')")
                drawn_s = time.monotonic() - began
                page.wait_for_function("() => document.querySelector('#serial').textContent")
                times = f"drawn after {drawn_s:.2f} s, printing after {time.monotonic() - began:.2f} s"
                print(f"{folder.name}: {times}, load {os.getloadavg()[0]:.1f}", flush=True)
                yield page, psutil.Process(server.pid)
            finally:
                server.terminate()


def main(memory_s):
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
        for engine in ENGINES:
            with viewing(browser, write_panel(Path(scratch, engine), engine)) as (page, _):
                delays = page.evaluate(_PRESS)
                print(
                    f"  press to frame: median {statistics.median(delays):.0f} ms, most {max(delays):.0f} ms"
                )
        with viewing(browser, write_displays(Path(scratch, "displays"))) as (page, server):
            page.wait_for_timeout(2000)
            print(f"  frames a second: {page.evaluate(_FRAMES)}; at {page.text_content('#time')}", flush=True)
            debugger = page.context.new_cdp_session(page)
            for tenth in range(1, 11):
                page.wait_for_timeout(100 * memory_s)
                debugger.send("HeapProfiler.collectGarbage")
                heap, rss = debugger.send("Runtime.getHeapUsage")["usedSize"], server.memory_info().rss
                sizes = f"server {rss / 1e6:.1f} MB, page's heap {heap / 1e6:.1f} MB"
                print(f"  after {tenth * memory_s / 10:.0f} s: {sizes}", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 600)
