"""One MCP server's connection. It lives in a task of its own, so that its failure cannot end the agent's."""

import asyncio
import logging
import os
import secrets
import signal
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Any, TextIO, cast

import anyio
import httpx2
import psutil
from mcp import Client, MCPError, StdioServerParameters, types
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from device_tools.support.proxies import proxy_for
from host_agent.core.errors import ToolError
from host_agent.core.secrets import child_environment, redact
from host_agent.core.tools import Progress
from host_agent.mcp_client.config import McpServer

logger = logging.getLogger(__name__)

MOST_TOOLS = 1000
_STDERR_BYTES_SHOWN = 1500
_MOST_EVENT_BYTES = 32 * 2**20
_MARK_VARIABLE = "AILY_LEX_MCP_CHILD"


class Connection:
    def __init__(self, server: McpServer, workspace: Path) -> None:
        self.server = server
        self._workspace = workspace
        self._client: Client | None = None
        self._listed: list[types.Tool] = []
        self._problem = f"It did not answer within {server.start_timeout_s:g} s. start_timeout_s sets that."
        self._settled = asyncio.Event()
        self._scope = anyio.CancelScope()
        self._task: asyncio.Task[None] | None = None
        self._stderr: TextIO | None = None
        self._pid: int | None = None
        self._refusal = ""

    def start(self) -> None:
        self._task = asyncio.create_task(self._live())

    async def tools(self) -> list[types.Tool]:
        await self._settled.wait()
        if self._client is None:
            raise ToolError(self._problem + self._last_words(), "unavailable")
        return self._listed

    async def aclose(self) -> None:
        self._scope.cancel()
        if self._task:
            await asyncio.wait([self._task])
        if self._stderr:
            self._stderr.close()

    async def call(self, name: str, arguments: dict[str, Any], progress: Progress) -> types.CallToolResult:
        """Cancelling it tells the server to stop."""
        server, timeout_s = f"The MCP server '{self.server.name}'", self.server.timeout_s
        if self._client is None:
            raise ToolError(f"{server} is no longer connected. {self._problem}", "unavailable")

        async def on_progress(done: float, total: float | None, message: str | None) -> None:
            scope.deadline = anyio.current_time() + timeout_s
            count = f"{done:g}/{total:g}" if total else f"{done:g}"
            await progress(f"{message} ({count})" if message else count)

        try:
            with anyio.move_on_after(timeout_s) as scope:
                return await self._client.call_tool(name, arguments, progress_callback=cast(Any, on_progress))
        except Exception as error:
            if isinstance(error, MCPError) and error.code == types.CONNECTION_CLOSED:
                raise ToolError(
                    f"{server} has stopped or cannot be reached.{self._last_words()}", "unavailable"
                ) from None
            raise ToolError(f"{server} failed the call: {self._describe(error)}", "failed") from None
        raise ToolError(
            f"{server} was silent for {timeout_s:g} s, so the call was cancelled. It may have taken effect. "
            "The server's timeout_s setting allows longer.",
            "failed",
        )

    async def _live(self) -> None:
        self._scope.deadline = anyio.current_time() + self.server.start_timeout_s
        try:
            with self._scope:
                async with AsyncExitStack() as stack:
                    client = await stack.enter_async_context(await self._connect(stack))
                    await self._list_tools(client)
                    self._scope.deadline = float("inf")
                    self._client, self._problem = client, "It was closed."
                    self._settled.set()
                    logger.info("%s offers %d tools", self.server.name, len(self._listed))
                    await anyio.sleep_forever()
        except Exception as error:
            self._problem = self._describe(error)
        finally:
            self._client = None
            self._end_leftovers()
            self._settled.set()

    async def _connect(self, stack: AsyncExitStack) -> Client:
        server = self.server
        if server.url:
            url = httpx2.URL(server.url)
            http = httpx2.AsyncClient(
                headers=dict(server.headers),
                timeout=None,
                event_hooks={"response": [self._note_status]},
                transport=httpx2.AsyncHTTPTransport(proxy=proxy_for(url.scheme, url.host)),
            )
            await stack.enter_async_context(http)
            return Client(
                streamable_http_client(
                    server.url,
                    http_client=http,
                    max_sse_event_size=_MOST_EVENT_BYTES,
                    keep_open_on_network_error=True,
                )
            )
        return Client(self._spawn())

    async def _note_status(self, response: httpx2.Response) -> None:
        """The SDK's error does not say whether it was a 401 or a 500."""
        if response.request.method == "POST":
            self._refusal = f" (HTTP {response.status_code})" if response.is_error else ""

    @asynccontextmanager
    async def _spawn(self) -> AsyncIterator[Any]:
        server, mark = self.server, secrets.token_hex(8)
        environment = {**child_environment(), **server.env, _MARK_VARIABLE: mark}
        parameters = StdioServerParameters(
            command=server.command, args=list(server.args), env=environment, cwd=self._workspace
        )
        # Not the terminal, which the server could drive, and not a pipe, which it could fill.
        self._stderr = cast(TextIO, tempfile.TemporaryFile("a+"))  # noqa: SIM115 - closed by `aclose`
        async with stdio_client(parameters, self._stderr) as streams:
            # The SDK does not say which child it started.
            for child in psutil.Process().children():
                with suppress(psutil.Error):
                    if child.environ().get(_MARK_VARIABLE) == mark:
                        self._pid = child.pid
            yield streams

    def _end_leftovers(self) -> None:
        """On POSIX, the SDK spares the children of a server that exits by itself."""
        # The server has been reaped, so a process with its id would be a stranger.
        if sys.platform != "win32" and self._pid and not psutil.pid_exists(self._pid):
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._pid, signal.SIGKILL)

    async def _list_tools(self, client: Client) -> None:
        cursor = None
        while client.server_capabilities.tools is not None:
            page = await client.list_tools(cursor=cursor)
            self._listed += page.tools
            if len(self._listed) > MOST_TOOLS:
                raise ToolError(f"It offers more than {MOST_TOOLS} tools.")
            if not (cursor := page.next_cursor):
                break

    def _describe(self, error: BaseException) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, OSError) and self.server.command:
            return f"Cannot run {self.server.command}: {error.strerror}."
        return f"{str(error).rstrip('.') or type(error).__name__}{self._refusal}."

    def _last_words(self) -> str:
        if self._stderr is None or self._stderr.closed:
            return ""
        descriptor = self._stderr.fileno()
        # More is read than shown, so that the cut cannot leave half a key unredacted.
        most_bytes = 4 * _STDERR_BYTES_SHOWN
        os.lseek(descriptor, max(0, os.fstat(descriptor).st_size - most_bytes), os.SEEK_SET)
        text = redact(os.read(descriptor, most_bytes).decode(errors="replace")).strip()
        return f" Its stderr ends:\n{text[-_STDERR_BYTES_SHOWN:]}" if text else ""
