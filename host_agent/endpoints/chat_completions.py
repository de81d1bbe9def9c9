"""OpenAI's Chat Completions and the servers that imitate it: reads their stream."""

import json
from collections.abc import Iterator
from typing import Any

from pydantic import ConfigDict

from host_agent.core.endpoint import CallFragment, Chunk, Stop
from host_agent.core.messages import StopReason, Text, Thinking, Usage
from host_agent.endpoints.attachments import attach
from host_agent.endpoints.chat_request import THINKING_FIELDS, THINKING_IN_CONTENT, ChatWriter
from host_agent.endpoints.failures import Fault, read_fault
from host_agent.endpoints.service import Wire, WireModel

# `stop` can come with calls, so the calls themselves decide whether the turn goes on.
_STOP_REASONS: dict[str, StopReason] = {
    "stop": "finished",
    "eos": "finished",
    "tool_calls": "finished",
    "function_call": "finished",
    "length": "token_limit",
    "content_filter": "refusal",
    "sensitive": "refusal",
}
_STREAMED_DETAILS = {"reasoning.text": "text", "reasoning.summary": "summary"}
"""The types of `reasoning_details` that come in pieces, each with the field that grows."""


# Servers differ in what they leave out and what they send as null, so every field may be either.
class _Function(WireModel):
    name: str | None = None
    arguments: str | dict[str, Any] | None = None
    """Some builds of llama-server send an object."""


class _Call(WireModel):
    """Any other field, such as Gemini's `extra_content`, is attached to the call."""

    model_config = ConfigDict(extra="allow")

    type: str | None = None
    index: int | None = None
    id: str | None = None
    function: _Function | None = None


class _Part(WireModel):
    text: str | None = None
    thinking: "list[_Part] | None" = None


class _Delta(WireModel):
    content: str | list[_Part] | None = None
    reasoning_details: list[dict[str, Any]] | None = None
    extra_content: dict[str, Any] | None = None
    refusal: str | None = None
    reasoning_content: str | None = None
    reasoning: str | None = None
    tool_calls: list[_Call] | None = None


class _PromptDetails(WireModel):
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None


class _Usage(WireModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    prompt_tokens_details: _PromptDetails | None = None
    prompt_cache_hit_tokens: int | None = None
    """DeepSeek's name for the cached tokens."""
    cached_tokens: int | None = None
    """Kimi's."""


class _Choice(WireModel):
    delta: _Delta | None = None
    finish_reason: str | None = None
    usage: _Usage | None = None
    """Where Kimi puts it."""


class _Event(WireModel):
    choices: list[_Choice] | None = None
    usage: _Usage | None = None
    error: dict[str, Any] | str | None = None


class _Reader:
    def __init__(self) -> None:
        self._details: list[dict[str, Any]] = []
        self._fields: dict[str, object] = {}
        """What is still to be attached to the message, once the reply has finished."""
        self._has_finished = False

    def read(self, data: str) -> Iterator[Chunk | Fault]:
        event = _Event.model_validate_json(data)
        if event.error:
            yield read_fault(event.error)
        usage = event.usage
        for choice in event.choices or ():
            usage = usage or choice.usage
            if choice.delta:
                self._keep_fields(choice.delta)
                yield from _delta_chunks(choice.delta)
            if reason := choice.finish_reason:
                self._has_finished = True
                yield Stop(_STOP_REASONS[reason]) if reason in _STOP_REASONS else Fault(reason, reason)
        if self._has_finished and self._fields:
            yield attach(self._fields, "message")
            self._fields = {}
        if usage:
            details = usage.prompt_tokens_details or _PromptDetails()
            yield Usage(
                usage.prompt_tokens or 0,
                usage.completion_tokens or 0,
                details.cached_tokens or usage.prompt_cache_hit_tokens or usage.cached_tokens or 0,
                details.cache_write_tokens or 0,
            )

    def _keep_fields(self, delta: _Delta) -> None:
        if delta.extra_content:
            self._fields["extra_content"] = delta.extra_content
        for detail in delta.reasoning_details or ():
            if not (self._details and _join_detail(self._details[-1], detail)):
                self._details.append(detail)
            self._fields["reasoning_details"] = self._details


def _join_detail(block: dict[str, Any], piece: dict[str, Any]) -> bool:
    """Adds a piece to the block that it continues, since a signature is valid only for the whole text."""
    name = _STREAMED_DETAILS.get(str(piece.get("type")))
    if not name or any(block.get(key) != piece.get(key) for key in ("type", "index")):
        return False
    if block.get("signature") and piece.get(name):
        return False
    text = f"{block.get(name) or ''}{piece.get(name) or ''}"
    block |= {key: value for key, value in piece.items() if value} | {name: text}
    return True


def _delta_chunks(delta: _Delta) -> Iterator[Chunk]:
    for name in THINKING_FIELDS:
        if thinking := getattr(delta, name):
            yield Thinking(thinking, origin=name)
            # A server that fills both fields says the same in each.
            break
    if isinstance(delta.content, list):
        for part in delta.content:
            yield from (Thinking(each.text, THINKING_IN_CONTENT) for each in part.thinking or () if each.text)
            if part.text:
                yield Text(part.text)
    elif text := delta.content or delta.refusal:
        yield Text(text)
    yield from map(_call_fragment, delta.tool_calls or ())


def _call_fragment(call: _Call) -> CallFragment:
    function = call.function or _Function()
    arguments = function.arguments
    if isinstance(arguments, dict):
        arguments = json.dumps(arguments, ensure_ascii=False)
    fields = {name: value for name, value in (call.model_extra or {}).items() if value}
    attachment = attach(fields, "part") if fields else None
    return CallFragment(call.index or 0, call.id or "", function.name or "", arguments or "", attachment)


WIRE = Wire("Chat Completions", "/chat/completions", ChatWriter, _Reader)
