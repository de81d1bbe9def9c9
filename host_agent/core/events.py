"""What a turn tells its caller. Each event is plain data, tagged by `type`."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Literal

from host_agent.core.errors import Failure
from host_agent.core.messages import CallStatus, Image, Usage
from host_agent.core.permissions import Kind

EndReason = Literal["completed", "cancelled", "step_limit", "token_limit", "repeating", "error"]
TurnVerdict = Literal["proved", "ran", "built", "unchecked", "failed"]
CompactionCause = Literal["automatic", "overflow", "requested"]


@dataclass(frozen=True)
class TurnStart:
    model: str
    type: Literal["turn_start"] = "turn_start"


@dataclass(frozen=True)
class TextDelta:
    text: str
    type: Literal["text_delta"] = "text_delta"


@dataclass(frozen=True)
class ThinkingDelta:
    text: str
    type: Literal["thinking"] = "thinking"


@dataclass(frozen=True)
class ToolCallStart:
    call_id: str
    name: str
    arguments: str
    """The model's own text, which should be a JSON object and may not be."""
    type: Literal["tool_call_start"] = "tool_call_start"


@dataclass(frozen=True)
class ToolCallProgress:
    call_id: str
    message: str
    type: Literal["tool_call_progress"] = "tool_call_progress"


@dataclass(frozen=True)
class ToolCallEnd:
    call_id: str
    name: str
    output: str
    """What the model reads."""
    failure: Failure | None
    status: CallStatus
    diff: str = ""
    """What the call changed in files, as a unified diff. The model does not see it."""
    images: tuple[Image, ...] = ()
    type: Literal["tool_call_end"] = "tool_call_end"


@dataclass(frozen=True)
class ApprovalRequest:
    id: str
    call_id: str
    name: str
    arguments: str
    kind: Kind
    subject: str
    reason: str
    type: Literal["approval_request"] = "approval_request"


@dataclass(frozen=True)
class Question:
    id: str
    call_id: str
    text: str
    options: tuple[str, ...]
    """Suggestions. Any text is an answer."""
    type: Literal["question"] = "question"


@dataclass(frozen=True)
class ContextBudget:
    """The size of the request that is about to be sent."""

    used_tokens: int
    limit_tokens: int
    type: Literal["context_budget"] = "context_budget"


@dataclass(frozen=True)
class Compaction:
    cause: CompactionCause
    before_tokens: int
    after_tokens: int
    type: Literal["compaction"] = "compaction"


@dataclass(frozen=True)
class TurnError:
    """Why the turn is ending unfinished. A failed tool call is no such error: the model hears of it."""

    message: str
    failure: Failure
    retry_in_s: float | None = None
    """If set, the turn goes on: the request is sent again, and what had arrived of its reply is void."""
    type: Literal["error"] = "error"


@dataclass(frozen=True)
class Evidence:
    """One check behind a verdict."""

    project: str
    kind: Literal["build", "run", "scenario", "board"]
    status: Literal["passed", "failed", "not_run"]
    detail: str
    scenario: str = ""
    """The scenario's file."""
    firmware: str = ""
    """Which firmware ran, and on what."""
    is_proof: bool = False
    """It passed, and would not with an empty program."""
    failed_before: bool = False
    """It also failed before the turn."""


@dataclass(frozen=True)
class Judgement:
    """A verdict with its evidence."""

    verdict: TurnVerdict | None = None
    evidence: tuple[Evidence, ...] = ()


@dataclass(frozen=True)
class TurnEnd:
    """The last event of every turn."""

    reason: EndReason
    steps: int
    usage: Usage
    verdict: TurnVerdict | None = None
    """On the projects that the turn changed. None if there are none."""
    evidence: tuple[Evidence, ...] = ()
    type: Literal["turn_end"] = "turn_end"


AgentEvent = (
    TurnStart
    | TextDelta
    | ThinkingDelta
    | ToolCallStart
    | ToolCallProgress
    | ToolCallEnd
    | ApprovalRequest
    | Question
    | ContextBudget
    | Compaction
    | TurnError
    | TurnEnd
)
Emit = Callable[[AgentEvent], Awaitable[None]]
