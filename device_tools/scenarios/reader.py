"""Reads a scenario. Every mistake raises InputError with the file and the line."""

from pathlib import Path

from device_tools.scenarios.scenario import Scenario, Step
from device_tools.scenarios.steps import STEPS
from device_tools.scenarios.values import Value, check_size, parse_yaml, read_text
from simulator.errors import nearest

MOST_BYTES = 2**20


def read_scenario(path: str | Path) -> Scenario:
    """Reads the scenario in a YAML file."""
    return parse_scenario(read_text(path, "scenario", MOST_BYTES), str(path))


def parse_scenario(text: str, file: str = "scenario.yaml") -> Scenario:
    """Reads a scenario from YAML text. The paths that it names are relative to the folder of `file`."""
    check_size(len(text), MOST_BYTES, file, "scenario")
    root = parse_yaml(text, file, "a scenario")
    root.allow(("name", "version", "author", "description", "timeout", "steps"))
    name, version, timeout = map(root.get, ("name", "version", "timeout"))
    if version and version.number() != 1:
        raise version.error("only version 1 of the format is known.")
    steps = tuple(_step(number, each) for number, each in enumerate(root.need("steps").entries(), start=1))
    return Scenario(
        name.text() if name else Path(file).stem, file, steps, timeout.duration_ns() if timeout else None
    )


def _step(number: int, value: Value) -> Step:
    if not isinstance(value.content, dict):
        raise value.error("a step is a command and its value, as in '- delay: 500ms' or '- reset: {}'.")
    kinds = [key for key in value.content if key != "name"]
    for kind in kinds:
        if kind not in STEPS:
            hint = f"Indent it under {kinds[0]} if it belongs there." if kinds[0] in STEPS else ""
            raise value.content[kind].error(f"there is no step '{kind[:60]}'. {hint or nearest(kind, STEPS)}")
    if len(kinds) != 1:
        raise value.error(f"a step has one command, and this has {' and '.join(kinds) or 'none'}.")
    name = value.get("name")
    action = STEPS[kinds[0]](value.content[kinds[0]])
    return Step(number, value.line, kinds[0], name.text() if name else "", action)
