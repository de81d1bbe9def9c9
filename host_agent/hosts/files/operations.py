"""The operations on this machine's files, each with its approval, and the undoing of them."""

from collections.abc import Awaitable, Callable
from pathlib import Path

from anyio import to_thread

from host_agent.core.errors import ToolError
from host_agent.hosts.files.disk import list_folder, read_file, reported
from host_agent.hosts.files.journal import Journal, plan_deletion
from host_agent.hosts.files.workspace import Guard, Workspace, require_access
from host_agent.hosts.jobs import run_job
from host_agent.hosts.results import Access, Change, Entry, Found, Search
from simulator.support.job import Job


class WorkspaceFiles:
    """This machine's files. Those outside the workspace need approval, and changes go into the journal."""

    def __init__(
        self,
        workspace: Workspace,
        journal: Journal,
        before_change: Callable[[Path, bytes | None], Awaitable[None]],
    ) -> None:
        """`before_change` gets a file and its next content, or None for a deletion. It raises to refuse."""
        self._workspace, self._journal, self._before_change = workspace, journal, before_change

    async def locate(self, path: str, access: Access = "read") -> str:
        return self._workspace.name(await self._workspace.admit(path, access))

    async def read_bytes(self, path: str, access: Access = "read") -> bytes | None:
        real = await self._workspace.admit(path, access)
        with reported("read", path):
            return await to_thread.run_sync(read_file, real, path)

    async def write_bytes(self, path: str, content: bytes) -> None:
        real = await self._workspace.admit(path, "write")
        await self._before_change(real, content)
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
                await self._before_change(each, None)
            return await to_thread.run_sync(self._journal.delete, list(doomed))

    async def search(self, search: Search) -> Found:
        start = await self._workspace.admit(search.path, "read")

        def work(job: Job) -> Found:
            from host_agent.hosts.files.search import Searcher

            with reported("search", search.path):
                return Searcher(self._workspace, start, search, job).run()

        return await run_job(work)


class Edits:
    """What the file tools have changed, turn by turn."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    def begin_turn(self) -> None:
        """Start the changes that the next `undo` takes back."""
        self._journal.begin_turn()

    async def keep_undo_in(self, file: Path) -> None:
        """Load the turn that this file holds, if any, and from now on save the last turn there."""
        await to_thread.run_sync(self._journal.keep_in, file)

    async def undo(self) -> str:
        """Restore the files of the last turn that changed any, and say what was done."""
        return await to_thread.run_sync(self._journal.undo)

    async def changes(self) -> list[Change]:
        """The net effect of the writes and deletions that have not been undone."""
        with reported("check", "the changed files"):
            return await to_thread.run_sync(self._journal.changes)
