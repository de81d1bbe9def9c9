"""`Files`, which sends `board:` paths to a MicroPython board and all others to the workspace."""

from collections.abc import Callable
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from host_agent.core.errors import ToolError
from host_agent.hosts.files.disk import check_size, reported
from host_agent.hosts.files.journal import Journal
from host_agent.hosts.files.operations import WorkspaceFiles
from host_agent.hosts.jobs import ResultT, run_job
from host_agent.hosts.ports.access import PortAccess
from host_agent.hosts.results import BOARD, Access, Change, Entry, Found, Search, is_on_board
from simulator.errors import InputError
from simulator.support.job import Job

if TYPE_CHECKING:
    from host_agent.hosts.ports.board_disk import BoardDisk


class Files:
    """The files of this machine, and of the board whose port was used last."""

    def __init__(self, workspace: WorkspaceFiles, ports: PortAccess, journal: Journal) -> None:
        self._workspace, self._ports, self._journal = workspace, ports, journal

    async def locate(self, path: str, access: Access = "read") -> str:
        """The one name of the file that `path` leads to, however it is spelt. The file need not exist."""
        return f"{BOARD}{_parse(path)}" if is_on_board(path) else await self._workspace.locate(path, access)

    async def read_bytes(self, path: str, access: Access = "read") -> bytes | None:
        """The file's content, or None if there is no such file. To change it next, ask for `write` access."""
        if not is_on_board(path):
            return await self._workspace.read_bytes(path, access)
        return await self._on_board(path, "read", lambda disk, place: disk.read(place))

    async def write_bytes(self, path: str, content: bytes) -> None:
        """Create or replace the file, whole or not at all, with any folders that it needs."""
        if not is_on_board(path):
            return await self._workspace.write_bytes(path, content)
        check_size(len(content), path)
        return await self._on_board(path, "write", lambda disk, place: disk.write(place, content))

    async def list_folder(self, path: str) -> list[Entry]:
        """The folder's entries in order of name, with no link followed."""
        if not is_on_board(path):
            return await self._workspace.list_folder(path)
        return await self._on_board(path, "list", lambda disk, place: disk.list_folder(place))

    async def make_folder(self, path: str) -> bool:
        """Create a folder with its parents. False if it was there."""
        if not is_on_board(path):
            return await self._workspace.make_folder(path)
        return await self._on_board(path, "create", lambda disk, place: disk.make_folder(place))

    async def delete(self, path: str, *, recursive: bool = False) -> list[Change]:
        """Delete a file, a folder, or a link itself. Refuses what could not be undone."""
        if not is_on_board(path):
            return await self._workspace.delete(path, recursive=recursive)
        return await self._on_board(
            path, "delete", lambda disk, place: disk.delete(place, recursive=recursive)
        )

    async def search(self, search: Search) -> Found:
        """Find files or lines, except those that .gitignore names or that need more approval."""
        if not is_on_board(search.path):
            return await self._workspace.search(search)
        return await self._on_board(search.path, "search", lambda disk, place: disk.search(place, search))

    async def _on_board(
        self, path: str, verb: str, work: "Callable[[BoardDisk, PurePosixPath], ResultT]"
    ) -> ResultT:
        from host_agent.hosts.ports.board_disk import BoardDisk

        def on_disk(job: Job) -> ResultT:
            with self._ports.connect(port, repl="needed") as connection, connection.files(job) as files:
                return work(BoardDisk(files, self._journal, self._ports.pool, port), place)

        place, reason = _parse(path), "using the board's files restarts its program"
        with reported(verb, path):
            port = await self._ports.admit(self._ports.last_used, None, reason)
            return await run_job(on_disk)


def _parse(path: str) -> PurePosixPath:
    from device_tools.repl.files import board_path

    try:
        return board_path(path[len(BOARD) :])
    except InputError as error:
        raise ToolError(str(error)) from None
