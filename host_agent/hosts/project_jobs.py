"""Runs jobs that may read only the workspace, the library folders and one project."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from anyio import to_thread

from host_agent.core.tools import Progress
from host_agent.hosts.files.workspace import OUTSIDE, Guard, Workspace, require_access
from host_agent.hosts.jobs import ResultT, run_job
from host_agent.hosts.results import Access
from simulator.support.job import Job

SKETCH_SUFFIXES = (".ino", ".pde")
WALL_LIMIT_NS = 120 * 10**9
"""For one simulated run or step, without its build."""


@dataclass(frozen=True)
class ProjectJobs:
    """What all of a host's work on projects shares. `board` is for calls that name none."""

    workspace: Workspace
    board: str | None
    libraries: tuple[Path, ...]

    async def run(
        self, project: str, work: Callable[[Path, Job], ResultT], progress: Progress, access: Access = "read"
    ) -> ResultT:
        """Call `work` with the project's real path, in a thread, once the project is approved."""
        real, reasons = await self.workspace.resolve(project, access)
        # An .ino file is built with the files beside it.
        is_tab = real.suffix.lower() in SKETCH_SUFFIXES and not await to_thread.run_sync(real.is_dir)
        scope = real.parent if is_tab else real
        await require_access(access, scope, reasons)
        folders = (self.workspace.root, *self.libraries, *([scope] if reasons else []))
        guard = await to_thread.run_sync(Guard, self.workspace.root, access)
        bounds = Job(folders=folders, is_guarded=lambda path: bool(guard.reasons(path) - reasons - {OUTSIDE}))
        return await run_job(lambda job: work(real, job), bounds, progress)
