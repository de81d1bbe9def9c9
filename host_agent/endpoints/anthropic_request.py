"""Writes the body of an Anthropic Messages request."""

import json

from host_agent.core.endpoint import ModelRequest, ToolSpec
from host_agent.core.errors import EndpointError
from host_agent.core.messages import AssistantMessage, Image, Message, Text, Thinking, ToolCall, ToolResult
from host_agent.endpoints.encoding import RequestWriter, filled, to_json
from host_agent.endpoints.models import find_model
from host_agent.endpoints.providers import BUDGET_TOKENS, Provider

Block = dict[str, object]

SMALLEST_BUDGET_TOKENS = 1024

_CACHE_MARK: Block = {"cache_control": {"type": "ephemeral"}}
_CACHE_MARK_MEMBER = b"," + to_json(_CACHE_MARK)[1:-1]


def content_block(part: Text | Image) -> Block:
    if isinstance(part, Text):
        return {"type": "text", "text": part.text}
    return {"type": "image", "source": {"type": "base64", "media_type": part.media_type, "data": part.base64}}


def tool_definition(spec: ToolSpec) -> Block:
    return {"name": spec.name, "description": spec.description, "input_schema": spec.schema}


def _limits(request: ModelRequest) -> Block:
    model = find_model(request.model)
    reply_tokens = request.max_output_tokens or model.reply_tokens
    fields: Block = {"max_tokens": reply_tokens}
    if request.thinking == "off":
        fields["thinking"] = {"type": "disabled"}
    elif request.thinking and model.thinking == "adaptive":
        fields["thinking"] = {"type": "adaptive", "display": "summarized"}
        fields["output_config"] = {"effort": request.thinking}
    elif request.thinking:
        if reply_tokens <= SMALLEST_BUDGET_TOKENS:
            problem = f"To think, {request.model} needs a reply limit above {SMALLEST_BUDGET_TOKENS} tokens."
            raise EndpointError(f"{problem} Raise the limit, or turn thinking off.", "bad_input")
        # The budget comes out of the reply's limit, so half is left for the answer.
        budget = max(SMALLEST_BUDGET_TOKENS, min(BUDGET_TOKENS[request.thinking], reply_tokens // 2))
        fields["thinking"] = {"type": "enabled", "budget_tokens": budget}
    return fields


class AnthropicWriter(RequestWriter):
    """Neighbours of one role share a message, since all results must be in the one after their calls.

    Of the four cache marks allowed, one ends the tools and one the system prompt. The others end the last two
    user messages: the last writes the cache, and the one before finds it however many blocks lie between.
    """

    def __init__(self, provider: Provider, request: ModelRequest) -> None:
        fields: Block = {"model": request.model, "stream": True, **_limits(request)}
        if request.tools:
            *tools, last = map(tool_definition, request.tools)
            fields["tools"] = [*tools, last | _CACHE_MARK]
        if request.system_prompt.strip():
            fields["system"] = [content_block(Text(request.system_prompt)) | _CACHE_MARK]
        super().__init__(fields, "messages")
        self._role = ""
        self._mark_offsets: list[int] = []

    def body(self) -> bytes:
        pieces: list[bytes | memoryview] = []
        data, start = memoryview(self._data), 0
        for offset in self._mark_offsets:
            pieces += [data[start:offset], _CACHE_MARK_MEMBER]
            start = offset
        return b"".join([*pieces, data[start:], b"]}]}" if self._role else b"]}"])

    def _write(self, message: Message) -> None:
        if isinstance(message, AssistantMessage):
            self._extend("assistant", self._reply(message))
            return
        blocks = [content_block(part) for part in filled(message.content)]
        if isinstance(message, ToolResult):
            result: Block = {"type": "tool_result", "tool_use_id": self._answered(message.call_id).id}
            blocks = [result | {"content": blocks, "is_error": message.failure is not None}]
        earlier = self._mark_offsets[:-1] if self._role == "user" else self._mark_offsets
        self._extend("user", blocks)
        # Just inside the brace that closes the last block.
        self._mark_offsets = [*earlier[-1:], len(self._data) - 1]

    def _extend(self, role: str, blocks: list[Block]) -> None:
        if role != self._role:
            self._data += b'%s{"role":"%s","content":[' % (b"]}," if self._role else b"", role.encode())
            self._role = role
        for block in blocks:
            self._append(block)

    def _reply(self, message: AssistantMessage) -> list[Block]:
        blocks: list[Block] = []
        for part in message.content:
            match part:
                case Text() if part.text.strip():
                    # A paused reply ends the request, where white space at its end is refused.
                    is_paused = message.stop_reason == "paused"
                    blocks.append(content_block(Text(part.text.rstrip()) if is_paused else part))
                case Thinking(origin="thinking") if part.signature:
                    blocks.append({"type": "thinking", "thinking": part.text, "signature": part.signature})
                case Thinking(origin="redacted_thinking"):
                    blocks.append({"type": "redacted_thinking", "data": part.signature})
                case ToolCall():
                    call = self._calls[part.id]
                    arguments = json.loads(call.arguments)
                    blocks.append({"type": "tool_use", "id": call.id, "name": call.name, "input": arguments})
        # A message may not end in thinking, as one that was cut short can.
        while blocks[-1]["type"] in ("thinking", "redacted_thinking"):
            blocks.pop()
        return blocks
