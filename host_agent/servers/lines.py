"""`aily-lex serve`: reads requests, runs each in a task of its own, and gives each exactly one reply."""

import json
import logging
import os
import re
from collections.abc import Awaitable, Callable
from importlib.metadata import version
from itertools import count
from typing import Any

import anyio
from anyio.abc import TaskGroup
from pydantic import BaseModel, ValidationError
from pydantic_core import from_json

from device_tools.blocks.problems import BlocksError
from device_tools.build.result import BuildFailed
from host_agent.core.errors import AgentError
from host_agent.core.secrets import protect_environment
from host_agent.servers import protocol
from host_agent.servers.client import Client, Exchange, current_exchange, encode
from host_agent.servers.direct import built
from host_agent.servers.pipes import TOO_LONG, Line, Pipes
from host_agent.servers.preload import preload, preloaded
from host_agent.servers.protocol import METHODS, VERSION, ErrorLine, Request, RequestId, ResultLine
from host_agent.servers.session import Session
from host_agent.settings import Settings
from host_agent.tools.catalog import get_all_tools

logger = logging.getLogger(__name__)

MOST_RUNNING = 128
MOST_SESSIONS = 64
MOST_VALUES = 500_000
_MOST_PROBLEMS = 5
_MOST_NAME_CHARS = 100
# An id that comes before any nested value, so that even a line that is not JSON can be refused under it.
_OPENING_ID = re.compile(rb'\s*\{[^{\[]{0,500}?"id"\s*:\s*(0|-?[1-9]\d{0,18}|"[ !#-\[\]-~]{0,200}")\s*[,}]')


def _invalid(what: str, error: ValidationError) -> AgentError:
    problems = [
        f"{'.'.join(map(str, each['loc']))[:_MOST_NAME_CHARS]}: {each['msg'][:300]}".removeprefix(": ")
        for each in error.errors(include_input=False)[:_MOST_PROBLEMS]
    ]
    return AgentError(f"Invalid {what}. {'; '.join(problems)}.")


def _check_count(request: object) -> None:
    """pydantic would spend minutes on describing each of millions of bad values."""
    values = [request]
    for value in values:
        if isinstance(value, dict | list):
            if len(values) + len(value) > MOST_VALUES:
                raise AgentError(f"The line holds more than {MOST_VALUES} values.")
            values += value.values() if isinstance(value, dict) else value


def _read_request(line: Line) -> Request:
    if line.is_cut:
        raise AgentError(TOO_LONG)
    try:
        _check_count(request := from_json(line.data))
    except ValueError as error:
        raise AgentError(f"Invalid JSON: {error}.") from None
    if not isinstance(request, dict):
        raise AgentError("A request is a JSON object.")
    try:
        return Request.model_validate(request)
    except ValidationError as error:
        raise _invalid(f"request for protocol version {VERSION}", error) from None


def _read_params(request: Request) -> BaseModel:
    if (method := METHODS.get(request.method)) is None:
        name = request.method[:_MOST_NAME_CHARS]
        raise AgentError(f"There is no method {name!r}. The methods are: {', '.join(METHODS)}.")
    try:
        return method.params.model_validate(request.params)
    except ValidationError as error:
        raise _invalid(f"params for {request.method}", error) from None


def _error_line(request_id: RequestId | None, error: AgentError) -> ErrorLine:
    cause = error.__cause__
    return ErrorLine(
        id=request_id,
        failure=error.failure,
        message=str(error),
        build=built(cause.result) if isinstance(cause, BuildFailed) else None,
        problems=list(cause.problems) if isinstance(cause, BlocksError) else [],
    )


class LineServer:
    def __init__(self, pipes: Pipes, settings: Settings) -> None:
        self._pipes, self._settings = pipes, settings
        self._client = Client()
        self._sessions: dict[str, Session] = {}
        self._running: dict[RequestId, Exchange] = {}
        self._numbers = count(1)
        # These never wait, so they are carried out in order and however many others are running.
        self._at_once: dict[str, Callable[[Any], Awaitable[object]]] = {
            "open": self._open,
            "cancel": self._cancel,
            "approve": self._client.take,
            "answer": self._client.take,
            "tool_result": self._client.take,
            "tools": self._tools,
        }

    async def run(self) -> None:
        """Until the client closes a pipe. Then all that runs is cancelled, and every session is closed."""
        protect_environment()
        await self._pipes.send(encode(protocol.ReadyLine(version=version("aily-lex"), pid=os.getpid())))
        async with anyio.create_task_group() as group:
            try:
                async for line in self._pipes.lines():
                    if not line.data.isspace():
                        await self._receive(line, group)
            finally:
                self._pipes.end()
                with anyio.CancelScope(shield=True):
                    await self._stop(list(self._running.values()))
                    while self._sessions:
                        await self._sessions.popitem()[1].aclose()

    async def _receive(self, line: Line, group: TaskGroup) -> None:
        opening = _OPENING_ID.match(line.data)
        request_id = json.loads(opening[1]) if opening else None
        try:
            request = _read_request(line)
            request_id = request.id
            if request_id in self._running:
                raise AgentError(f"A request with the id {request_id!r} is still running.")
            params = _read_params(request)
            if request.method in self._at_once:
                reply = await self._reply(request.id, self._at_once[request.method], params)
                await self._pipes.send(reply)
                return
            session = self._sessions.get(request.session or "")
            if session is None:
                raise AgentError(
                    f"{request.method} needs the `session` that open gave, and not a closed one."
                )
            if len(self._running) >= MOST_RUNNING:
                raise AgentError(
                    f"{MOST_RUNNING} requests are running. Wait for one, or cancel it.", "refused"
                )
        except AgentError as error:
            # With its id, the error would pass for the reply to the request that is running.
            await self._pipes.send(
                encode(_error_line(None if request_id in self._running else request_id, error))
            )
            return
        self._running[request.id] = exchange = Exchange(self._pipes, request.id, request.session)
        method = self._close if request.method == "close" else session.methods[request.method]
        group.start_soon(self._carry_out, exchange, method, params)

    async def _carry_out(
        self, exchange: Exchange, method: Callable[[Any], Awaitable[object]], params: BaseModel
    ) -> None:
        current_exchange.set(exchange)
        reply = None
        try:
            with exchange.scope:
                await preloaded()
                reply = await self._reply(exchange.id, method, params)
            cancelled = ErrorLine(id=exchange.id, failure="cancelled", message="Cancelled.")
            await self._pipes.send(reply or encode(cancelled))
        finally:
            del self._running[exchange.id]
            exchange.is_over.set()

    async def _reply(
        self, request_id: RequestId, method: Callable[[Any], Awaitable[object]], params: BaseModel
    ) -> bytes:
        try:
            return encode(ResultLine(id=request_id, result=await method(params)))
        except AgentError as error:
            return encode(_error_line(request_id, error))
        except Exception as error:
            logger.exception("A request met a bug")
            return encode(_error_line(request_id, AgentError(f"{type(error).__name__}: {error}", "failed")))

    async def _open(self, params: protocol.OpenParams) -> protocol.Opened:
        if len(self._sessions) >= MOST_SESSIONS:
            raise AgentError(f"{MOST_SESSIONS} sessions are open. Close one.", "refused")
        session = Session(params, self._settings, self._client)
        name = f"s{next(self._numbers)}"
        self._sessions[name] = session
        preload()
        return protocol.Opened(session=name, workspace=str(session.workspace))

    async def _close(self, params: protocol.NoParams) -> protocol.Done:
        own = current_exchange.get()
        if session := self._sessions.pop(own.session or "", None):
            with anyio.CancelScope(shield=True):
                others = (each for each in self._running.values() if each is not own)
                await self._stop([each for each in others if each.session == own.session])
                await session.aclose()
        return protocol.Done()

    async def _stop(self, exchanges: list[Exchange]) -> None:
        for exchange in exchanges:
            exchange.cancel()
        for exchange in exchanges:
            await exchange.is_over.wait()

    async def _cancel(self, params: protocol.CancelParams) -> protocol.Stopping:
        if exchange := self._running.get(params.request):
            exchange.cancel()
        return protocol.Stopping(was_running=exchange is not None)

    async def _tools(self, params: protocol.NoParams) -> protocol.ToolList:
        return protocol.ToolList(
            tools=[
                protocol.ListedTool(
                    name=tool.name,
                    description=tool.description,
                    input_schema=dict(tool.spec.schema),
                    read_only=tool.annotations.read_only,
                    destructive=tool.annotations.destructive,
                )
                for tool in get_all_tools()
            ]
        )
