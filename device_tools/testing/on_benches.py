"""Runs scenarios on real boards, each on whichever bench is free."""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from device_tools.errors import PortError
from device_tools.hardware.device import BenchDevice
from device_tools.hardware.program import Program
from device_tools.hardware.session import BenchSession
from device_tools.hardware.settings import Bench
from device_tools.reports.outcome import Outcome
from device_tools.scenarios.context import StepContext
from device_tools.scenarios.report import describe
from device_tools.scenarios.runner import run_scenario
from device_tools.scenarios.scenario import Action, Scenario, Step
from device_tools.scenarios.verdict import Checks, judge, nothing_checked
from device_tools.simulate.supervisor import Supervisor, Watch
from device_tools.testing.case import RunOptions, outcome_of_error, reported_serial
from simulator.errors import AilyLexError, Cancelled, FirmwareCrash, InputError
from simulator.support.job import Job

BenchCase = tuple[Scenario, Program]


class _Start(Action):
    """An added first step that flashes and starts the board, once all the other steps are verified."""

    is_check = False

    def __init__(self, device: BenchDevice, wall_limit_ns: int | None) -> None:
        self._device, self._watch = device, Watch(wall_limit_ns=wall_limit_ns)
        self.supervisor: Supervisor | None = None

    def run(self, context: StepContext) -> None:
        self._device.start()
        self.supervisor = Supervisor(self._device, self._watch)


def run_on_benches(
    cases: Sequence[BenchCase],
    benches: Sequence[Bench],
    options: RunOptions,
    note: Callable[[Outcome], None],
    job: Job,
) -> None:
    """A bench whose port fails leaves the rest to the others, if there are any. Raises Cancelled."""
    waiting, working, guard = deque(cases), list(benches), threading.Lock()

    def take(bench: Bench, last: Outcome | None) -> BenchCase | None:
        with guard:
            if last:
                note(last)
            if not waiting or (last and isinstance(last.error, PortError) and working[1:]):
                working.remove(bench)
                return None
            return waiting.popleft()

    def work(bench: Bench) -> None:
        outcome = None
        with closing(BenchSession(bench, job)) as session:
            while case := take(bench, outcome):
                job.raise_if_cancelled()
                outcome = _run_case(case, session, options, job)

    with ThreadPoolExecutor(len(benches)) as pool:
        list(pool.map(work, benches))


def _run_case(case: BenchCase, session: BenchSession, options: RunOptions, job: Job) -> Outcome:
    (scenario, program), began_s = case, time.monotonic()
    file, device, start = Path(scenario.file), None, None
    try:
        # Known now, which spares the board its flashing.
        if not any(step.action.is_check for step in scenario.steps):
            return outcome_of_error(file, scenario.name, nothing_checked(scenario.file, Checks()))
        device = session.device_for(program)
        start = _Start(device, options.wall_limit_ns)
        outcome = _play(scenario, device, start, options, job)
        device.release()
    except Cancelled:
        raise
    except AilyLexError as error:
        # Ctrl-C reaches the upload tool too.
        job.raise_if_cancelled()
        outcome = outcome_of_error(file, scenario.name, error)
        session.close()
    return replace(
        outcome,
        board=f"{program.board.title if program.board else program.board_name} on {session.bench.port}",
        port=session.bench.port,
        wall_s=time.monotonic() - began_s,
        serial=reported_serial(device.serial) if device and start and start.supervisor else "",
        firmware=program.firmware_title,
        findings=device.findings if device else program.omissions,
    )


def _play(scenario: Scenario, device: BenchDevice, start: _Start, options: RunOptions, job: Job) -> Outcome:
    device.now_ns = 0
    played = run_scenario(
        replace(scenario, steps=(Step(0, 0, "start", "", start), *scenario.steps)),
        device,
        timeout_ns=options.timeout_ns,
        wait=lambda duration_ns, until: (start.supervisor or device).wait(duration_ns, until),
        job=job,
    )
    result = replace(played, scenario=scenario, ended_ns=played.ended_ns[1:])
    message = describe(result)
    try:
        device.finish()
    except FirmwareCrash as crash:
        verdict = judge(scenario.file, result.checks, has_failed_step=bool(result.failure), fault=crash)
        result = replace(result, verdict=verdict)
        message = describe(result)
    except InputError as loose_wire:
        if result.ok:
            raise
        message += f"\n{loose_wire}"
    return Outcome(
        Path(scenario.file),
        scenario.name,
        result.verdict.status,
        message,
        error=result.verdict.error,
        out_of_wall_time=bool(start.supervisor and start.supervisor.out_of_wall_time),
        result=result,
        ran_ns=result.ended_ns[-1],
    )
