"""A conversation's history as immutable tagged unions, the same for every provider."""

from dataclasses import dataclass, field
from operator import add
from typing import Literal

from host_agent.core.errors import Failure


@dataclass(frozen=True)
class Text:
    text: str
    type: Literal["text"] = "text"


@dataclass(frozen=True)
class Image:
    media_type: str
    base64: str
    type: Literal["image"] = "image"


@dataclass(frozen=True)
class Thinking:
    """The model's reasoning, kept as it came because providers want it back unchanged."""

    text: str
    origin: str = ""
    """The wire's name for the field or block that held it. An endpoint sends back only what it knows."""
    signature: str = ""
    type: Literal["thinking"] = "thinking"


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str
    """The model's own text, which should be a JSON object and may not be."""
    type: Literal["tool_call"] = "tool_call"


@dataclass(frozen=True)
class Attachment:
    """Fields that a server put on its reply and wants back, such as a signature. They are never shown."""

    text: str
    """The fields, as a JSON object."""
    owner: Literal["message", "part"] = "message"
    """`part` is the text or call directly before it."""
    type: Literal["attachment"] = "attachment"


@dataclass(frozen=True)
class Source:
    """The server and model that wrote a reply. Both are empty if that is not known."""

    server: str = ""
    """A digest of its address."""
    model: str = ""


@dataclass(frozen=True)
class Usage:
    input_tokens: int = 0
    """All of the prompt, whether cached or not."""
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(*map(add, vars(self).values(), vars(other).values()))


Content = tuple[Text | Image, ...]
ReplyPart = Text | Thinking | ToolCall | Attachment
StopReason = Literal["finished", "token_limit", "refusal", "interrupted", "paused", "invalid_calls"]
"""`paused` asks for the history to be sent again. With `invalid_calls` the calls must not run."""
CallStatus = Literal["finished", "interrupted", "never_started"]


def text_of(parts: tuple[ReplyPart | Image, ...]) -> str:
    return "".join(part.text for part in parts if isinstance(part, Text))


@dataclass(frozen=True)
class UserMessage:
    content: Content
    source: Literal["user", "runtime", "summary"] = "user"
    """Who wrote it. The runtime speaks for hooks and for an undo."""
    role: Literal["user"] = "user"


@dataclass(frozen=True)
class AssistantMessage:
    content: tuple[ReplyPart, ...]
    stop_reason: StopReason = "finished"
    usage: Usage = Usage()
    setup: str = field(default="", compare=False)
    """A digest of the model, prompt and tools that its thinking belongs to."""
    role: Literal["assistant"] = "assistant"
    author: Source = field(default=Source(), compare=False)
    prefix_changed: bool = False
    """The prompt, the tools or the messages before it are no longer those that its thinking answered."""

    @property
    def text(self) -> str:
        return text_of(self.content)

    @property
    def calls(self) -> list[ToolCall]:
        return [part for part in self.content if isinstance(part, ToolCall)]


@dataclass(frozen=True)
class ToolResult:
    """The answer to one call. A reply's results follow it directly, in call order."""

    call_id: str
    content: Content
    failure: Failure | None = None
    status: CallStatus = "finished"
    seen: tuple[tuple[str, str], ...] = field(default=(), compare=False)
    """What the call added to `ToolContext.seen`. It is never sent."""
    role: Literal["tool"] = "tool"

    @property
    def text(self) -> str:
        return text_of(self.content)


Message = UserMessage | AssistantMessage | ToolResult
