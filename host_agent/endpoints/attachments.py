"""Decides how much of a reply's thinking and attachments goes back in a request."""

import json
from collections.abc import Iterable, Mapping
from typing import Literal

from host_agent.core.history import without_thinking
from host_agent.core.messages import AssistantMessage, Attachment, Source
from host_agent.endpoints.models import Model, find_model
from host_agent.endpoints.providers import Provider


def attach(fields: Mapping[str, object], owner: Literal["message", "part"]) -> Attachment:
    return Attachment(json.dumps(fields, ensure_ascii=False), owner)


def attached_fields(parts: Iterable[object], owner: Literal["message", "part"]) -> dict[str, object]:
    """The fields of these parts' attachments. A later value replaces an earlier one."""
    fields: dict[str, object] = {}
    for part in parts:
        if isinstance(part, Attachment) and part.owner == owner:
            fields |= json.loads(part.text)
    return fields


def addressed_to(reader: Source, provider: Provider, reply: AssistantMessage) -> AssistantMessage:
    """The reply as `reader` gets it: whole if it wrote it, and without what it would refuse."""
    author = reply.author
    if author == Source():
        # With no record of the author, only an unchanged model and prompt show that it is the same.
        keep_unsigned = bool(provider.required_thinking_field)
        return without_thinking(reply, keep_unsigned=keep_unsigned) if reply.prefix_changed else reply
    if author.server != reader.server:
        return without_thinking(reply)
    if author.model != reader.model or (reply.prefix_changed and _signs_prefix(provider, reader.model)):
        return without_thinking(reply, keep_unsigned=True)
    return reply


def _signs_prefix(provider: Provider, model: str) -> bool:
    """Claude's signatures cover all that came before. On its protocol, an unknown name may be Claude's."""
    return "claude" in model.lower() or (provider.wire == "anthropic" and find_model(model) == Model())
