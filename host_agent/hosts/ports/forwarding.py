"""Loopback ports through which shell commands reach simulated boards. A board starts at the first knock."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from functools import partial
from urllib.parse import urlsplit

import anyio

from host_agent.core.errors import ToolError

_LOOPBACK = "127.0.0.1"
_READ_BYTES = 65536


class Doorways:
    """`reach` takes a board's name, and gives the socket:// URL at which it is free to be opened."""

    def __init__(self, reach: Callable[[str], Awaitable[str]]) -> None:
        self._reach = reach
        self._servers: list[asyncio.Server] = []
        self._visits: set[asyncio.Task[None]] = set()

    async def open(self, boards: Iterable[str]) -> dict[str, str]:
        """The variables that name the ports."""
        variables = {}
        for board in boards:
            server = await asyncio.start_server(partial(self._admit, board), _LOOPBACK, 0)
            self._servers.append(server)
            address = f"{_LOOPBACK}:{server.sockets[0].getsockname()[1]}"
            suffix = board.upper().replace("-", "_")
            variables[f"AILY_LEX_PORT_{suffix}"] = f"socket://{address}"
            variables[f"AILY_LEX_NET_{suffix}"] = f"net:{address}"
        return variables

    async def aclose(self) -> None:
        while self._servers:
            self._servers.pop().close()
        for visit in self._visits:
            visit.cancel()
        with anyio.CancelScope(shield=True):
            await asyncio.gather(*self._visits, return_exceptions=True)

    def _admit(self, board: str, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        visit = asyncio.create_task(self._relay(board, reader, writer))
        self._visits.add(visit)
        visit.add_done_callback(self._visits.discard)
        visit.add_done_callback(lambda _: writer.close())

    async def _relay(self, board: str, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError, ToolError):
            url = urlsplit(await self._reach(board))
            from_board, to_board = await asyncio.open_connection(url.hostname, url.port)
            try:
                await asyncio.gather(_copy(reader, to_board), _copy(from_board, writer))
            finally:
                to_board.close()


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with suppress(OSError):
        while data := await reader.read(_READ_BYTES):
            writer.write(data)
            await writer.drain()
        writer.write_eof()
