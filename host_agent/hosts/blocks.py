"""`Blocks`: the part of a host that works with an aily project's blocks. It writes no file."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from host_agent.core.tools import Progress
from host_agent.hosts.jobs import ResultT
from host_agent.hosts.project_jobs import ProjectJobs
from host_agent.hosts.results import BlocksProject
from simulator.support.job import Job

if TYPE_CHECKING:
    from device_tools.blocks.editing import Written
    from device_tools.blocks.generate import Generated
    from device_tools.blocks.listing import Listing
    from device_tools.blocks.packages import Packages


class Blocks:
    """Converts between blocks, ABS and code, with the block libraries that the project has installed."""

    def __init__(self, jobs: ProjectJobs) -> None:
        self._jobs = jobs

    async def find(self, project: str, *, progress: Progress) -> BlocksProject:
        """Locate the project's project.abi, for `read` and `edit`."""

        def work(packages: "Packages") -> BlocksProject:
            from device_tools.blocks.editing import workspace_file
            from device_tools.blocks.ide import ide_with

            folder = packages.project
            return BlocksProject(project, folder, str(workspace_file(packages)), ide_with(folder))

        return await self._run(project, work, progress)

    async def read(
        self, project: BlocksProject, content: bytes, page: str | None, *, progress: Progress
    ) -> "Listing":
        """The ABS of one page of `content`, which is that of a project.abi."""
        from device_tools.blocks.editing import read_blocks

        return await self._run(project, lambda packages: read_blocks(packages, content, page), progress)

    async def edit(
        self,
        project: BlocksProject,
        content: bytes,
        text: str,
        *,
        old: str | None,
        lines: range | None,
        page: str | None,
        progress: Progress,
    ) -> "Written":
        """`content` with the ABS `text` in place of `old`, of `lines`, or else of all the blocks."""
        from device_tools.blocks.editing import write_blocks

        def work(packages: "Packages") -> "Written":
            return write_blocks(packages, content, text, old=old, lines=lines, page=page)

        return await self._run(project, work, progress)

    async def search(self, project: str, query: str, *, progress: Progress) -> str:
        """Describe the installed blocks that match, and name the libraries on this machine that do."""

        def work(packages: "Packages") -> str:
            from device_tools.blocks.search import search_blocks
            from device_tools.libs.block_libraries import on_this_machine, suggest

            found, others = search_blocks(packages, query), on_this_machine(self._jobs.libraries)
            for library in packages.libraries:
                others.pop(library.name, None)
            names = ", ".join(suggest(query, others))
            return found + f"\n[install_library can add: {names}.]" * bool(names)

        return await self._run(project, work, progress)

    async def code(self, project: str, *, progress: Progress) -> tuple[str, list[str]]:
        """The generated code and notes on it, with faults placed by their line of ABS."""
        from device_tools.blocks.editing import generate_code

        return await self._run(project, generate_code, progress)

    async def generate(self, project: str, *, progress: Progress) -> "Generated":
        """The generated code with its source map, with faults placed by their block's id."""

        def work(packages: "Packages") -> "Generated":
            from device_tools.blocks.editing import workspace_file
            from device_tools.blocks.generate import generate
            from device_tools.blocks.workspace import read_workspace

            return generate(packages, read_workspace(workspace_file(packages)))

        return await self._run(project, work, progress)

    async def _run(
        self, project: str | BlocksProject, work: "Callable[[Packages], ResultT]", progress: Progress
    ) -> ResultT:
        def with_packages(path: Path, job: Job) -> ResultT:
            from device_tools.blocks.packages import Packages
            from device_tools.project import load_project

            found = load_project(path, job) if isinstance(project, str) else project
            return work(Packages(found.folder, self._jobs.libraries, job))

        given = project if isinstance(project, str) else project.path
        return await self._jobs.run(given, with_packages, progress)
