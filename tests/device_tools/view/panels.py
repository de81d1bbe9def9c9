"""A lamp with a button and a knob on each engine, and a client of the view that needs no browser."""

import json
import time
from base64 import b64decode

_SKETCH = """\
void setup() {
  Serial.begin(115200);
  pinMode(%(button)s, INPUT_PULLUP);
  pinMode(%(lamp)s, OUTPUT);
  Serial.println("ready");
}
void loop() {
  digitalWrite(%(lamp)s, !digitalRead(%(button)s));
  if (Serial.available()) {
    String line = Serial.readStringUntil('\\n');
    if (line == "crash") abort();
    Serial.println(line + (analogRead(%(knob)s) > 900 ? " high" : " low"));
  }
  delay(2);
}
"""
_PYTHON = """\
import select, sys, time
from machine import ADC, Pin
button, lamp = Pin(%(button)s, Pin.IN, Pin.PULL_UP), Pin(%(lamp)s, Pin.OUT)
knob, typed = ADC(Pin(%(knob)s)), select.poll()
typed.register(sys.stdin, select.POLLIN)
print("ready")
while True:
    lamp.value(not button.value())
    if typed.poll(0):
        line = sys.stdin.readline().strip()
        assert line != "crash"
        print(line, "high" if knob.read_u16() > 60000 else "low")
    time.sleep_ms(2)
"""
ENGINES = {
    "avr": ("wokwi-arduino-uno", "5V", "", "lamp.ino", {"button": 2, "lamp": 9, "knob": "A0"}),
    "sketch": ("board-esp32-devkit-c-v4", "3V3", "", "lamp.ino", {"button": 4, "lamp": 18, "knob": 34}),
    "micropython": ("wokwi-pi-pico", "3V3", "GP", "main.py", {"button": 2, "lamp": 9, "knob": 26}),
}


def write_panel(folder, engine="avr"):
    board, supply, prefix, file, pins = ENGINES[engine]
    ends = {name: f"mcu:{prefix}{pin}" for name, pin in pins.items()}
    parts = [
        {"id": "mcu", "type": board, "top": 150, "left": 0},
        {"id": "led", "type": "wokwi-led", "top": 0, "left": 330, "attrs": {"color": "red"}},
        {"id": "r", "type": "wokwi-resistor", "top": 90, "left": 360, "attrs": {"value": "330"}},
        {"id": "btn", "type": "wokwi-pushbutton", "top": 170, "left": 450, "attrs": {"bounce": "0"}},
        {"id": "knob", "type": "wokwi-potentiometer", "top": 270, "left": 450, "attrs": {"value": "0"}},
    ]
    wires = [
        *((ends["lamp"], "r:2"), ("r:1", "led:A"), ("led:C", "mcu:GND.1")),
        *((ends["button"], "btn:1.l"), ("btn:2.l", "mcu:GND.1")),
        *((ends["knob"], "knob:SIG"), ("knob:VCC", f"mcu:{supply}"), ("knob:GND", "mcu:GND.1")),
    ]
    diagram = {"version": 1, "parts": parts, "connections": [[*wire, "green", []] for wire in wires]}
    folder.mkdir(parents=True)
    (folder / "diagram.json").write_text(json.dumps(diagram), "utf-8")
    (folder / file).write_text((_PYTHON if file == "main.py" else _SKETCH) % pins, "utf-8")
    return folder


class Client:
    """Keeps what a page would. `answer` takes a request and gives the reply."""

    def __init__(self, answer):
        self.answer, self.values, self.serial, self._cursors = answer, {}, "", {}

    def do(self, what, **fields):
        reply = self.answer({"do": what, **fields})
        assert "error" not in reply, reply
        return reply

    def refusal(self, what, **fields):
        return self.answer({"do": what, **fields})["error"]

    def poll(self, **fields):
        reply = self.do("poll", **self._cursors, **fields)
        self.values |= reply["changes"]
        if "run" in reply["changes"]:
            self.serial, self._cursors["serial"] = "", 0
        if "serial" in reply:
            self.serial += b64decode(reply["serial"]["bytes"]).decode()
            self._cursors["serial"] = reply["serial"]["end"]
        self._cursors |= {"feed": reply["feed"], "version": reply["version"], "run": self.values.get("run")}
        return reply

    def until(self, condition):
        deadline = time.monotonic() + 120
        while not condition(reply := self.poll()):
            assert time.monotonic() < deadline, self.values
            time.sleep(0.01)
        return reply

    def until_state(self, state):
        return self.until(lambda _: self.values.get("status", {}).get("state") == state)

    def until_printed(self, text):
        return self.until(lambda _: text in self.serial)

    def edit(self, *changes):
        return self.do(
            "edit", revision=self.poll() and self.values["diagram"]["revision"], changes=[*changes]
        )

    def messages(self, kind):
        return [each for each in self.values["messages"] if each["kind"] == kind]
