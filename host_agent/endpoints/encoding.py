"""Writes request bodies. Each message is encoded once, so a step's work does not grow with the history."""

import hashlib
import json
import re
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import replace

from pydantic_core import from_json

from host_agent.core.endpoint import ModelRequest
from host_agent.core.messages import AssistantMessage, Content, Image, Message, Text, ToolCall

NO_TEXT = "(no text)"
MOST_CONVERSATIONS = 8
"""A conversation shares its endpoint with its subagents and summaries."""

_MOST_NAME_CHARS = 64


def to_json(value: object) -> bytes:
    # Servers refuse a lone surrogate, which a file name or a command line can hold.
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


def data_url(image: Image) -> str:
    return f"data:{image.media_type};base64,{image.base64}"


def filled(content: Content) -> Content:
    """Services refuse blank text, and a message with nothing in it."""
    return tuple(part for part in content if isinstance(part, Image) or part.text.strip()) or (Text(NO_TEXT),)


def _is_json_object(text: str) -> bool:
    try:
        value = from_json(text.encode())
        json.dumps(value, allow_nan=False)
    except ValueError:
        return False
    return isinstance(value, dict)


class RequestWriter(ABC):
    """The body for one conversation: an object of `fields` and, under `name`, an array that only grows.

    What is written for a message depends on nothing after it, because caches and signatures cover it.
    """

    usable_id = re.compile(r"[A-Za-z0-9_-]{1,64}")
    ids_may_repeat = False

    def __init__(self, fields: Mapping[str, object], name: str) -> None:
        self._data = bytearray(to_json({**fields, name: []}).removesuffix(b"]}"))
        self._used_ids: set[str] = set()
        self._calls: dict[str, ToolCall] = {}
        """The latest reply's calls as they were sent, by their ids in the history."""

    def add(self, message: Message) -> None:
        if isinstance(message, AssistantMessage):
            if not message.calls and not message.text.strip():
                return
            self._calls = {call.id: self._sendable(call) for call in message.calls}
        self._write(message)

    def body(self) -> bytes:
        return b"".join((self._data, b"]}"))

    @abstractmethod
    def _write(self, message: Message) -> None: ...

    def _append(self, item: object) -> None:
        if not self._data.endswith(b"["):
            self._data += b","
        self._data += to_json(item)

    def _answered(self, call_id: str) -> ToolCall:
        """A result without a call goes as it is, for the service to refuse."""
        return self._calls.get(call_id) or ToolCall(call_id, "unnamed", "{}")

    def _sendable(self, call: ToolCall) -> ToolCall:
        """Services check earlier calls, which a confused model or another service may have made."""
        call_id = call.id
        while not self.usable_id.fullmatch(call_id) or call_id in self._used_ids:
            seed = to_json([call_id, len(self._used_ids)])
            call_id = f"call_{hashlib.blake2b(seed, digest_size=8).hexdigest()}"
        if not self.ids_may_repeat:
            self._used_ids.add(call_id)
        name = re.sub(r"[^A-Za-z0-9_-]", "_", call.name)[:_MOST_NAME_CHARS] or "unnamed"
        return ToolCall(call_id, name, call.arguments if _is_json_object(call.arguments) else "{}")


class WriterCache:
    """Keeps the writers of the latest conversations, and gives each only the messages that are new."""

    def __init__(
        self,
        new_writer: Callable[[ModelRequest], RequestWriter],
        address: Callable[[AssistantMessage, str], AssistantMessage] = lambda reply, model: reply,
    ) -> None:
        """`address` makes a reply fit for the model that the request goes to."""
        self._address = address
        self._new_writer = new_writer
        self._recent: deque[tuple[ModelRequest, RequestWriter]] = deque(maxlen=MOST_CONVERSATIONS)

    def writer_for(self, request: ModelRequest) -> RequestWriter:
        messages, tools = list(request.messages), list(request.tools)
        for position, (earlier, writer) in enumerate(self._recent):  # noqa: B007
            written = len(earlier.messages)
            # Lists compare their items by identity first, so this reads no message that is unchanged.
            if earlier == replace(request, messages=messages[:written], tools=tools):
                del self._recent[position]
                break
        else:
            writer, written = self._new_writer(request), 0
        for message in messages[written:]:
            writer.add(self._address(message, request.model) if message.role == "assistant" else message)
        self._recent.appendleft((replace(request, messages=messages, tools=tools), writer))
        return writer
