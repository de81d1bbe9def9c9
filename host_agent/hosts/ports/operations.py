"""`Ports`: the part of a host that flashes boards and talks to them."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from device_tools.errors import PortError
from host_agent.core.errors import ToolError
from host_agent.core.tools import Progress
from host_agent.hosts.jobs import ResultT, no_progress, run_job
from host_agent.hosts.ports.access import PortAccess, ReplUse
from host_agent.hosts.ports.record import BoardRecord
from host_agent.hosts.project_jobs import ProjectJobs
from host_agent.hosts.results import SerialChunk, SerialRead
from simulator.support.job import Job

if TYPE_CHECKING:
    from device_tools.flash.result import FlashResult
    from host_agent.hosts.ports.connection import Connection


class Ports:
    """Serial ports, simulated or real. One that was used stays open, so that no output is missed."""

    def __init__(self, access: PortAccess, jobs: ProjectJobs, record: BoardRecord) -> None:
        self._access, self._jobs, self._record = access, jobs, record

    async def describe(self) -> list[str]:
        """A line for each port, which starts with its name."""
        return await self._access.source.list_ports()

    async def flash(
        self,
        target: str,
        *,
        port: str | None,
        board: str | None,
        progress: Progress,
        accept_unverified: bool = False,
    ) -> "FlashResult":
        """Build, upload and verify. The port then has the program's output from its start."""

        def work(path: Path, job: Job) -> "FlashResult":
            from device_tools.project.firmware_files import fingerprints
            from host_agent.hosts.ports.flashing import board_of, flash_at, load_target

            loaded = load_target(path, board, self._jobs.libraries, job)
            name = admitted or access.select_simulated(board_of(loaded))
            folder = None if isinstance(loaded, Path) else loaded.folder
            sources = fingerprints([folder] if folder else [])
            self._record.forget(name)
            result = flash_at(access.pool, loaded, name, board, job, accept_unverified=accept_unverified)
            # An image that wokwi.toml names says nothing of the sources.
            is_from_sources = result.build or (not isinstance(loaded, Path) and loaded.micropython)
            if folder and result.verified and is_from_sources:
                self._record.flashed(name, folder, sources)
            return result

        access, board = self._access, board or self._jobs.board
        admitted = None
        if port or board or not access.source.is_simulated:
            admitted = await access.admit(port, board, "it replaces the board's program")
        return await self._jobs.run(target, work, progress)

    async def read(
        self, port: str | None, request: SerialRead, *, baud: int | None, progress: Progress
    ) -> str:
        """Report the output since the last read. It is an error if the awaited text does not come."""

        def work(connection: "Connection", job: Job) -> str:
            serial, is_missing = connection.port, False
            connection.is_finished = request.close
            if request.reset:
                connection.restart(job)
            try:
                if request.until:
                    wait = serial.wait_for_regex if request.regex else serial.wait_for_text
                    is_missing = (
                        wait(request.until, request.timeout_s, connection.monitor.cursor, job) is None
                    )
                    connection.await_line_end(job)
                else:
                    serial.wait(request.timeout_s, job=job)
            except PortError as error:
                raise ToolError(f"{error}\n{connection.news()}", "unavailable") from None
            output = serial.log.read(serial.boot_cursor)
            self._record.heard(connection.name, request, output, is_missing=is_missing)
            if is_missing:
                raise ToolError(
                    f"Did NOT see {request.until!r} in {request.timeout_s:g} s.\n{connection.news()}",
                    "failed",
                )
            return connection.news()

        return await self._run(port, work, progress, baud=baud)

    async def write(self, port: str | None, data: bytes, *, baud: int | None, progress: Progress) -> str:
        """Send `data` once the program has started, and say where it went."""

        def work(connection: "Connection", job: Job) -> str:
            connection.await_start(job)
            connection.port.write(data, job)
            return f"Sent {len(data)} bytes to {connection.name} at {connection.port.baud} baud."

        return await self._run(port, work, progress, baud=baud)

    async def execute(self, port: str | None, code: str, *, timeout_s: float, progress: Progress) -> str:
        """Run code at a MicroPython board's REPL, and report what it printed."""
        from device_tools.repl.execute import describe, execute

        def work(connection: "Connection", job: Job) -> str:
            self._record.forget_program(connection.name)
            with connection.hiding_repl():
                ran, was_running = execute(connection.port, code, timeout_s, job)
            text = "\n".join([describe(ran, timeout_s, was_running=was_running), *connection.more_notes()])
            self._record.ran(connection.name, text.encode(errors="replace") if ran.traceback else b"")
            if ran.traceback or ran.timed_out:
                raise ToolError(text, "failed")
            return text

        reason = "it stops the board's program and runs code there"
        return await self._run(port, work, progress, reason=reason, repl="needed")

    async def probe(
        self, port: str | None, command: str, *, board: str | None, install: bool, progress: Progress
    ) -> str:
        """Run one of the probe's commands. `install` lets the probe replace the board's program."""
        from device_tools.probe import NoProbe, run_command

        def work(connection: "Connection", job: Job) -> str:
            self._record.forget_program(connection.name)
            try:
                with connection.probing(board, job, may_install=install) as probe:
                    return run_command(probe, command)
            except NoProbe as error:
                advice = " install=true flashes it, which erases the board's program: ask the user first."
                problem = str(error).replace(connection.port.name, connection.name)
                raise ToolError(problem if install else problem + advice, "unavailable") from None

        reason = "it replaces the board's program with the probe" if install else "it drives pins"
        return await self._run(port, work, progress, board=board, reason=reason, repl="preferred")

    async def open(self, port: str | None, *, baud: int | None, reset: bool, progress: Progress) -> str:
        """Open the port if need be, and return its name."""

        def work(connection: "Connection", job: Job) -> str:
            if reset:
                connection.restart(job)
            return connection.name

        return await self._run(port, work, progress, baud=baud)

    async def stream(self, port: str, *, is_last: bool) -> SerialChunk:
        """The output since the last call, which `read` still gets too. Does not wait."""
        return await self._run(port, lambda connection, job: connection.next_chunk(is_last=is_last))

    async def close(self, port: str) -> None:
        """Free the port for other programs."""

        def work(connection: "Connection", job: Job) -> None:
            connection.is_finished = True

        await self._run(port, work)

    async def _run(
        self,
        port: str | None,
        work: "Callable[[Connection, Job], ResultT]",
        progress: Progress = no_progress,
        *,
        board: str | None = None,
        baud: int | None = None,
        reason: str = "opening the port restarts most boards",
        repl: ReplUse = "unused",
    ) -> ResultT:
        def connected(job: Job) -> ResultT:
            with self._access.connect(name, board, baud, repl) as connection:
                return work(connection, job)

        name = await self._access.admit(port, board, reason)
        # Unbounded, since the only project that it may build is the probe's own.
        return await run_job(connected, Job(), progress)
