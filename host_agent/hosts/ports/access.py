"""Decides which port a call means, gets it approved, and connects to it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Literal

import anyio

from host_agent.core.errors import ToolError
from host_agent.hosts.ports.served import SIMULATED_PORT, simulated_port
from host_agent.hosts.ports.sources import PortSource
from simulator.boards.catalog import DEFAULT_BOARD
from simulator.errors import InputError

if TYPE_CHECKING:
    from host_agent.hosts.ports.connection import Connection
    from host_agent.hosts.ports.pool import ConnectionPool

ReplUse = Literal["unused", "preferred", "needed"]


class PortAccess:
    """The ports as the serial tools, the `board:` paths and the shell share them."""

    def __init__(self, source: PortSource, default_board: str | None) -> None:
        self.source = source
        self.last_used: str | None = None
        self._default_board = default_board
        self._pool: ConnectionPool | None = None
        self._lock = threading.Lock()

    @property
    def pool(self) -> "ConnectionPool":
        """The open ports. It is made on first use, since it imports the serial libraries."""
        from host_agent.hosts.ports.pool import ConnectionPool

        with self._lock:
            self._pool = self._pool or ConnectionPool()
            return self._pool

    async def admit(self, port: str | None, board: str | None, reason: str) -> str:
        """The name of the port that is meant. A real one needs approval, for this reason."""
        if port.startswith(SIMULATED_PORT) if port else self.source.is_simulated:
            return self.select_simulated(
                port or board or self.last_used or self._default_board or DEFAULT_BOARD.name
            )
        self.last_used = await self.source.admit_real(port, reason)
        return self.last_used

    def select_simulated(self, name: str) -> str:
        """The simulated port with this name or board, which becomes the one that was used last."""
        try:
            self.last_used = simulated_port(name)
        except InputError as error:
            raise ToolError(str(error)) from None
        return self.last_used

    @contextmanager
    def connect(
        self, port: str, board: str | None = None, baud: int | None = None, repl: ReplUse = "unused"
    ) -> Iterator["Connection"]:
        """Hold an admitted port, in a worker thread. For a `repl`, a blank simulated board gets one."""
        if repl != "unused":
            self.pool.offer_micropython(port, is_needed=repl == "needed")
        with self.pool.use(port, board or self._default_board, baud) as connection:
            yield connection

    async def aclose(self) -> None:
        if self._pool:
            with anyio.CancelScope(shield=True):
                await anyio.to_thread.run_sync(self._pool.close)
