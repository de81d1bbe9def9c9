"""Joins any endpoint's chunks into one assistant message."""

import json
import secrets
from dataclasses import dataclass, field

from host_agent.core.endpoint import CallFragment, Chunk, Stop
from host_agent.core.errors import EndpointError, TransientError
from host_agent.core.messages import (
    AssistantMessage,
    Attachment,
    ReplyPart,
    Source,
    StopReason,
    Text,
    Thinking,
    ToolCall,
    Usage,
)

MOST_REPLY_CHARS = 4_000_000
"""About a million tokens, which is more than any model may write in one reply."""


@dataclass
class _Draft:
    """A part of the reply that is still arriving."""

    head: Text | Thinking | CallFragment | Attachment
    pieces: list[str] = field(default_factory=list)
    name: str = ""
    signature: str = ""
    call_id: str = ""
    attachments: list[Attachment] = field(default_factory=list)

    @property
    def has_whole_arguments(self) -> bool:
        try:
            return isinstance(json.loads("".join(self.pieces)), dict)
        except (ValueError, RecursionError):
            return False


def _kind(chunk: Text | Thinking | CallFragment | Attachment) -> tuple[type, str]:
    return type(chunk), chunk.origin if isinstance(chunk, Thinking) else ""


class ReplyAssembler:
    """Takes the chunks of one reply, in order."""

    def __init__(self) -> None:
        self._drafts: list[_Draft] = []
        self._calls: dict[int, _Draft] = {}
        self._latest_call: _Draft | None = None
        self._chars = 0
        self._author = Source()
        self._usage = Usage()
        self._stop_reason: StopReason | None = None

    def add(self, chunk: Chunk) -> None:
        match chunk:
            case Text():
                if chunk.text:
                    self._extend(self._draft_for(chunk), chunk.text)
            case Thinking():
                if chunk.text or chunk.signature:
                    draft = self._draft_for(chunk)
                    self._extend(draft, chunk.text)
                    draft.signature = chunk.signature
            case CallFragment():
                draft = self._calls[chunk.index] = self._call_for(chunk)
                self._extend(draft, chunk.arguments)
                draft.name = draft.name or chunk.name
                if chunk.attachment and chunk.attachment not in draft.attachments:
                    draft.attachments.append(chunk.attachment)
            case Attachment():
                self._drafts.append(_Draft(chunk))
            case Source():
                self._author = chunk
            case Usage():
                self._usage = chunk
            case Stop():
                self._stop_reason = chunk.reason

    def finish(self) -> AssistantMessage:
        """The whole reply. Nothing of a cut stream can be trusted, so that is an error."""
        if self._stop_reason is None:
            raise TransientError("The model's reply was cut off before its end. Try again.")
        return AssistantMessage(self._parts(), self._stop_reason, self._usage, author=self._author)

    def _extend(self, draft: _Draft, piece: str) -> None:
        self._chars += len(piece)
        if self._chars > MOST_REPLY_CHARS:
            raise EndpointError(
                f"The model's reply passed {MOST_REPLY_CHARS:,} characters and was dropped. "
                "--max-output-tokens makes the service end it sooner."
            )
        draft.pieces.append(piece)

    def _draft_for(self, chunk: Text | Thinking) -> _Draft:
        last = self._drafts[-1] if self._drafts else None
        # A signature seals its block of thinking.
        if last is None or _kind(last.head) != _kind(chunk) or last.signature:
            last = _Draft(chunk)
            self._drafts.append(last)
        return last

    def _call_for(self, fragment: CallFragment) -> _Draft:
        draft = self._calls.get(fragment.index) or self._latest_call
        if draft is None or self._starts_call(fragment, draft):
            draft = self._latest_call = _Draft(fragment, call_id=fragment.id)
            self._drafts.append(draft)
        return draft

    def _starts_call(self, fragment: CallFragment, draft: _Draft) -> bool:
        # Ollama has sent index 0 for every call.
        if fragment.id not in ("", draft.call_id):
            return True
        if fragment.index not in self._calls:
            # A call's head and its arguments can come under different indexes.
            return bool(fragment.name) or draft.has_whole_arguments
        if fragment.id or not fragment.name or not draft.name:
            return False
        # With neither an index nor an id to go by, a name may start a call or only be repeated.
        return fragment.name != draft.name or (bool(fragment.arguments.strip()) and draft.has_whole_arguments)

    def _parts(self) -> tuple[ReplyPart, ...]:
        parts: list[ReplyPart] = []
        unusable_ids = {""}
        for draft in self._drafts:
            body = "".join(draft.pieces)
            match draft.head:
                case Text():
                    parts.append(Text(body))
                case Thinking(origin=origin):
                    parts.append(Thinking(body, origin, draft.signature))
                case CallFragment(id=call_id):
                    # Results are paired by id, so each call needs one of its own.
                    if call_id in unusable_ids:
                        call_id = f"call_{secrets.token_hex(8)}"
                    unusable_ids.add(call_id)
                    parts.append(ToolCall(call_id, draft.name, body.strip() or "{}"))
                    parts += draft.attachments
                case Attachment():
                    parts.append(draft.head)
        return tuple(parts)
