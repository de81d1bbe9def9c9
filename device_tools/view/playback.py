"""Plays a scenario at the view's pace, and leaves the circuit as its last or its failing step found it."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from typing import Any

from device_tools.scenarios.context import StepContext
from device_tools.scenarios.runner import DEFAULT_TIMEOUT_NS, run_scenario
from device_tools.scenarios.scenario import Action, Failure, Scenario, Step
from device_tools.simulate.prepare import Prepared
from device_tools.simulate.run import run_device
from device_tools.view.pacer import Interrupted, Pacer
from device_tools.view.shared import SharedSimulation
from simulator.errors import AilyLexError
from simulator.position import describe_position
from simulator.support.job import Job


def why_not_passed(prepared: Prepared, scenario: Scenario, job: Job) -> str | None:
    """Runs the scenario on a new board at full speed, as `test` would. None if the verdict is a pass."""
    with closing(prepared.start(job=job)) as device:
        limit_ns = scenario.timeout_ns or DEFAULT_TIMEOUT_NS
        result = run_device(prepared, device, duration_ns=limit_ns, scenario=scenario)
    if result.ok:
        return None
    failure = result.scenario and result.scenario.failure
    return _describe(scenario, failure) if failure else "\n".join(result.verdict.reasons)


def _describe(scenario: Scenario, failure: Failure) -> str:
    step = scenario.steps[failure.step.number - 1]
    lines = [f"Step {step.number}, line {step.line}", f"Expected: {step.action.expected}"]
    return "\n".join([*lines, f"Seen: {failure.seen}", *describe_position(failure.position)])


class _Announced(Action):
    """A step's action, which says when it begins."""

    def __init__(self, step: Step, announce: Callable[[int], None]) -> None:
        self._step, self._announce = step, announce
        self.is_check, self.awaits_firmware = step.action.is_check, step.action.awaits_firmware

    def verify(self, context: StepContext) -> None:
        self._step.action.verify(context)

    def run(self, context: StepContext) -> None:
        self._announce(self._step.number)
        self._step.action.run(context)


class Playback:
    """One playing of a scenario, on a simulation that has just started."""

    def __init__(self, scenario: Scenario, shared: SharedSimulation, job: Job) -> None:
        self.run = shared.run
        self.status = "playing"
        """Then `passed`, `failed` or `stopped`."""
        self._scenario, self._shared, self._job = scenario, shared, job
        self._step, self._reason = 0, ""

    def as_json(self) -> dict[str, Any]:
        return {
            "name": self._scenario.name,
            "steps": [step.title for step in self._scenario.steps],
            "step": self._step,
            "status": self.status,
            "reason": self._reason,
        }

    def play(self, pacer: Pacer) -> None:
        """For the pacer's thread."""
        try:
            reason = self._play(pacer)
        except Interrupted:
            self.status = "stopped"
            raise
        except AilyLexError as error:
            reason = str(error)
        self.status, self._reason = ("passed", "") if reason is None else ("failed", reason)
        if self._shared.run == self.run:
            self._shared.is_running = False

    def _play(self, pacer: Pacer) -> str | None:
        shared, live = self._shared, self._shared.live
        if live is None or shared.run != self.run:
            raise Interrupted
        steps = (replace(step, action=_Announced(step, self._announce)) for step in self._scenario.steps)
        announced = replace(self._scenario, steps=tuple(steps))
        played = run_scenario(announced, live.device, wait=pacer.wait, job=self._job, is_rerun=True)
        if played.failure:
            live.fault = played.failure.fault
            return _describe(self._scenario, played.failure)
        # Steps that hold are not yet a pass: a floating input, say, may have decided them.
        self._step += 1
        shared.lock.release()
        try:
            return why_not_passed(live.prepared, self._scenario, self._job)
        finally:
            shared.lock.acquire()

    def _announce(self, number: int) -> None:
        self._step = number
