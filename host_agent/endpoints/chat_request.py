"""Writes the body of a Chat Completions request."""

import re

from host_agent.core.endpoint import ModelRequest, ToolSpec
from host_agent.core.history import without_images
from host_agent.core.messages import (
    AssistantMessage,
    Attachment,
    Content,
    Image,
    Message,
    Text,
    Thinking,
    ToolCall,
    ToolResult,
    UserMessage,
    text_of,
)
from host_agent.endpoints.attachments import attached_fields
from host_agent.endpoints.encoding import NO_TEXT, RequestWriter, data_url, filled, to_json
from host_agent.endpoints.models import find_model
from host_agent.endpoints.providers import Provider

# DeepSeek and llama-server use the first name, Ollama the second. Each wants its own back.
THINKING_FIELDS = ("reasoning_content", "reasoning")
THINKING_IN_CONTENT = "content"
"""The origin of Mistral's thinking, which is a part of the content."""


class ChatWriter(RequestWriter):
    # OpenAI refuses a longer id. Some servers number their calls anew in each reply, and want those ids back.
    usable_id = re.compile(r".{1,40}")
    ids_may_repeat = True

    def __init__(self, provider: Provider, request: ModelRequest) -> None:
        fields = self._addressing(request.model)
        if request.tools:
            fields["tools"] = [self._tool(spec) for spec in request.tools]
        if request.max_output_tokens is not None:
            fields[provider.token_limit_field] = request.max_output_tokens
        if request.thinking == "off":
            fields |= provider.thinking_off
        elif request.thinking:
            fields |= {**provider.thinking_on, **provider.thinking_effort(request.thinking)}
        super().__init__(fields, "messages")
        self._provider = provider
        self._takes_images = provider.takes_images and find_model(request.model).takes_images
        self._images: list[Image] = []
        """A tool message holds only text, so its images follow the reply's last result as the user's."""
        if request.system_prompt:
            self._append({"role": "system", "content": request.system_prompt})

    def body(self) -> bytes:
        if self._images:
            return b"".join((self._data, b",", to_json(self._tool_images()), b"]}"))
        return super().body()

    def _write(self, message: Message) -> None:
        if self._images and not isinstance(message, ToolResult):
            self._append(self._tool_images())
            self._images = []
        match message:
            case UserMessage():
                self._append(self._user(message.content))
            case ToolResult():
                self._images += [part for part in message.content if isinstance(part, Image)]
                self._append(self._result(message))
            case AssistantMessage():
                self._append(self._assistant(message))

    def _addressing(self, model: str) -> dict[str, object]:
        return {"model": model, "stream": True, "stream_options": {"include_usage": True}}

    def _tool(self, spec: ToolSpec) -> dict[str, object]:
        function = {"name": spec.name, "description": spec.description, "parameters": spec.schema}
        return {"type": "function", "function": function}

    def _image(self, image: Image) -> dict[str, object]:
        return {"type": "image_url", "image_url": {"url": data_url(image)}}

    def _result(self, result: ToolResult) -> dict[str, object]:
        call_id = self._answered(result.call_id).id
        return {"role": "tool", "tool_call_id": call_id, "content": result.text or NO_TEXT}

    def _tool_images(self) -> dict[str, object]:
        return self._user((Text("The images from the tool results above:"), *self._images))

    def _user(self, content: Content) -> dict[str, object]:
        content = filled(content)
        if not self._takes_images:
            content = without_images(content)
        # Text-only servers take a string and refuse a list of parts.
        if all(isinstance(part, Text) for part in content):
            return {"role": "user", "content": text_of(content)}
        parts = [
            {"type": "text", "text": part.text} if isinstance(part, Text) else self._image(part)
            for part in content
        ]
        return {"role": "user", "content": parts}

    def _assistant(self, message: AssistantMessage) -> dict[str, object]:
        wire: dict[str, object] = {"role": "assistant", "content": message.text}
        thoughts = [part for part in message.content if isinstance(part, Thinking)]
        for name in THINKING_FIELDS:
            thinking = "".join(thought.text for thought in thoughts if thought.origin == name)
            if thinking or name == self._provider.required_thinking_field:
                wire[name] = thinking or self._provider.no_thinking
        if any(thought.origin == THINKING_IN_CONTENT for thought in thoughts):
            wire["content"] = [
                _content_part(part) for part in message.content if isinstance(part, Text | Thinking)
            ]
        if self._calls:
            wire["tool_calls"] = self._tool_calls(message)
        return wire | attached_fields(message.content, "message")

    def _tool_calls(self, message: AssistantMessage) -> list[dict[str, object]]:
        calls: list[dict[str, object]] = []
        for part in message.content:
            if isinstance(part, ToolCall):
                call = self._calls[part.id]
                function = {"name": call.name, "arguments": call.arguments}
                calls.append({"id": call.id, "type": "function", "function": function})
            elif isinstance(part, Attachment) and calls:
                calls[-1] |= attached_fields([part], "part")
        calls[0] = {**self._provider.unsigned_call, **calls[0]}
        return calls


def _content_part(part: Text | Thinking) -> dict[str, object]:
    text: dict[str, object] = {"type": "text", "text": part.text}
    return text if isinstance(part, Text) else {"type": "thinking", "thinking": [text], "closed": True}
