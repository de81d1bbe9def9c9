"""A turn's history with its size: appends and saves it, and compacts it when the context fills."""

import hashlib
import sys
from dataclasses import replace
from typing import Any

from host_agent.core.compaction import Compactor
from host_agent.core.deps import QueryDeps
from host_agent.core.endpoint import ModelRequest
from host_agent.core.errors import AgentError, ContextOverflow
from host_agent.core.events import Compaction, CompactionCause, ContextBudget, Emit
from host_agent.core.history import with_changed_prefix, without_images
from host_agent.core.messages import AssistantMessage, Image, Message, Usage
from host_agent.core.model import ModelCaller
from host_agent.core.settings import DEFAULT_CONTEXT_TOKENS, QueryConfig
from host_agent.core.tokens import message_tokens, text_tokens

COMPACT_AT_SHARE = 0.8
RESULT_SHARE = 1 / 8


class Context:
    def __init__(
        self,
        messages: list[Message],
        request: ModelRequest,
        deps: QueryDeps[Any],
        config: QueryConfig,
        caller: ModelCaller,
        emit: Emit,
    ) -> None:
        self.messages = messages
        self.limit_tokens = (
            config.context_tokens or deps.endpoint.context_tokens(config.model) or DEFAULT_CONTEXT_TOKENS
        )
        self._most_tokens = config.context_tokens or sys.maxsize
        self.save_error: AgentError | None = None
        self._reply_tokens = config.max_output_tokens or 0
        self._save = deps.save
        self._emit = emit
        self._compactor = Compactor(caller, config.model, emit)
        setup = repr((request.model, request.system_prompt, request.tools))
        self._setup = hashlib.blake2b(setup.encode(errors="replace"), digest_size=8).hexdigest()
        self._setup_tokens = text_tokens(setup)
        if any(each.role == "assistant" and each.setup != self._setup for each in messages):
            messages[:] = [self._adopted(with_changed_prefix(each)) for each in messages]
        self.used_tokens = 0
        self._recount()
        self._saved()

    def _adopted(self, message: Message) -> Message:
        return replace(message, setup=self._setup) if isinstance(message, AssistantMessage) else message

    def _recount(self) -> None:
        self.used_tokens = self._setup_tokens
        for message in self.messages:
            self._count(message)

    def _count(self, message: Message) -> None:
        self.used_tokens += message_tokens(message)
        if isinstance(message, AssistantMessage) and message.usage.input_tokens:
            reported = message.usage.input_tokens + message.usage.output_tokens
            # Ollama reports only what was left after it cut the prompt, so a far lower count is not believed.
            self.used_tokens = max(reported, self.used_tokens // 2)

    def _saved(self) -> None:
        try:
            if self._save:
                self._save(self.messages)
        except AgentError as error:
            self.save_error = error

    def append(self, message: Message) -> None:
        self.messages.append(self._adopted(message))
        self._count(message)
        self._saved()

    @property
    def most_result_tokens(self) -> int:
        return int(self.limit_tokens * RESULT_SHARE)

    async def make_room(self) -> None:
        """Before each request."""
        room_tokens = max(self.limit_tokens - self._reply_tokens, self.limit_tokens // 2)
        if self.used_tokens > min(COMPACT_AT_SHARE * self.limit_tokens, room_tokens):
            await self.compact("automatic")
        await self._emit(ContextBudget(self.used_tokens, self.limit_tokens))

    async def recover(self, overflow: ContextOverflow, *, keep: bool) -> bool:
        """Compacts after the service has refused a request as too long. False if nothing could go."""
        self.limit_tokens = min(
            self._most_tokens, overflow.context_tokens or min(self.limit_tokens, self.used_tokens)
        )
        return await self.compact("overflow", keep=keep)

    def drop_images(self) -> bool:
        """Puts a note in the place of each, after the service has refused one. False if there are none."""
        if not any(isinstance(part, Image) for each in self.messages for part in each.content):
            return False
        self.messages[:] = [
            with_changed_prefix(each)
            if each.role == "assistant"
            else replace(each, content=without_images(each.content))
            for each in self.messages
        ]
        self._recount()
        self._saved()
        return True

    async def compact(self, cause: CompactionCause, *, keep: bool = True, focus: str = "") -> bool:
        shorter = await self._compactor.compacted(self.messages, self.limit_tokens, keep=keep, focus=focus)
        if shorter is None:
            return False
        before_tokens = self.used_tokens
        # The counts that the kept replies came with are those of the longer history.
        self.messages[:] = [
            replace(each, usage=Usage()) if isinstance(each, AssistantMessage) else each for each in shorter
        ]
        self._recount()
        self._saved()
        await self._emit(Compaction(cause, before_tokens, self.used_tokens))
        return True
