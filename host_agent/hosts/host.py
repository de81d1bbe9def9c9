"""`Host`, which holds everything that a tool may touch, and its two kinds."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from host_agent.hosts.blocks import Blocks
from host_agent.hosts.board_paths import Files
from host_agent.hosts.checks import Checks
from host_agent.hosts.circuits import Circuits
from host_agent.hosts.files.journal import Journal
from host_agent.hosts.files.operations import Edits, WorkspaceFiles
from host_agent.hosts.files.workspace import Workspace
from host_agent.hosts.live import LiveSession
from host_agent.hosts.ports.access import PortAccess
from host_agent.hosts.ports.forwarding import ForwardingShell
from host_agent.hosts.ports.operations import Ports
from host_agent.hosts.ports.record import BoardRecord
from host_agent.hosts.ports.sources import LocalPorts, PortSource, SimulatedPorts
from host_agent.hosts.project_jobs import ProjectJobs
from host_agent.hosts.projects import Projects
from host_agent.hosts.results import Access
from host_agent.hosts.shell.runner import Shell, shell_name
from host_agent.hosts.web.pages import Web
from simulator.boards.catalog import BOARDS, DEFAULT_BOARD


class Host:
    """What tools work on. Each part asks for the approval that it needs, and fails with a `ToolError`.

    Paths are relative to the workspace, or absolute, or `board:/path` on the port that was used last.
    `board` is for calls that name none. `libraries` are more folders of Arduino libraries, and
    `library_index`, `mip_index` and `block_registry` are where libraries are installed from.
    """

    port_source: ClassVar[PortSource]
    """Set by `SimulatorHost` and `LocalHost`, which are the classes to use."""

    def __init__(
        self,
        workspace: Path | str = ".",
        *,
        board: str | None = None,
        libraries: Sequence[Path | str] = (),
        library_index: str | None = None,
        mip_index: str | None = None,
        block_registry: str | None = None,
    ) -> None:
        folder = Workspace(Path(workspace))
        boards = BoardRecord()
        journal, shell = Journal(folder, boards.wrote), Shell(folder.root)
        jobs = self._jobs = ProjectJobs(folder, board, tuple(Path(each).absolute() for each in libraries))
        access = self._port_access = PortAccess(self.port_source, board)
        self.checks = Checks(jobs, boards)
        self.files = Files(WorkspaceFiles(folder, journal, self.checks.before_change), access, journal)
        self.edits = Edits(journal)
        self.shell = ForwardingShell(shell, access) if self.port_source.is_simulated else shell
        self.web = Web()
        self.projects = Projects(jobs, library_index, mip_index=mip_index, block_registry=block_registry)
        self.blocks = Blocks(jobs)
        self.circuits = Circuits(jobs)
        self.live = LiveSession(jobs)
        self.ports = Ports(access, jobs, boards)

    @property
    def prompt(self) -> str:
        """What the model should know about this host. It opens the system prompt."""
        boards = ", ".join(board.name for board in BOARDS)
        default = self._jobs.board or f"the project's own, or else {DEFAULT_BOARD.name}"
        return (
            f"The workspace is {self._jobs.workspace.root}. Paths are relative to it. "
            f"The shell is {shell_name()}. Commands, the web and outside paths need approval.\n"
            f"{self.port_source.prompt} These boards are simulated: {boards}. The default is {default}."
        )

    async def read_bytes(self, path: str, access: Access = "read") -> bytes | None:
        """Short for `files.read_bytes`."""
        return await self.files.read_bytes(path, access)

    async def write_bytes(self, path: str, content: bytes) -> None:
        """Short for `files.write_bytes`."""
        await self.files.write_bytes(path, content)

    async def aclose(self) -> None:
        """End the live simulation and background commands, and close the ports."""
        await self.live.aclose()
        await self.shell.aclose()
        await self._port_access.aclose()


class SimulatorHost(Host):
    """A host whose serial ports all lead to simulated boards."""

    port_source = SimulatedPorts()


class LocalHost(Host):
    """A host that also has this machine's serial ports."""

    port_source = LocalPorts()
