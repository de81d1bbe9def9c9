"""Wires a circuit in a line or two, and runs a sketch of the test's own in it."""

import json
from contextlib import ExitStack, closing
from pathlib import Path

from device_tools.build.pipeline import build
from device_tools.device import Until
from device_tools.simulate.device import SimulatedDevice
from simulator.boards.catalog import find_board
from simulator.circuit.diagram import parse_diagram
from simulator.parts.assemble import assemble

MS = 1_000_000


def diagram_text(parts: dict, wires: str, board="uno") -> str:
    """`parts` maps an id to a type, or to a type and its attributes. "wokwi-" may be left out of a type.

    `wires` are chains such as "uno:13=r1:1 r1:2=led:A led:C=btn:2=uno:GND".
    """
    entries = [{"id": board, "type": find_board(board).part_types[0]}]
    for part_id, entry in parts.items():
        kind, attrs = (entry, {}) if isinstance(entry, str) else entry
        prefix = "" if kind.startswith(("wokwi-", "board-", "my-")) else "wokwi-"
        entries.append({"id": part_id, "type": prefix + kind, "attrs": attrs})
    chains = [chain.split("=") for chain in wires.split()]
    connections = [[chain[0], end, "red", []] for chain in chains for end in chain[1:]]
    return json.dumps({"version": 1, "parts": entries, "connections": connections}, indent=1)


def wire(parts: dict, wires: str, board="uno", **options):
    return assemble(parse_diagram(diagram_text(parts, wires, board)), find_board(board), **options)


class Running(SimulatedDevice):
    lines_from = 0

    def run_ms(self, duration_ms: float) -> "Running":
        self.wait(round(duration_ms * MS))
        return self

    def lines(self) -> list[str]:
        return self.serial.read(self.lines_from).decode().splitlines()


def skip_banner(device: Running) -> Running:
    """Runs an ESP32 to where its program starts, and from where `lines` then reads."""

    def is_over() -> bool:
        text = device.serial.read(device.lines_from)
        return b"entry 0x" in text and text.endswith(b"\n")

    assert device.wait(100 * MS, Until(is_over, serial_endings=b"\n"))
    device.lines_from = device.serial.end
    return device


class Lab(ExitStack):
    """The `lab` fixture."""

    def __init__(self, folder: Path):
        super().__init__()
        self._sketch = folder / "lab.ino"

    def start(
        self, parts: dict, wires: str, setup="", loop="", declarations="", board="uno", **options
    ) -> Running:
        """Serial is open at 1 Mbaud before `setup` runs. An ESP32 has already printed its boot banner."""
        self._sketch.write_text(
            f"{declarations}\nvoid setup() {{ Serial.begin(1000000);\n{setup}\n}}\nvoid loop() "
            f"{{\n{loop}\n}}\n"
        )
        result = build(self._sketch, board=board)
        assert result.ok, result.diagnostics
        device = self.enter_context(closing(Running(wire(parts, wires, board, **options))))
        device.flash(result.firmware)
        return skip_banner(device) if result.target == "sim" else device
