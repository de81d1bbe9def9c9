"""`WorkspaceHost`: the files, shell, web and compiler that every host on this machine shares."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from anyio import to_thread

from host_agent.core.errors import ToolError
from host_agent.core.tools import Progress
from host_agent.hosts.files.disk import list_folder, read_file, reported
from host_agent.hosts.files.journal import Journal, plan_deletion
from host_agent.hosts.files.workspace import OUTSIDE, Guard, Workspace, require_access
from host_agent.hosts.host import WALL_LIMIT_NS
from host_agent.hosts.jobs import run_job
from host_agent.hosts.results import Access, Change, CommandResult, Entry, Found, Page, Search
from host_agent.hosts.shell.runner import Shell, shell_name
from simulator.support.job import Job

if TYPE_CHECKING:
    from device_tools.blocks.packages import Packages
    from device_tools.build.result import BuildResult
    from device_tools.libs.result import InstallResult
    from device_tools.reports.outcome import Outcome
    from device_tools.scenarios.scenario import Scenario

ResultT = TypeVar("ResultT")
SKETCH_SUFFIXES = (".ino", ".pde")


async def no_progress(message: str) -> None:
    """For a job that reports nothing."""


class WorkspaceHost:
    """A `Host` but for its devices.

    `board` is for calls that name none. `libraries` are more folders of Arduino libraries, and
    `library_index` is the address of a mirror of Arduino's index.
    """

    def __init__(
        self,
        workspace: Path | str = ".",
        *,
        board: str | None = None,
        libraries: Sequence[Path | str] = (),
        library_index: str | None = None,
    ) -> None:
        self._workspace = Workspace(Path(workspace))
        self._journal = Journal(self._workspace)
        self._shell = Shell(self._workspace.root)
        self._last_page: tuple[str, Page] | None = None
        self._board = board
        self._library_index = library_index
        self._libraries = tuple(Path(folder).absolute() for folder in libraries)

    @property
    def prompt(self) -> str:
        return (
            f"The workspace is {self._workspace.root}. Paths are relative to it. "
            f"The shell is {shell_name()}. Commands, the web and outside paths need approval."
        )

    def begin_turn(self) -> None:
        self._journal.begin_turn()

    async def keep_undo_in(self, file: Path) -> None:
        await to_thread.run_sync(self._journal.keep_in, file)

    async def undo(self) -> str:
        return await to_thread.run_sync(self._journal.undo)

    async def aclose(self) -> None:
        await self._shell.aclose()

    async def locate(self, path: str, access: Access = "read") -> str:
        return self._workspace.name(await self._workspace.admit(path, access))

    async def read_bytes(self, path: str, access: Access = "read") -> bytes | None:
        real = await self._workspace.admit(path, access)
        with reported("read", path):
            return await to_thread.run_sync(read_file, real, path)

    async def write_bytes(self, path: str, content: bytes) -> None:
        real = await self._workspace.admit(path, "write")
        with reported("write", path):
            await to_thread.run_sync(self._journal.write, real, path, content)

    async def list_folder(self, path: str) -> list[Entry]:
        real = await self._workspace.admit(path, "read")
        with reported("list", path):
            return await to_thread.run_sync(list_folder, real)

    async def make_folder(self, path: str) -> bool:
        real = await self._workspace.admit(path, "write")
        with reported("create", path):
            return await to_thread.run_sync(self._journal.make_folder, real)

    async def delete(self, path: str, *, recursive: bool = False) -> list[Change]:
        real = await self._workspace.admit(path, "write", follow_last=False)
        if self._workspace.root.is_relative_to(real):
            raise ToolError(f"{path} is, or holds, the workspace itself, which cannot be deleted.")

        def plan() -> dict[Path, set[str]]:
            guard = Guard(self._workspace.root, "write")
            return {each: guard.reasons(each) for each in plan_deletion(real, path, recursive)}

        with reported("delete", path):
            doomed = await to_thread.run_sync(plan)
            for each, reasons in doomed.items():
                await require_access("write", each, reasons - doomed.get(each.parent, reasons))
            return await to_thread.run_sync(self._journal.delete, list(doomed))

    async def changes(self) -> list[Change]:
        with reported("check", "the changed files"):
            return await to_thread.run_sync(self._journal.changes)

    async def search(self, search: Search) -> Found:
        start = await self._workspace.admit(search.path, "read")

        def work(job: Job) -> Found:
            from host_agent.hosts.files.search import Searcher

            with reported("search", search.path):
                return Searcher(self._workspace, start, search, job).run()

        return await run_job(work, Job(folders=()), no_progress)

    async def run_command(self, command: str, *, timeout_s: float, progress: Progress) -> CommandResult:
        return await self._shell.run(command, timeout_s, progress)

    async def fetch(self, url: str, *, may_reuse: bool = False) -> Page:
        from host_agent.hosts.web.download import fetch

        if not (may_reuse and self._last_page and url in (self._last_page[0], self._last_page[1].url)):
            self._last_page = url, await fetch(url)
        return self._last_page[1]

    async def find_sketch(self, path: str) -> str:
        real = await self._workspace.admit(path, "read")
        with reported("check", path):
            sketch = await to_thread.run_sync(_sketch_holding, real, path, self._workspace.root)
        return self._workspace.name(sketch)

    async def build(self, project: str, *, board: str | None, progress: Progress) -> "BuildResult":
        def work(path: Path, job: Job) -> "BuildResult":
            from device_tools.build.pipeline import build

            return build(path, board=board or self._board, libraries=self._libraries, job=job)

        return await self._on_project(project, work, progress)

    async def install_libraries(
        self, project: str, names: Sequence[str], *, progress: Progress
    ) -> "InstallResult":
        def work(path: Path, job: Job) -> "InstallResult":
            from device_tools.libs.install import install

            return install(
                path,
                names,
                libraries=self._libraries,
                board=self._board,
                job=job,
                index_url=self._library_index,
            )

        return await self._on_project(project, work, progress, "write")

    async def on_blocks(
        self, project: str, work: "Callable[[Packages], ResultT]", *, progress: Progress
    ) -> ResultT:
        def with_packages(path: Path, job: Job) -> ResultT:
            from device_tools.blocks.packages import Packages
            from device_tools.project import load_project

            return work(Packages(load_project(path, job).folder, self._libraries, job))

        return await self._on_project(project, with_packages, progress)

    async def load_scenario(self, path: str, text: str | None = None) -> "Scenario":
        real = await self._workspace.admit(path, "read")

        def work(job: Job) -> "Scenario":
            from device_tools.scenarios.reader import parse_scenario, read_scenario

            if text is not None:
                return parse_scenario(text, str(real))
            if not real.is_file():
                raise ToolError(f"There is no scenario file {path}. Its path starts from the workspace.")
            return read_scenario(real)

        return await run_job(work, Job(folders=()), no_progress)

    async def run_suite(self, path: str, *, board: str | None, progress: Progress) -> "list[Outcome]":
        def work(real: Path, job: Job) -> "list[Outcome]":
            from device_tools.testing.case import RunOptions
            from device_tools.testing.runner import run_suite

            return run_suite(
                [real],
                RunOptions(wall_limit_ns=WALL_LIMIT_NS),
                board=board or self._board,
                libraries=self._libraries,
                on_outcome=lambda each, done, of: job.progress(f"[{done}/{of}] {each.status}: {each.name}"),
                job=job,
            )

        return await self._on_project(path, work, progress)

    async def _on_project(
        self, project: str, work: Callable[[Path, Job], ResultT], progress: Progress, access: Access = "read"
    ) -> ResultT:
        """Runs a job that may use the workspace, the libraries and this project."""
        real, reasons = await self._workspace.resolve(project, access)
        # An .ino file is built with the files beside it.
        is_tab = real.suffix.lower() in SKETCH_SUFFIXES and not await to_thread.run_sync(real.is_dir)
        scope = real.parent if is_tab else real
        await require_access(access, scope, reasons)
        folders = (self._workspace.root, *self._libraries, *([scope] if reasons else []))
        guard = await to_thread.run_sync(Guard, self._workspace.root, access)
        bounds = Job(folders=folders, is_guarded=lambda path: bool(guard.reasons(path) - reasons - {OUTSIDE}))
        return await run_job(lambda job: work(real, job), bounds, progress)


def _sketch_holding(real: Path, path: str, root: Path) -> Path:
    if not real.exists():
        raise ToolError(f"{path} does not exist.")

    def holds(folder: Path, *endings: str) -> bool:
        return any(entry.name.lower().endswith(endings) for entry in list_folder(folder))

    # What is in src/ is built with the flags and libraries of the project above it.
    is_sketch = real.is_dir() or real.suffix.lower() in SKETCH_SUFFIXES
    for folder in [real] if real.is_dir() else [real.parent] if is_sketch else real.parents:
        is_inner = folder != root and folder.is_relative_to(root)
        if is_inner and folder.name == "src" and holds(folder.parent, "platformio.ini"):
            return folder.parent
    if is_sketch:
        return real
    for folder in real.parents:
        if (folder / "main.py").is_file() and real.suffix.lower() == ".py":
            return folder
        if holds(folder, *SKETCH_SUFFIXES, "platformio.ini", "wokwi.toml", "diagram.json"):
            return folder
        if folder == root:
            break
    raise ToolError(f"{path} is in no sketch: no folder above it has an .ino file or a platformio.ini.")
