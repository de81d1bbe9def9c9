"""OpenAI's Responses API, used without storing anything at the service."""

import json
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from host_agent.core.endpoint import CallFragment, Chunk, ModelRequest, Stop
from host_agent.core.messages import (
    AssistantMessage,
    Content,
    Image,
    Message,
    StopReason,
    Text,
    Thinking,
    ToolCall,
    ToolResult,
    Usage,
    UserMessage,
)
from host_agent.endpoints.attachments import attach, attached_fields
from host_agent.endpoints.encoding import NO_TEXT, RequestWriter, data_url, filled
from host_agent.endpoints.failures import Fault, read_fault
from host_agent.endpoints.models import find_model
from host_agent.endpoints.providers import Provider
from host_agent.endpoints.service import Wire, WireModel

_ORIGIN = "reasoning_item"
_INCOMPLETE: dict[str, StopReason] = {"max_output_tokens": "token_limit", "content_filter": "refusal"}


class _Writer(RequestWriter):
    def __init__(self, provider: Provider, request: ModelRequest) -> None:
        fields: dict[str, object] = {"model": request.model, "stream": True, "store": False}
        if request.system_prompt:
            fields["instructions"] = request.system_prompt
        if request.tools:
            # Strict is the default here, and would make every optional argument required.
            function = {"type": "function", "strict": False}
            fields["tools"] = [
                function | {"name": spec.name, "description": spec.description, "parameters": spec.schema}
                for spec in request.tools
            ]
        if request.max_output_tokens is not None:
            fields["max_output_tokens"] = request.max_output_tokens
        if find_model(request.model).thinking != "never":
            fields["include"] = ["reasoning.encrypted_content"]
            if request.thinking == "off":
                fields["reasoning"] = {"effort": "none"}
        if request.thinking not in (None, "off"):
            fields["reasoning"] = {"effort": request.thinking, "summary": "auto"}
        super().__init__(fields, "input")

    def _write(self, message: Message) -> None:
        match message:
            case UserMessage():
                self._append({"role": "user", "content": _parts(message.content)})
            case ToolResult():
                has_images = any(isinstance(part, Image) for part in message.content)
                output = _parts(message.content) if has_images else message.text or NO_TEXT
                call_id = self._answered(message.call_id).id
                self._append({"type": "function_call_output", "call_id": call_id, "output": output})
            case AssistantMessage():
                for item in self._reply(message):
                    self._append(item)

    def _reply(self, message: AssistantMessage) -> list[dict[str, object]]:
        """No item carries its id, which the service would look for among those that it has stored."""
        items: list[dict[str, object]] = []
        for part, following in pairwise((*message.content, None)):
            match part:
                case Text() if part.text.strip():
                    content = [{"type": "output_text", "text": part.text}]
                    attached = attached_fields([following], "part")
                    items.append({"type": "message", "role": "assistant", "content": content, **attached})
                case Thinking() if part.origin == _ORIGIN and part.signature:
                    summary = [{"type": "summary_text", "text": part.text}] if part.text else []
                    items.append(
                        {"type": "reasoning", "summary": summary, "encrypted_content": part.signature}
                    )
                case ToolCall():
                    call = self._calls[part.id]
                    fields = {"call_id": call.id, "name": call.name, "arguments": call.arguments}
                    items.append({"type": "function_call", **fields})
        # Reasoning is refused without the item that it led to.
        while items[-1]["type"] == "reasoning":
            items.pop()
        return items


def _parts(content: Content) -> list[dict[str, str]]:
    return [
        {"type": "input_text", "text": part.text}
        if isinstance(part, Text)
        else {"type": "input_image", "image_url": data_url(part), "detail": "auto"}
        for part in filled(content)
    ]


class _Item(WireModel):
    type: str = ""
    call_id: str | None = None
    name: str | None = None
    arguments: str | None = None
    encrypted_content: str | None = None
    phase: str | None = None


class _InputDetails(WireModel):
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None


class _Usage(WireModel):
    input_tokens: int = 0
    output_tokens: int = 0
    input_tokens_details: _InputDetails | None = None


class _Response(WireModel):
    usage: _Usage | None = None
    incomplete_details: dict[str, Any] | None = None
    error: dict[str, Any] | None = None


class _Event(WireModel):
    type: str = ""
    delta: str = ""
    summary_index: int = 0
    item: _Item = _Item()
    response: _Response = _Response()
    error: dict[str, Any] | str | None = None


class _Reader:
    def __init__(self) -> None:
        self._calls = 0

    def read(self, data: str) -> Iterator[Chunk | Fault]:
        event = _Event.model_validate_json(data)
        item, response = event.item, event.response
        if usage := response.usage:
            details = usage.input_tokens_details or _InputDetails()
            cached, written = details.cached_tokens or 0, details.cache_write_tokens or 0
            yield Usage(usage.input_tokens, usage.output_tokens, cached, written)
        match event.type.removeprefix("response."):
            case "output_text.delta" | "refusal.delta":
                yield Text(event.delta)
            case "reasoning_summary_text.delta" | "reasoning_text.delta":
                yield Thinking(event.delta, _ORIGIN)
            case "reasoning_summary_part.added" if event.summary_index:
                yield Thinking("\n\n", _ORIGIN)
            case "output_item.done" if item.type == "reasoning":
                yield Thinking("", _ORIGIN, item.encrypted_content or "")
            case "output_item.done" if item.type == "function_call":
                yield CallFragment(self._calls, item.call_id or "", item.name or "", item.arguments or "")
                self._calls += 1
            case "output_item.done" if item.phase:
                yield attach({"phase": item.phase}, "part")
            case "completed":
                yield Stop("finished")
            case "incomplete":
                reason = str((response.incomplete_details or {}).get("reason", "incomplete"))
                yield Stop(_INCOMPLETE[reason]) if reason in _INCOMPLETE else Fault(reason, reason)
            case "failed":
                yield read_fault(response.error or "no reason given")
            case _ if event.type == "error" or event.error:
                yield read_fault(json.loads(data))


WIRE = Wire("the Responses API", "/responses", _Writer, _Reader)
