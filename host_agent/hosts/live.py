"""`LiveSession`: the part of a host that holds its one live simulation."""

import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import anyio

from host_agent.core.errors import ToolError
from host_agent.core.messages import Content, Text
from host_agent.core.tools import Progress
from host_agent.hosts.failures import failure_of
from host_agent.hosts.jobs import ResultT, run_job
from host_agent.hosts.pictures import show_displays
from host_agent.hosts.project_jobs import WALL_LIMIT_NS, ProjectJobs
from simulator.support.job import Job

if TYPE_CHECKING:
    from device_tools.build.result import BuildTarget
    from device_tools.reports.live import LiveReporter
    from device_tools.simulate.live import Goal


class LiveSession:
    """A simulation that is paused between calls. Each call returns a report of what happened."""

    def __init__(self, jobs: ProjectJobs) -> None:
        self._jobs = jobs
        self._session: LiveReporter | None = None
        self._lock = threading.Lock()

    async def start(
        self, target: str, *, board: str | None, progress: Progress, build_target: "BuildTarget | None" = None
    ) -> str:
        """Build and open a simulation, which replaces the one before only if it starts."""

        def work(path: Path, job: Job) -> None:
            from device_tools.reports.live import LiveReporter
            from device_tools.simulate.live import LiveSimulation

            live = LiveSimulation(
                path,
                board=board or self._jobs.board,
                libraries=self._jobs.libraries,
                build_target=build_target,
                job=job,
            )
            self._replace(LiveReporter(live))

        await self._jobs.run(target, work, progress)
        return await self._run(lambda session, job: session.started())

    async def step(self, most_ns: int, goal: "Goal | None") -> str:
        """Run for `most_ns`, or until the goal is met. A goal that is not met is an error."""

        def work(session: "LiveReporter", job: Job) -> str:
            outcome = session.live.step(most_ns, goal, wall_limit_ns=WALL_LIMIT_NS, job=job)
            report = _unless_faulty(session, session.stepped(outcome, goal))
            if outcome in ("not_met", "out_of_wall_time"):
                raise ToolError(f"{report}\nStep again to wait longer, or look with sim_inspect.", "failed")
            return report

        return await self._run(work)

    async def control(
        self,
        *,
        controls: Mapping[str, Mapping[str, float]],
        volts: Mapping[str, float | None],
        reset: bool,
        serial_input: bytes,
        network: Sequence[dict[str, Any]],
    ) -> str:
        """Set inputs. No time passes."""

        def work(session: "LiveReporter", job: Job) -> str:
            session.live.control(
                controls=controls, volts=volts, reset=reset, serial_input=serial_input, network=network
            )
            return _unless_faulty(session, session.controlled())

        return await self._run(work)

    async def inspect(self, part: str, *, pictures: bool) -> Content:
        """The state of one part or, without a name, of all pins and parts."""

        def work(session: "LiveReporter", job: Job) -> Content:
            report = Text(session.inspected(part))
            circuit = session.live.device.circuit
            parts = [circuit.part(part)] if part else circuit.parts.values()
            return (report, *show_displays(parts)) if pictures else (report,)

        return await self._run(work)

    async def stop(self) -> str:
        report = await self._run(lambda session, job: session.stopped())
        await self.aclose()
        return report

    async def aclose(self) -> None:
        with anyio.CancelScope(shield=True):
            await anyio.to_thread.run_sync(self._replace, None)

    async def _run(self, work: "Callable[[LiveReporter, Job], ResultT]") -> ResultT:
        def locked(job: Job) -> ResultT:
            with self._lock:
                if self._session is None:
                    raise ToolError("No live simulation is open. Start one with sim_start.")
                return work(self._session, job)

        return await run_job(locked)

    def _replace(self, session: "LiveReporter | None") -> None:
        with self._lock:
            before, self._session = self._session, session
            if before:
                before.live.close()


def _unless_faulty(session: "LiveReporter", report: str) -> str:
    if fault := session.live.fault:
        raise ToolError(f"{report}\nsim_inspect still works. To go on, use sim_start.", failure_of(fault))
    return report
