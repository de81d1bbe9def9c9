"""`AilyLexAgent`: one conversation, with its history, tools and host."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Iterable, Sequence
from contextlib import aclosing
from typing import Any, Self

import anyio

from host_agent.core.deps import QueryDeps
from host_agent.core.endpoint import Endpoint
from host_agent.core.errors import AgentError
from host_agent.core.events import AgentEvent
from host_agent.core.hooks import Hooks
from host_agent.core.messages import Image, Message, Text, UserMessage
from host_agent.core.permissions import Permissions
from host_agent.core.query import QueryHandle, compact, query
from host_agent.core.secrets import protect_environment, redact
from host_agent.core.settings import PermissionMode, QueryConfig
from host_agent.core.skills import Skill
from host_agent.core.tools import Tool, ToolRegistry
from host_agent.core.user import User
from host_agent.hosts.host import Host

DEFAULT_SYSTEM_PROMPT = """\
You are aily-lex, an engineer who writes firmware and proves that it works: Arduino sketches, \
MicroPython or blocks, for Arduino, ESP32 and Pico boards.
Say that code compiles or works only when a tool's result has shown it, and say what you could not check.
Change no more than the task needs. Answer briefly, in the user's language."""


class AilyLexAgent:
    """`endpoint` is an Endpoint, which stays the caller's to close, or a Chat Completions base URL.

    `limits` are the other fields of `QueryConfig`, such as `max_steps`.
    """

    def __init__(
        self,
        *,
        host: Host,
        endpoint: Endpoint | str,
        model: str,
        system_prompt: str = DEFAULT_SYSTEM_PROMPT,
        permission_mode: PermissionMode = "default",
        allow: Iterable[str] = (),
        user: User | None = None,
        hooks: Hooks | None = None,
        messages: Iterable[Message] = (),
        save: Callable[[Sequence[Message]], None] | None = None,
        **limits: Any,
    ) -> None:
        self.messages = list(messages)
        self.host = host
        self.permissions = Permissions(permission_mode, allow)
        self.hooks = hooks or Hooks()
        self._owns_endpoint = isinstance(endpoint, str)
        if isinstance(endpoint, str):
            from host_agent.endpoints.factory import create_endpoint

            endpoint = create_endpoint(base_url=endpoint)
        self._skills: list[Skill] = []
        self._deps = QueryDeps(
            endpoint, ToolRegistry[Host](), host, self.permissions, user, self.hooks, self._skills, save
        )
        self._config = QueryConfig(model, f"{host.prompt}\n\n{system_prompt}".strip(), **limits)
        self._handle: QueryHandle | None = None
        self._is_closed = False
        self._changing_over = asyncio.Lock()
        """Held while the last turn ends and through an undo, so that no turn starts meanwhile."""

    def register_tools(self, tools: Iterable[Tool[Host, Any]]) -> None:
        self._deps.tools.register(tools)

    def register_skills(self, skills: Iterable[Skill]) -> None:
        self._skills.extend(skills)

    async def chat(self, text: str, images: Sequence[Image] = ()) -> AsyncGenerator[AgentEvent, None]:
        """One turn. Closing it, or starting the next, cancels what is left of it and repairs the history."""
        if not text.strip() and not images:
            raise AgentError("The prompt is empty. Say what the agent should do.")
        handle = await self._take_over()
        self.host.edits.begin_turn()
        protect_environment()
        self.messages.append(UserMessage((Text(redact(text)), *images)))
        async with aclosing(query(self.messages, self._deps, self._config, handle)) as events:
            async for event in events:
                yield event

    async def compact(self, focus: str = "") -> AsyncGenerator[AgentEvent, None]:
        """Replace the history by a summary. `focus` tells the model what matters most."""
        handle = await self._take_over()
        async with aclosing(compact(self.messages, self._deps, self._config, handle, focus=focus)) as events:
            async for event in events:
                yield event

    async def undo(self) -> str:
        """Restore what the file tools changed in the last turn, and tell the model. Says what it did."""
        async with self._changing_over:
            await self._stop()
            self._require_open()
            report = await self.host.edits.undo()
        self.messages.append(UserMessage((Text(f"The user asked for an undo. {report}"),), "runtime"))
        if self._deps.save:
            self._deps.save(self.messages)
        return report

    def cancel(self) -> None:
        """Stop the turn that is running, if one is. It ends with a `turn_end` whose reason is `cancelled`."""
        if self._handle:
            self._handle.cancel()

    def cancel_tool(self, call_id: str) -> bool:
        """Stop one call and let the turn go on. False if there is no such call, or it is over."""
        return self._handle is not None and self._handle.cancel_tool(call_id)

    async def aclose(self) -> None:
        """End the conversation, with its turn, tools and subagents."""
        self._is_closed = True
        with anyio.CancelScope(shield=True):
            async with self._changing_over:
                await self._stop()
        await self.host.aclose()
        if self._owns_endpoint:
            await self._deps.endpoint.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()

    async def _take_over(self) -> QueryHandle:
        async with self._changing_over:
            await self._stop()
        self._require_open()
        self._handle = QueryHandle()
        return self._handle

    def _require_open(self) -> None:
        if self._is_closed:
            raise AgentError("This conversation has been closed.")

    async def _stop(self) -> None:
        if self._handle:
            await self._handle.stop()
