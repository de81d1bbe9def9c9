"""The Endpoint seam: messages and tools in, a stream of provider-neutral chunks out."""

from collections.abc import AsyncGenerator, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from host_agent.core.messages import Attachment, Message, Source, StopReason, Text, Thinking, Usage
from host_agent.core.settings import ThinkingEffort


@dataclass(frozen=True)
class ToolSpec:
    """A tool as the model sees it."""

    name: str
    description: str
    schema: Mapping[str, object]


@dataclass(frozen=True)
class ModelRequest:
    model: str
    system_prompt: str
    messages: Sequence[Message]
    tools: Sequence[ToolSpec] = ()
    max_output_tokens: int | None = None
    thinking: ThinkingEffort | None = None


@dataclass(frozen=True)
class CallFragment:
    """A piece of a tool call. An empty id or name repeats the one before it at this index."""

    index: int
    id: str = ""
    name: str = ""
    arguments: str = ""
    attachment: Attachment | None = None


@dataclass(frozen=True)
class Stop:
    """The model has ended its reply. A stream without one was cut."""

    reason: StopReason


Chunk = Text | Thinking | CallFragment | Attachment | Source | Usage | Stop


class Endpoint(Protocol):
    """A model service."""

    def stream(self, request: ModelRequest) -> AsyncGenerator[Chunk, None]:
        """The pieces of one reply, as they arrive. Every failure is an `EndpointError`."""

    def context_tokens(self, model: str) -> int | None:
        """The size of the model's context, if it is known."""

    async def aclose(self) -> None:
        """Close the connections that are kept between requests."""
