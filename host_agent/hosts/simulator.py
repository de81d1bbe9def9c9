"""`SimulatorHost`: a workspace folder, the real compiler, and simulated boards."""

import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import AsyncExitStack
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import anyio

from host_agent.core.errors import ToolError
from host_agent.core.tools import Progress
from host_agent.hosts.base import ResultT, no_progress
from host_agent.hosts.board_paths import BoardPathsHost
from host_agent.hosts.files.workspace import require_access
from host_agent.hosts.host import WALL_LIMIT_NS
from host_agent.hosts.jobs import run_job
from host_agent.hosts.ports.forwarding import Doorways
from host_agent.hosts.ports.served import SERVED_BOARDS, SIMULATED_PORT, simulated_port
from host_agent.hosts.results import CommandResult, ReplUse
from simulator.boards.catalog import BOARDS, DEFAULT_BOARD
from simulator.errors import InputError
from simulator.support.job import Job

if TYPE_CHECKING:
    from device_tools.flash.result import FlashResult
    from device_tools.reports.live import LiveReporter
    from device_tools.scenarios.scenario import Scenario
    from device_tools.simulate.run import SimulationResult
    from host_agent.hosts.ports.board_disk import BoardDisk
    from host_agent.hosts.ports.open_ports import Desk
    from host_agent.hosts.ports.session import Station


class SimulatorHost(BoardPathsHost):
    _attached = (
        "No real board is attached. In the shell, a simulated Uno's port is $AILY_LEX_PORT_UNO, "
        "or $AILY_LEX_NET_UNO for avrdude, and so on."
    )

    def __init__(
        self,
        workspace: Path | str = ".",
        *,
        board: str | None = None,
        libraries: Sequence[Path | str] = (),
        library_index: str | None = None,
    ) -> None:
        super().__init__(workspace, board=board, libraries=libraries, library_index=library_index)
        self._session: LiveReporter | None = None
        self._session_lock = threading.Lock()
        self._last_port: str | None = None
        self._board_port: str | None = None
        """Where `board:` paths lead."""
        self._doorways = AsyncExitStack()

    @property
    def prompt(self) -> str:
        boards = ", ".join(board.name for board in BOARDS)
        default = self._board or f"the project's own, or else {DEFAULT_BOARD.name}"
        return (
            f"{super().prompt}\n"
            f"{self._attached} These boards are simulated: {boards}. The default is {default}."
        )

    async def simulate(
        self,
        target: str,
        *,
        board: str | None,
        duration_ns: int,
        serial_input: bytes,
        volts: Mapping[str, float],
        progress: Progress,
        scenario: "Scenario | None" = None,
    ) -> "SimulationResult":
        def work(path: Path, job: Job) -> "SimulationResult":
            from device_tools.simulate.run import simulate
            from device_tools.simulate.supervisor import Watch

            return simulate(
                path,
                duration_ns=duration_ns,
                board=board or self._board,
                libraries=self._libraries,
                serial_input=serial_input,
                volts=volts,
                scenario=scenario,
                watch=Watch(wall_limit_ns=WALL_LIMIT_NS),
                job=job,
            )

        for file in scenario.files_written if scenario else ():
            real, reasons = await self._workspace.resolve(str(file), "write")
            reasons.add("a scenario saves a picture there, which undo does not cover")
            await require_access("write", real, reasons)
        return await self._on_project(target, work, progress)

    async def start_session(self, target: str, *, board: str | None, progress: Progress) -> None:
        def work(path: Path, job: Job) -> None:
            from device_tools.reports.live import LiveReporter
            from device_tools.simulate.live import LiveSimulation

            live = LiveSimulation(path, board=board or self._board, libraries=self._libraries, job=job)
            self._replace_session(LiveReporter(live))

        await self._on_project(target, work, progress)

    async def in_session(self, work: "Callable[[LiveReporter, Job], ResultT]") -> ResultT:
        def alone(job: Job) -> ResultT:
            with self._session_lock:
                if self._session is None:
                    raise ToolError("No live simulation is open. Start one with sim_start.")
                return work(self._session, job)

        return await run_job(alone, Job(folders=()), no_progress)

    async def stop_session(self) -> None:
        with anyio.CancelScope(shield=True):
            await anyio.to_thread.run_sync(self._replace_session, None)

    def _replace_session(self, session: "LiveReporter | None") -> None:
        with self._session_lock:
            before, self._session = self._session, session
            if before:
                before.live.close()

    @cached_property
    def _desk(self) -> "Desk":
        from host_agent.hosts.ports.open_ports import Desk

        return Desk()

    async def list_ports(self) -> list[str]:
        return [
            f"{SIMULATED_PORT}{board.name}  simulated {board.title}"
            + (", for MicroPython" if "micropython" in board.engines else "")
            + (", which stores a chip's binary but does not run it" if board.upload.esp else "")
            for board in SERVED_BOARDS
        ]

    async def flash(
        self,
        target: str,
        *,
        port: str | None,
        board: str | None,
        progress: Progress,
        accept_unverified: bool = False,
    ) -> "FlashResult":
        def find_board(path: Path, job: Job) -> str:
            from host_agent.hosts.ports.flashing import board_of_project

            return board_of_project(path, self._libraries, job)

        def work(path: Path, job: Job) -> "FlashResult":
            from host_agent.hosts.ports.flashing import flash_at

            return flash_at(
                desk, path, name, board, self._libraries, job, accept_unverified=accept_unverified
            )

        board, desk = board or self._board, self._desk
        if not port and self._is_simulated(port):
            port = SIMULATED_PORT + (board or await self._on_project(target, find_board, progress))
        name = self._board_port = await self._admit_port(port, board, "it replaces the board's program")
        return await self._on_project(target, work, progress)

    async def on_port(
        self,
        port: str | None,
        work: "Callable[[Station, Job], ResultT]",
        *,
        progress: Progress,
        board: str | None = None,
        baud: int | None = None,
        reason: str = "",
        repl: ReplUse = "unused",
    ) -> ResultT:
        def alone(job: Job) -> ResultT:
            if repl != "unused":
                desk.offer_micropython(name, is_needed=repl == "needed")
            with desk.use(name, board or self._board, baud) as station:
                return work(station, job)

        desk = self._desk
        name = await self._admit_port(port, board, reason or "opening the port restarts most boards")
        self._board_port = name
        # Unbounded, since the only project that it may build is the probe's own.
        return await run_job(alone, Job(), progress)

    async def _on_board(self, work: "Callable[[BoardDisk], ResultT]") -> ResultT:
        from host_agent.hosts.ports.board_disk import BoardDisk

        def alone(job: Job) -> ResultT:
            desk.offer_micropython(name, is_needed=True)
            with desk.use(name, self._board, None) as station, station.files(job) as files:
                return work(BoardDisk(files, self._journal, desk, name))

        desk, reason = self._desk, "using the board's files restarts its program"
        name = self._board_port = await self._admit_port(self._board_port, None, reason)
        return await run_job(alone, Job(folders=()), no_progress)

    def _is_simulated(self, port: str | None) -> bool:
        return True

    async def _admit_port(self, port: str | None, board: str | None, reason: str) -> str:
        if port and not port.startswith(SIMULATED_PORT):
            raise ToolError(
                f"{port} is no simulated port. list_ports names them. Real ones need --host local."
            )
        try:
            self._last_port = simulated_port(
                port or board or self._last_port or self._board or DEFAULT_BOARD.name
            )
        except InputError as error:
            raise ToolError(str(error)) from None
        return self._last_port

    async def run_command(self, command: str, *, timeout_s: float, progress: Progress) -> CommandResult:
        desk = self._desk

        async def reach(board: str) -> str:
            self._last_port = self._board_port = port = SIMULATED_PORT + board
            return await run_job(lambda job: desk.lend(port), Job(folders=()), no_progress)

        doorways = Doorways(reach)
        async with AsyncExitStack() as stack:
            stack.enter_context(desk.served.awake())
            stack.push_async_callback(doorways.aclose)
            variables = await doorways.open(board.name for board in SERVED_BOARDS)
            result = await self._shell.run(command, timeout_s, progress, variables)
            if result.left_running:
                self._doorways.push_async_exit(stack.pop_all())
            return result

    async def aclose(self) -> None:
        await self.stop_session()
        await super().aclose()
        with anyio.CancelScope(shield=True):
            await self._doorways.aclose()
            if "_desk" in vars(self):
                await anyio.to_thread.run_sync(self._desk.close)
