"""`BoardPathsHost`: sends paths that start with `board:` to a MicroPython board."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from host_agent.core.errors import ToolError
from host_agent.hosts.base import ResultT, WorkspaceHost
from host_agent.hosts.files.disk import check_size, reported
from host_agent.hosts.results import Access, Change, Entry, Found, Search
from simulator.errors import InputError

if TYPE_CHECKING:
    from host_agent.hosts.ports.board_disk import BoardDisk

BOARD = "board:"


def is_on_board(path: str) -> bool:
    return path.lower().startswith(BOARD)


def _parse(path: str) -> PurePosixPath:
    from device_tools.repl.files import board_path

    try:
        return board_path(path[len(BOARD) :])
    except InputError as error:
        raise ToolError(str(error)) from None


class BoardPathsHost(WorkspaceHost, ABC):
    @abstractmethod
    async def _on_board(self, work: "Callable[[BoardDisk], ResultT]") -> ResultT:
        """Runs `work` in a thread, once the port is approved."""

    async def _at(
        self, path: str, verb: str, work: "Callable[[BoardDisk, PurePosixPath], ResultT]"
    ) -> ResultT:
        parsed = _parse(path)
        with reported(verb, path):
            return await self._on_board(lambda disk: work(disk, parsed))

    async def locate(self, path: str, access: Access = "read") -> str:
        return f"{BOARD}{_parse(path)}" if is_on_board(path) else await super().locate(path, access)

    async def read_bytes(self, path: str, access: Access = "read") -> bytes | None:
        if not is_on_board(path):
            return await super().read_bytes(path, access)
        return await self._at(path, "read", lambda disk, place: disk.read(place))

    async def write_bytes(self, path: str, content: bytes) -> None:
        if not is_on_board(path):
            return await super().write_bytes(path, content)
        check_size(len(content), path)
        return await self._at(path, "write", lambda disk, place: disk.write(place, content))

    async def list_folder(self, path: str) -> list[Entry]:
        if not is_on_board(path):
            return await super().list_folder(path)
        return await self._at(path, "list", lambda disk, place: disk.list_folder(place))

    async def make_folder(self, path: str) -> bool:
        if not is_on_board(path):
            return await super().make_folder(path)
        return await self._at(path, "create", lambda disk, place: disk.make_folder(place))

    async def delete(self, path: str, *, recursive: bool = False) -> list[Change]:
        if not is_on_board(path):
            return await super().delete(path, recursive=recursive)
        return await self._at(path, "delete", lambda disk, place: disk.delete(place, recursive=recursive))

    async def search(self, search: Search) -> Found:
        if not is_on_board(search.path):
            return await super().search(search)
        return await self._at(search.path, "search", lambda disk, place: disk.search(place, search))
