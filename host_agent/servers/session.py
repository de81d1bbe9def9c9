"""A workspace with its ports and simulation, and the one conversation that may be started in it."""

import json
import os
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator, Mapping
from contextlib import AsyncExitStack, aclosing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import anyio
from pydantic import BaseModel

from host_agent.assembly import OpenAgent, create_host, open_agent
from host_agent.core.call import Call, CallRunner
from host_agent.core.errors import AgentError, ToolError
from host_agent.core.events import AgentEvent, TurnEnd
from host_agent.core.messages import Image, ToolCall, ToolResult
from host_agent.core.permissions import Permissions
from host_agent.core.tools import READ_ONLY, Annotations, Tool, ToolContext, ToolRegistry
from host_agent.hosts.files.workspace import real_path
from host_agent.hosts.host import Host
from host_agent.servers import direct, protocol
from host_agent.servers.client import Client, current_exchange
from host_agent.servers.monitor import monitor
from host_agent.settings import Settings, load_settings
from host_agent.tools.catalog import get_all_tools

Direct = Callable[[Any, ToolContext[Host]], Awaitable[BaseModel]]
_TOOLS = ToolRegistry(get_all_tools())


def _overridden(base: Settings, given: Mapping[str, object]) -> Settings:
    if given.keys() & {"log_level", "log_file"}:
        raise AgentError("The log is the whole server's. Pass --log-level and --log-file to serve.")
    loaded, names = load_settings(**given), set(given)
    if "provider" in names and loaded.provider != base.provider:
        # Otherwise one provider's key would be sent to the other's server.
        names |= {"base_url", "model"}
    values = {name: getattr(loaded, name) for name in names}
    for name, value in values.items():
        if isinstance(value, tuple):
            values[name] = tuple(dict.fromkeys((*value, *getattr(base, name))))
    return replace(base, **values)


class Session:
    def __init__(self, params: protocol.OpenParams, base: Settings, client: Client) -> None:
        self._settings = settings = _overridden(base, params.settings)
        if not os.path.isdir(params.workspace):  # noqa: PTH112 - Path's own raises for a name that is too long
            raise AgentError(f"The workspace {params.workspace[:300]!r} is not a folder.")
        self.workspace = real_path(Path(params.workspace))
        self._host = create_host(settings, self.workspace)
        self._client, self._user = client, client if params.ask else None
        # Apart from the agent's: to allow the client's own upload is not to allow the model's.
        self._permissions = Permissions(settings.permission_mode, settings.allow)
        self._seen: dict[str, str] = {}
        self._opened: OpenAgent | None = None
        self._is_busy = False
        self._stack = AsyncExitStack()
        self._stack.push_async_callback(self._host.aclose)
        self.methods: dict[str, Callable[[Any], Awaitable[object]]] = {
            "start": self._start,
            "chat": self._chat,
            "compact": self._compact,
            "cancel_tool": self._cancel_tool,
            "undo": self._undo,
            "save": self._save,
            "tool": self._tool,
            "generate": self._as_call("generate", direct.generate, READ_ONLY),
            "build": self._as_call("build", direct.build, READ_ONLY),
            "simulate": self._as_call("simulate", direct.simulate, READ_ONLY),
            "test": self._as_call("test", direct.test, Annotations()),
            "flash": self._as_call("flash", direct.flash, Annotations()),
            "monitor": self._as_call("monitor", monitor, Annotations()),
            "view": self._as_call("view", direct.view, READ_ONLY),
        }

    async def aclose(self) -> None:
        await self._stack.aclose()

    @contextmanager
    def _alone(self) -> Iterator[None]:
        if self._is_busy:
            raise AgentError("This conversation is busy. Wait for its result, or cancel it.", "refused")
        self._is_busy = True
        try:
            yield
        finally:
            self._is_busy = False

    @property
    def _conversation(self) -> OpenAgent:
        if self._opened is None:
            raise AgentError("This session has no conversation yet. Call start first.")
        return self._opened

    async def _start(self, params: protocol.StartParams) -> protocol.Started:
        if self._opened:
            raise AgentError("This session has its conversation. Open another session for the next.")
        if params.resume is not None and params.history is not None:
            raise AgentError("Give resume or history, not both.")
        taken = {"load_skill", *(tool.name for tool in _TOOLS)}
        for tool in params.tools:
            if tool.name in taken or tool.name.startswith("mcp__"):
                raise AgentError(f"The tool name '{tool.name}' is taken.")
            taken.add(tool.name)
        notices: list[str] = []
        opening = open_agent(
            self._settings,
            workspace=self.workspace,
            user=self._user,
            resume=params.resume,
            report=notices.append,
            host=self._host,
            history=params.history,
        )
        with self._alone():
            self._opened = await self._stack.enter_async_context(opening)
        self._opened.agent.register_tools(map(self._client.tool, params.tools))
        return protocol.Started(conversation_id=self._opened.conversation_id or None, notices=notices)

    async def _chat(self, params: protocol.ChatParams) -> TurnEnd:
        return await self._follow(self._conversation.agent.chat(params.text, params.images))

    async def _compact(self, params: protocol.CompactParams) -> TurnEnd:
        return await self._follow(self._conversation.agent.compact(params.focus))

    async def _follow(self, events: AsyncGenerator[AgentEvent, None]) -> TurnEnd:
        """A cancel goes to the agent, so that the turn still has its last events and its result."""
        exchange, agent = current_exchange.get(), self._conversation.agent
        with self._alone(), anyio.CancelScope(shield=True):
            exchange.on_cancel = agent.cancel
            try:
                async with aclosing(events):
                    async for event in events:
                        if exchange.scope.cancel_called:
                            agent.cancel()
                        await exchange.emit(event)
            finally:
                exchange.on_cancel = None
        assert isinstance(event, TurnEnd)
        return event

    async def _cancel_tool(self, params: protocol.CancelToolParams) -> protocol.Stopping:
        return protocol.Stopping(was_running=self._conversation.agent.cancel_tool(params.call_id))

    async def _undo(self, params: protocol.NoParams) -> protocol.Undone:
        with self._alone(), anyio.CancelScope(shield=True):
            text = await (self._opened.agent if self._opened else self._host.edits).undo()
        return protocol.Undone(text=text)

    async def _save(self, params: protocol.NoParams) -> protocol.Saved:
        opened = self._conversation
        return protocol.Saved(conversation_id=opened.conversation_id or None, history=opened.agent.messages)

    async def _tool(self, params: protocol.ToolParams) -> protocol.ToolOutput:
        if not self._is_busy:
            self._host.edits.begin_turn()
        result, diffs = await self._run(_TOOLS, params.name, json.dumps(params.arguments))
        images = [part for part in result.content if isinstance(part, Image)]
        return protocol.ToolOutput(text=result.text, failure=result.failure, images=images, diff=diffs)

    def _as_call(
        self, name: str, work: Direct, annotations: Annotations
    ) -> Callable[[Any], Awaitable[object]]:
        """Runs `work` as a tool call, which gives it the permissions, the approvals and the progress."""

        async def method(params: BaseModel) -> BaseModel:
            outcome: list[BaseModel | ToolError] = []

            async def run(arguments: BaseModel, context: ToolContext[Host]) -> str:
                try:
                    outcome.append(await work(arguments, context))
                except ToolError as error:
                    outcome.append(error)
                return ""

            tools = ToolRegistry([Tool(name, "", type(params), run, annotations=annotations)])
            result, _ = await self._run(tools, name, params.model_dump_json(exclude_unset=True))
            if result.failure:
                raise ToolError(result.text, result.failure)
            if isinstance(outcome[0], ToolError):
                raise outcome[0]
            return outcome[0]

        return method

    async def _run(self, tools: ToolRegistry[Host], name: str, arguments: str) -> tuple[ToolResult, str]:
        exchange = current_exchange.get()
        runner = CallRunner(
            tools, self._host, self._permissions, user=self._user, seen=self._seen, emit=exchange.emit
        )
        call = Call(runner, ToolCall(str(exchange.id), name, arguments))
        return await call.run(), "".join(call.diffs)
