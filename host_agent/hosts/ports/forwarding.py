"""Loopback ports through which shell commands reach simulated boards. A board starts at its first client."""

import asyncio
from contextlib import AsyncExitStack, suppress
from functools import partial
from urllib.parse import urlsplit

import anyio

from host_agent.core.errors import ToolError
from host_agent.core.tools import Progress
from host_agent.hosts.jobs import run_job
from host_agent.hosts.ports.access import PortAccess
from host_agent.hosts.ports.served import SERVED_BOARDS
from host_agent.hosts.results import CommandResult
from host_agent.hosts.shell.runner import Shell

_LOOPBACK = "127.0.0.1"
_READ_BYTES = 65536


class ForwardingShell:
    """A shell whose commands find the simulated boards' ports in environment variables."""

    def __init__(self, shell: Shell, access: PortAccess) -> None:
        self._shell, self._access = shell, access
        self._for_background = AsyncExitStack()

    async def run(self, command: str, timeout_s: float, progress: Progress) -> CommandResult:
        forwarder = _Forwarder(self._access)
        async with AsyncExitStack() as stack:
            stack.enter_context(self._access.pool.served.kept_running())
            stack.push_async_callback(forwarder.aclose)
            result = await self._shell.run(command, timeout_s, progress, await forwarder.open())
            if result.left_running:
                self._for_background.push_async_exit(stack.pop_all())
            return result

    async def aclose(self) -> None:
        await self._shell.aclose()
        with anyio.CancelScope(shield=True):
            await self._for_background.aclose()


class _Forwarder:
    """Listens on a loopback port for each simulated board, and relays each client to its board."""

    def __init__(self, access: PortAccess) -> None:
        self._access = access
        self._servers: list[asyncio.Server] = []
        self._relays: set[asyncio.Task[None]] = set()

    async def open(self) -> dict[str, str]:
        """Start listening, and return the environment variables that name the ports."""
        variables = {}
        for board in (each.name for each in SERVED_BOARDS):
            server = await asyncio.start_server(partial(self._accept, board), _LOOPBACK, 0)
            self._servers.append(server)
            address = f"{_LOOPBACK}:{server.sockets[0].getsockname()[1]}"
            suffix = board.upper().replace("-", "_")
            variables[f"AILY_LEX_PORT_{suffix}"] = f"socket://{address}"
            variables[f"AILY_LEX_NET_{suffix}"] = f"net:{address}"
        return variables

    async def aclose(self) -> None:
        while self._servers:
            self._servers.pop().close()
        for relay in self._relays:
            relay.cancel()
        with anyio.CancelScope(shield=True):
            await asyncio.gather(*self._relays, return_exceptions=True)

    def _accept(self, board: str, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        relay = asyncio.create_task(self._relay(board, reader, writer))
        self._relays.add(relay)
        relay.add_done_callback(self._relays.discard)
        relay.add_done_callback(lambda _: writer.close())

    async def _relay(self, board: str, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError, ToolError):
            port = self._access.select_simulated(board)
            url = urlsplit(await run_job(lambda job: self._access.pool.hand_over(port)))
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
