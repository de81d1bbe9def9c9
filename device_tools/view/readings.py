"""What the page is told beside the parts' states: voltages, waveforms, and where findings point."""

import re
from base64 import b64encode
from collections.abc import Iterable
from typing import Any

from device_tools.serial.log import SerialLog
from simulator.circuit.circuit import Circuit
from simulator.circuit.diagram import Diagram
from simulator.circuit.island import HISTORY_LENGTH
from simulator.circuit.nets import Pin

MOST_SERIAL_BYTES = 32 * 1024
_COLUMNS = 500
"""A waveform has at most three samples in each."""


def find_pin(circuit: Circuit, end: str) -> Pin | None:
    """The pin `part:name`, if it is in use. Unlike `Circuit.pin`, it makes none."""
    part_id, _, name = end.rpartition(":")
    part = circuit.parts.get(part_id)
    own_name = part and part.own_name(name)
    return next((pin for pin in part.used_pins if pin.name == own_name), None) if part else None


def measure(circuit: Circuit, end: str) -> dict[str, Any]:
    """A pin's volts, which are None while it floats, and its pulses."""
    pin = find_pin(circuit, end)
    pulses = pin and pin.net.waveform().pulses(circuit.now_ns)
    timing = {"hertz": pulses.frequency_hz, "duty": pulses.duty} if pulses else {}
    return {"end": end, "volts": pin and pin.volts, **timing}


def signal_pins(circuit: Circuit) -> list[str]:
    """The boards' pins that are wired, and then those that the firmware has set up."""
    pins = [each for board in circuit.boards for each in board.chip_pins.values()]
    unwired = (each for each in pins if each.activity.changed_at_ns and not each.pin.is_wired)
    return [*(str(each.pin) for each in pins if each.pin.is_wired), *(str(each.pin) for each in unwired)]


def waveform(circuit: Circuit, end: str, window_ns: int) -> list[tuple[float, float | None]]:
    """The latest changes, as the share of the window and the volts. It begins late if older ones are gone."""
    pin = find_pin(circuit, end)
    if pin is None or pin.net.island is None:
        return [(0, pin.volts if pin else None)]
    start_ns, history = circuit.now_ns - window_ns, pin.net.island.history
    samples: list[tuple[float, float | None]] = []
    column, extremes = _COLUMNS + 1, set[float | None]()
    for at_ns, solution in reversed(history):
        volts = solution.volts.get(pin.net.node)
        place = max(0, at_ns - start_ns) * _COLUMNS // window_ns
        if place != column:
            column, extremes = place, set()
        if volts not in extremes and len(extremes) < 3:
            extremes.add(volts)
            samples.append((place / _COLUMNS, volts and round(volts, 2)))
        if at_ns <= start_ns:
            break
    if not samples and len(history) < HISTORY_LENGTH:
        return [(0, pin.volts)]
    return samples[::-1]


def serial_since(log: SerialLog, cursor: int) -> dict[str, Any]:
    """The new bytes. A page that is far behind gets only the latest, and is told how many it missed."""
    start, data = log.read_from(max(cursor, log.end - MOST_SERIAL_BYTES))
    return {"bytes": b64encode(data).decode(), "end": start + len(data), "missed": max(0, start - cursor)}


def located(
    kind: str, texts: Iterable[str], diagram: Diagram, circuit: Circuit | None
) -> list[dict[str, Any]]:
    """Each message, with the parts and the wires that it names."""

    def is_named(name: str, text: str) -> bool:
        return name in text and bool(re.search(rf"(?<![\w./\\-]){re.escape(name)}(?![\w/\\-]|\.\w)", text))

    def names_of(end: str) -> set[str]:
        pin = circuit and find_pin(circuit, end)
        # Every ground wire ends on the one pin GND, and a message about one of them is not about all.
        return {end, str(pin)} if pin and pin.rail_volts is None else {end}

    return [
        {
            "kind": kind,
            "text": text,
            "parts": [part.id for part in diagram.parts if is_named(part.id, text)],
            "wires": [
                index
                for index, wire in enumerate(diagram.wires)
                if any(is_named(name, text) for end in wire for name in names_of(end))
            ],
        }
        for text in texts
    ]
