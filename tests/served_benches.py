"""A simulated test bench: a served board under test, wired to a second that is its fixture."""

from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from device_tools import flash
from device_tools.build.pipeline import build
from device_tools.probe import client
from device_tools.serving.board import ServedBoard, ServedCircuit
from simulator.engines import install_firmware
from tests.circuits import diagram_text, wire

BOOT_WAIT_S = 0.05
LAMP = """
#include <avr/sleep.h>
void setup() {
  Serial.begin(115200); pinMode(2, INPUT_PULLUP); pinMode(9, OUTPUT); analogWrite(5, 64);
  Serial.println("Ready");
}
void loop() {
  digitalWrite(9, !digitalRead(2));
  if (Serial.available()) { int number = Serial.read(); Serial.print("next="); Serial.println(number + 1); }
  sleep_mode();
}
"""
LAMP_PARTS = {"btn": "pushbutton", "r": ("resistor", {"value": "220"}), "led": "led", "pot": "potentiometer"}
LAMP_WIRES = """uno:2=btn:1.l btn:2.l=uno:GND uno:9=r:1 r:2=led:A led:C=uno:GND
    pot:VCC=uno:5V pot:GND=uno:GND pot:SIG=uno:A0"""


def write_lamp(folder: Path, mistake=("", "")) -> Path:
    folder.mkdir(exist_ok=True)
    (folder / "lamp.ino").write_text(LAMP.replace(*mistake))
    (folder / "diagram.json").write_text(diagram_text(LAMP_PARTS, LAMP_WIRES))
    return folder


def greet_briefly_until_flashed(monkeypatch):
    """A board without the probe is given up on at once, and one that has just got it is waited for."""
    usual = {name: getattr(client, name) for name in ("STARTING_S", "_GREETING_S")}
    upload = flash.flash

    def flashing(target, *arguments, **options):
        if target == client.SKETCH:
            for name, value in usual.items():
                monkeypatch.setattr(client, name, value)
        return upload(target, *arguments, **options)

    for name in usual:
        monkeypatch.setattr(client, name, 0.01)
    monkeypatch.setattr(flash, "flash", flashing)


@dataclass
class ServedBench:
    board: ServedBoard
    fixture: ServedBoard
    file: Path


@contextmanager
def served_bench(folder: Path, wires: dict, *, has_probe=True, may_install=False):
    """`wires` go from the board's pins to the fixture's, each through 1 kΩ. The board is blank."""
    parts = {"fixture": "arduino-uno"} | {f"r{pin}": "resistor" for pin in wires}
    chains = [f"uno:{pin}=r{pin}:1 r{pin}:2=fixture:{end}" for pin, end in wires.items()]
    circuit = wire(parts, " ".join(["uno:GND=fixture:GND", *chains]))
    if has_probe:
        install_firmware(circuit.boards[1], build(client.SKETCH).firmware)
    with ServedCircuit(circuit) as served:
        board, fixture = (served.serve(each, boot_wait_s=BOOT_WAIT_S) for each in ("uno", "fixture"))
        file = folder / "bench.yaml"
        file.write_text(
            f"version: 1\nport: {board.url}\nstartup: 20s\nfixture:\n  port: {fixture.url}\n  board: uno\n"
            f"  install-probe: {may_install}\n  wires: {wires}\n"
        )
        yield ServedBench(board, fixture, file)
