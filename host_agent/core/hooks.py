"""A program's own say in a turn: before and after each tool, and when the model stops."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, Protocol

from host_agent.core.events import Emit, Judgement
from host_agent.core.messages import Message, ToolCall, ToolResult
from host_agent.core.permissions import Permissions
from host_agent.core.tools import HostT
from host_agent.core.user import User


@dataclass(frozen=True)
class Verdict:
    """`allow` only means that the hook has no objection. The permission rules still apply."""

    action: Literal["allow", "block", "ask"]
    reason: str = ""


BeforeTool = Callable[[ToolCall], Awaitable[Verdict | None]]
AfterTool = Callable[[ToolCall, ToolResult], Awaitable[Verdict | None]]
"""Blocking keeps the result from the model."""
AtStop = Callable[[Sequence[Message], int], Awaitable[str | None]]
"""Takes this turn's messages and how often it has sent the model back. Text sends the model back to work."""


class Judge(Protocol):
    """Works out the verdict of one turn, its subagents' work included."""

    async def before_changes(self) -> None:
        """Called before calls that may change something."""

    async def judge(self, *, may_run: bool) -> Judgement:
        """The verdict on things as they are. Without `may_run` it must be quick, and ask nothing."""

    def objection(self, judgement: Judgement) -> str | None:
        """Text that sends the model back to work."""

    def close(self) -> None:
        """The turn is over."""


@dataclass(frozen=True)
class TurnCheck(Generic[HostT]):
    """A stop hook that follows the whole turn, and gives it a verdict."""

    begin: Callable[[HostT, Permissions, User | None, Emit], Judge]


@dataclass
class Hooks:
    """Hooks run in order. One that raises blocks the call, or ends the turn with an error."""

    before_tool: list[BeforeTool] = field(default_factory=list)
    after_tool: list[AfterTool] = field(default_factory=list)
    at_stop: list[AtStop | TurnCheck[Any]] = field(default_factory=list)
