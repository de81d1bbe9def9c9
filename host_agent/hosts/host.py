"""The Host seam: everything that a tool may touch."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeVar

from host_agent.core.tools import Progress
from host_agent.hosts.results import Access, Change, CommandResult, Entry, Found, Page, ReplUse, Search
from simulator.support.job import Job

if TYPE_CHECKING:
    from device_tools.blocks.packages import Packages
    from device_tools.build.result import BuildResult
    from device_tools.flash.result import FlashResult
    from device_tools.libs.result import InstallResult
    from device_tools.reports.live import LiveReporter
    from device_tools.reports.outcome import Outcome
    from device_tools.scenarios.scenario import Scenario
    from device_tools.simulate.run import SimulationResult
    from host_agent.hosts.ports.session import Station

ResultT = TypeVar("ResultT")
WALL_LIMIT_NS = 120 * 10**9
"""For one simulated run or step, without its build."""


class Host(Protocol):
    """Files and devices. Every failure is a `ToolError`.

    Paths are relative to the workspace, or absolute, or `board:/path` on the port that was used last.
    A method that needs approval asks for it itself, through `require`.
    """

    @property
    def prompt(self) -> str:
        """What the model should know about this host. It opens the system prompt."""

    def begin_turn(self) -> None:
        """The file changes from here on are the ones that `undo` takes back."""

    async def keep_undo_in(self, file: Path) -> None:
        """Take up the turn that this file holds, if any, and from now on keep the last turn there."""

    async def undo(self) -> str:
        """Restore what the file tools changed in the last turn that changed anything. Says what it did."""

    async def aclose(self) -> None:
        """End whatever still runs."""

    async def locate(self, path: str, access: Access = "read") -> str:
        """The one name of the file that `path` leads to, however it is spelt. The file need not exist."""

    async def read_bytes(self, path: str, access: Access = "read") -> bytes | None:
        """The file's content, or None if there is no such file. To change it next, ask for `write` access."""

    async def write_bytes(self, path: str, content: bytes) -> None:
        """Create or replace the file, whole or not at all, with any folders that it needs."""

    async def list_folder(self, path: str) -> list[Entry]:
        """In order of name, with no link followed."""

    async def make_folder(self, path: str) -> bool:
        """Create a folder with its parents. False if it was there."""

    async def delete(self, path: str, *, recursive: bool = False) -> list[Change]:
        """Delete a file, a folder, or a link itself. Refuses what `undo` could not put back."""

    async def changes(self) -> list[Change]:
        """The net effect of the writes and deletions that have not been undone."""

    async def search(self, search: Search) -> Found:
        """Passes over what .gitignore names, and what would need more approval than the path given."""

    async def run_command(self, command: str, *, timeout_s: float, progress: Progress) -> CommandResult:
        """A timeout or a cancel kills all that the command started."""

    async def fetch(self, url: str, *, may_reuse: bool = False) -> Page:
        """A page from a public address, with HTML turned into Markdown. Only the latest can be reused."""

    async def find_sketch(self, path: str) -> str:
        """What to build in order to compile `path`, named as `locate` would name it."""

    async def build(self, project: str, *, board: str | None, progress: Progress) -> "BuildResult":
        """Compile. Code that does not compile gives a result that is not `ok`."""

    async def install_libraries(
        self, project: str, names: Sequence[str], *, progress: Progress
    ) -> "InstallResult":
        """Get these libraries, or without names those that the project lacks."""

    async def on_blocks(
        self, project: str, work: "Callable[[Packages], ResultT]", *, progress: Progress
    ) -> ResultT:
        """Run `work` in a thread, with an aily project's packages to read."""

    async def load_scenario(self, path: str, text: str | None = None) -> "Scenario":
        """Read a scenario, or take `text` as if it were in that file."""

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
        """Run a project or a firmware file from reset. A file that the scenario saves needs approval."""

    async def run_suite(self, path: str, *, board: str | None, progress: Progress) -> "list[Outcome]":
        """Find and simulate the scenarios in a file or folder, as the `test` command does."""

    async def start_session(self, target: str, *, board: str | None, progress: Progress) -> None:
        """Open a live simulation, which replaces the one before only if it starts."""

    async def in_session(self, work: "Callable[[LiveReporter, Job], ResultT]") -> ResultT:
        """Run `work` in a thread, with the live simulation to itself."""

    async def stop_session(self) -> None:
        """End the live simulation, if there is one."""

    async def list_ports(self) -> list[str]:
        """A line for each, which starts with its name."""

    async def flash(
        self,
        target: str,
        *,
        port: str | None,
        board: str | None,
        progress: Progress,
        accept_unverified: bool = False,
    ) -> "FlashResult":
        """Build, upload and verify. The port stays open, and has the output from its start."""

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
        """Run `work` in a thread, with the port to itself. `reason` is for whoever approves a real port.

        If the work has a use for the `repl`, a blank simulated board is given MicroPython where it can be.
        """
