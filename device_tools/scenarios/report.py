"""Puts a scenario's result into a few lines, for a person or a model."""

from device_tools.scenarios.scenario import ScenarioResult
from device_tools.serial.log import serial_text
from device_tools.support.durations import format_duration
from simulator.position import describe_position

SHOWN_SERIAL_LINES = 12
SHOWN_CHARS = 600


def describe(result: ScenarioResult) -> str:
    scenario, failure = result.scenario, result.failure
    count, time = len(scenario.steps), format_duration(result.ended_ns[-1])
    steps = f"{count} step{'s' * (count != 1)} in {time}"
    if result.ok:
        return f"Scenario '{scenario.name}' passed: {steps}."
    reasons = result.verdict.reasons
    if not failure:
        word = "failed" if result.verdict.status == "failed" else "proves nothing"
        return "\n".join([f"Scenario '{scenario.name}' {word}, after its {steps}.", *reasons])
    step = failure.step
    serial = serial_text(failure.serial).removesuffix("\n").split("\n")[-SHOWN_SERIAL_LINES:]
    return "\n".join(
        [
            f"Scenario '{scenario.name}' failed at step {step.number} of {count}, after {time}.",
            f"{scenario.file}:{step.line}: {_cut(step.title)}",
            f"  Expected: {_cut(step.action.expected)}",
            f"  Seen: {_cut(failure.seen)}",
            "  Serial before it:" + ("" if failure.serial else " nothing"),
            *(f"    | {line}" for line in serial if failure.serial),
            *describe_position(None if failure.fault else failure.position),
            *(reason for reason in reasons if reason != failure.seen),
        ]
    )


def _cut(text: str) -> str:
    return text if len(text) <= SHOWN_CHARS else text[:SHOWN_CHARS] + "..."
