"""The endpoint for any service that streams over HTTP. A `Wire` holds all that its protocol adds."""

import hashlib
import os
from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import aclosing
from dataclasses import dataclass
from typing import Protocol
from weakref import WeakKeyDictionary

from pydantic import BaseModel, ConfigDict, ValidationError

from host_agent.core.endpoint import Chunk, ModelRequest, Stop
from host_agent.core.errors import ContextOverflow, TransientError
from host_agent.core.messages import Source, Usage
from host_agent.endpoints.attachments import addressed_to
from host_agent.endpoints.encoding import RequestWriter, WriterCache
from host_agent.endpoints.failures import Fault
from host_agent.endpoints.models import find_model
from host_agent.endpoints.providers import Provider
from host_agent.endpoints.transport import EventTransport
from host_agent.endpoints.truncation import TruncationCheck

GATEWAY_TOLERANCE = 0.1
"""An unknown server may pass each request to another host, which counts tokens a little differently."""


class WireModel(BaseModel):
    """A part of an event. Only the event's own validator is ever built, and not before it is needed."""

    model_config = ConfigDict(defer_build=True)


class ReplyReader(Protocol):
    def read(self, data: str) -> Iterator[Chunk | Fault]:
        """What the next event of a reply holds."""


@dataclass(frozen=True)
class Wire:
    name: str
    route: str
    writer: Callable[[Provider, ModelRequest], RequestWriter]
    reader: Callable[[], ReplyReader]


class ServiceEndpoint:
    def __init__(self, provider: Provider, wire: Wire, base_url: str, api_key: str) -> None:
        self._provider = provider
        self._wire = wire
        self._transport = EventTransport(provider, base_url, wire.route, api_key)
        self._server = hashlib.blake2b(self._transport.address.encode(), digest_size=8).hexdigest()
        self._writers = WriterCache(
            lambda request: wire.writer(provider, request),
            lambda reply, model: addressed_to(Source(self._server, model), provider, reply),
        )
        # Hosted services refuse a long prompt. Any other address may be Ollama's or LM Studio's.
        is_hosted = provider.needs_key and base_url.rstrip("/") in (
            provider.base_url,
            provider.other_region_url,
        )
        self._may_truncate = provider.wire == "chat_completions" and not is_hosted
        self._checks: WeakKeyDictionary[RequestWriter, TruncationCheck] = WeakKeyDictionary()
        self._reported_tokens: dict[str, int] = {}
        """Each model's context, as an overflow has named it."""

    async def stream(self, request: ModelRequest) -> AsyncGenerator[Chunk, None]:
        try:
            async with aclosing(self._stream(request)) as chunks:
                async for chunk in chunks:
                    yield chunk
        except ContextOverflow as overflow:
            if overflow.context_tokens:
                self._reported_tokens[request.model] = overflow.context_tokens
            raise

    async def _stream(self, request: ModelRequest) -> AsyncGenerator[Chunk, None]:
        writer, reader = self._writers.writer_for(request), self._wire.reader()
        has_stopped, usage = False, Usage()
        # Read on past the last event: only a response that was read to its end leaves its connection usable.
        async with aclosing(self._transport.post(writer.body())) as events:
            async for event in events:
                for chunk in self._read(reader, event.data):
                    if isinstance(chunk, Fault):
                        raise self._transport.refusal("failed in the middle of its reply", chunk)
                    if isinstance(chunk, Usage):
                        usage = chunk
                    has_stopped = has_stopped or isinstance(chunk, Stop)
                    yield chunk
        if not has_stopped:
            raise TransientError(self._transport.describe("cut off its reply"))
        if self._may_truncate:
            self._require_uncut(request, writer, usage)
        yield Source(self._server, request.model)

    def context_tokens(self, model: str) -> int | None:
        if model in self._reported_tokens:
            return self._reported_tokens[model]
        if self._provider.context_variable:
            # Such a server runs any model with the context that it was started with.
            size = os.environ.get(self._provider.context_variable, "").strip()
            return (int(size) or None) if size.isdecimal() else None
        return find_model(model).context_tokens

    async def aclose(self) -> None:
        await self._transport.aclose()

    def _read(self, reader: ReplyReader, data: str) -> list[Chunk | Fault]:
        try:
            return [] if data.strip() in ("", "[DONE]") else list(reader.read(data))
        except ValidationError:
            raise self._transport.error(f"sent something that is not {self._wire.name}", data) from None

    def _require_uncut(self, request: ModelRequest, writer: RequestWriter, usage: Usage) -> None:
        """A reply to part of a prompt looks like any other, but for its count of tokens."""
        variable = self._provider.context_variable
        if usage.cache_read_tokens and not variable:
            # Some gateways leave the cached tokens out of the prompt's count, which then says nothing.
            return
        check = self._checks.setdefault(writer, TruncationCheck(0.0 if variable else GATEWAY_TOLERANCE))
        if check.is_cut(request, usage.input_tokens):
            size = f"{variable}=64000" if variable else "a context of 64000 tokens"
            advice = f"Start it with {size} or more."
            what = f"cut the prompt to {usage.input_tokens} tokens"
            raise ContextOverflow(self._transport.describe(what, advice=advice))
