"""Turns what a person does to a running circuit, and marks as right, into a scenario."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from device_tools.scenarios.reader import parse_scenario
from device_tools.scenarios.runner import DEFAULT_TIMEOUT_NS
from device_tools.simulate.device import SimulatedDevice
from device_tools.simulate.prepare import Prepared
from device_tools.support.project_files import require_inside
from device_tools.view.pacer import MS
from device_tools.view.playback import why_not_passed
from simulator.errors import InputError, write_error
from simulator.support.job import Job

MOST_STEPS = 2000
_SPARE_MS = 10_000
_STIMULI = ("set-control", "write-serial", "reset")
_FILE_NAME = re.compile(r"\w[\w .-]{0,79}")


@dataclass(frozen=True)
class _Event:
    at_ms: int
    serial_end: int
    """How much had been printed by then."""
    kind: str
    value: Any


class Recorder:
    """The recording of one run, from its start."""

    def __init__(self, device: SimulatedDevice, run: int) -> None:
        self.run = run
        self._device = device
        self._events: list[_Event] = []
        self._texts: dict[int, str] = {}
        """The serial texts that were marked, by the cursor of their end."""

    def add(self, kind: str, value: Any) -> None:
        if len(self._events) + len(self._texts) >= MOST_STEPS:
            raise InputError(f"A recording holds at most {MOST_STEPS} steps. Save or discard this one.")
        self._events.append(self._now(kind, value))

    def _now(self, kind: str, value: Any) -> _Event:
        return _Event(round(self._device.now_ns / MS), self._device.serial.end, kind, value)

    def expect_state(self, part: str, name: str) -> None:
        state = self._device.read_state(part)
        if name not in state:
            raise InputError(f"{part} has no state '{name}'.")
        self.add("expect-part", {"part-id": part, name: json.loads(json.dumps(state[name]))})

    def expect_pin(self, end: str) -> None:
        """Its PWM if it pulses quickly, and else its level."""
        part, _, pin = end.rpartition(":")
        pulses, level = self._device.read_pulses(pin, part), self._device.read_pin(pin, part)
        if pulses and pulses.period_ns < 50 * MS:
            measured = {"frequency": float(f"{pulses.frequency_hz:.4g}"), "duty": round(pulses.duty, 3)}
            self.add("expect-pwm", {"part-id": part, "pin": pin, **measured})
        elif level is None:
            raise InputError(f"{end} floats, so it has no level to expect.")
        else:
            self.add("expect-pin", {"part-id": part, "pin": pin, "value": level})

    def expect_serial(self, text: str) -> None:
        """The latest place where the text was printed."""
        start, printed = self._device.serial.read_from(0)
        place = printed.rfind(text.encode()) if text.strip() else -1
        if place < 0:
            raise InputError("The board has not printed that. Select text within one line of the monitor.")
        # Text counts from the first stimulus since the last match. If it also came before the last
        # stimulus, that could pass for the one that is meant, so it is awaited there too.
        stimuli = [
            each for each in self._events if each.kind in _STIMULI and each.serial_end <= start + place
        ]
        last = stimuli[-1].serial_end if stimuli else 0
        resets = (each.serial_end for each in stimuli if each.kind == "reset")
        consumed = max((end for end in (*self._texts, *resets) if end <= start + place), default=0)
        first = next((each.serial_end for each in stimuli if each.serial_end >= consumed), last)
        earlier = printed.rfind(text.encode(), max(0, first - start), max(0, last - start))
        for found in {earlier, place} - {-1}:
            self._texts[start + found + len(text.encode())] = text

    def steps(self) -> list[str]:
        """Each as a line of YAML. A text is awaited before the first event that came after it."""
        steps: list[tuple[str, Any]] = []
        texts, at_ms = sorted(self._texts.items()), 0
        for event in self._events:
            if event.at_ms > at_ms:
                steps.append(("delay", f"{event.at_ms - at_ms}ms"))
                at_ms = event.at_ms
            while texts and texts[0][0] <= event.serial_end:
                steps.append(("wait-serial", texts.pop(0)[1]))
            steps.append((event.kind, event.value))
        steps += [("wait-serial", text) for _, text in texts]
        return [f"{kind}: {_flow(value)}" for kind, value in steps]

    def as_yaml(self, name: str) -> str:
        limit_ms = self._now("", None).at_ms + _SPARE_MS
        timeout = [f"timeout: {limit_ms // 1000}s"] if limit_ms * MS > DEFAULT_TIMEOUT_NS else []
        if not (steps := self.steps()):
            raise InputError("Nothing is recorded yet. Use the circuit, and mark what should hold.")
        lines = [f"name: {_flow(name)}", "version: 1", *timeout, "steps:", *(f"  - {each}" for each in steps)]
        return "\n".join(lines) + "\n"


def _flow(value: Any) -> str:
    """YAML on one line."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_flow(each)}" for key, each in value.items()) + "}"
    style = '"' if isinstance(value, str) and not value.isprintable() else None
    text = yaml.safe_dump(
        [value], default_flow_style=True, default_style=style, allow_unicode=True, width=2**30
    )
    return text.strip()[1:-1]


def save_recording(prepared: Prepared, name: str, text: str, job: Job) -> Path:
    """Writes NAME.test.yaml in the project, if the scenario passes and there is no such file."""
    if not _FILE_NAME.fullmatch(name):
        raise InputError("Name the scenario with letters, digits, spaces, dots and dashes, up to 80.")
    file = require_inside(prepared.folder / f"{name}.test.yaml", job)
    if reason := why_not_passed(prepared, parse_scenario(text, str(file)), job):
        raise InputError(f"The recording does not pass when it is played, so it was not saved.\n{reason}")
    try:
        with file.open("xb") as output:
            output.write(text.encode())
    except FileExistsError:
        raise InputError(f"{file.name} exists already, and was kept. Choose another name.") from None
    except OSError as error:
        raise write_error(file, error) from None
    return file
