"""`Circuits`: the part of a host that drafts a project's diagram. It writes no file."""

from pathlib import Path
from typing import TYPE_CHECKING

from host_agent.core.tools import Progress
from host_agent.hosts.project_jobs import ProjectJobs
from simulator.support.job import Job

if TYPE_CHECKING:
    from device_tools.wiring import Draft


class Circuits:
    def __init__(self, jobs: ProjectJobs) -> None:
        self._jobs = jobs

    async def draft(self, project: str, *, board: str | None, progress: Progress) -> "Draft":
        def work(path: Path, job: Job) -> "Draft":
            from device_tools.wiring import draft_circuit

            return draft_circuit(
                path, board=board or self._jobs.board, libraries=self._jobs.libraries, job=job
            )

        return await self._jobs.run(project, work, progress)
