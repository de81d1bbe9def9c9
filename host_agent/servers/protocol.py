"""Every line of `aily-lex serve`, as the models from which its schema and the Node types are generated."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StrictInt, StrictStr

from device_tools.blocks.problems import Problem
from host_agent.core.errors import Failure
from host_agent.core.events import AgentEvent, TurnEnd
from host_agent.core.messages import Image, Message
from host_agent.core.tools import Arguments
from host_agent.core.user import Decision
from host_agent.servers.reports import Built, Flashed, Generated, Monitored, Report, Simulated, Tested, Viewed
from host_agent.tools.build import BuildArguments
from host_agent.tools.hardware import FlashArguments
from host_agent.tools.sim_run import Duration, SimRunArguments, Target

VERSION: Literal[1] = 1

RequestId = StrictInt | Annotated[StrictStr, Field(max_length=200)]
History = list[Annotated[Message, Field(discriminator="role")]]


class Params(Arguments):
    model_config = ConfigDict(use_attribute_docstrings=True)


class Request(Params):
    v: Literal[1]
    id: RequestId
    method: str
    session: str | None = None
    params: dict[str, Any] = Field({})


class NoParams(Params):
    pass


class OpenParams(Params):
    workspace: str = "."
    settings: dict[str, str | int | float | list[str]] = Field({})
    """By their names in settings.toml. They override the flags of `serve`, and lists add up."""
    ask: bool = True
    """False if nobody can approve or answer. What needs that is then refused."""


class ClientTool(Params):
    name: str = Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")
    description: str
    input_schema: dict[str, Any] = Field({})
    read_only: bool = False


class StartParams(Params):
    resume: str | None = None
    """A saved conversation's id, or "latest"."""
    history: History | None = None
    """The client holds the history, which may be empty, and nothing is saved to disk."""
    tools: list[ClientTool] = Field([])


class ChatParams(Params):
    text: str
    images: list[Image] = Field([])


class CompactParams(Params):
    focus: str = ""


class CancelParams(Params):
    request: RequestId


class CancelToolParams(Params):
    call_id: str


class ApproveParams(Params):
    id: str
    decision: Decision


class AnswerParams(Params):
    id: str
    text: str


class ToolResultParams(Params):
    id: str
    text: str
    images: list[Image] = Field([])
    failed: bool = False


class ToolParams(Params):
    name: str
    arguments: dict[str, Any] = Field({})


class GenerateParams(Params):
    project: str


class TestParams(Params):
    path: str = "."
    """A scenario, or a folder to search for them."""
    board: str | None = None
    target: Target = None


class ViewParams(Params):
    request: dict[str, Any] | None = None
    """A request of the live view's page. Without it, the result has the page."""


class MonitorParams(Params):
    port: str | None = None
    baud: int | None = Field(None, gt=0)
    reset: bool = False
    duration: Duration | None = None
    """Without it, it runs until `until` or a cancel."""
    until: str = ""
    close: bool = False
    """Free the port afterwards."""


class Done(Report):
    pass


class Opened(Report):
    session: str
    workspace: str


class Started(Report):
    conversation_id: str | None
    """For `resume`. Null if the client holds the history."""
    notices: list[str]
    """Of the skills and MCP servers that were left out."""


class Saved(Report):
    conversation_id: str | None
    history: History


class Undone(Report):
    text: str


class Stopping(Report):
    was_running: bool


class ListedTool(Report):
    name: str
    description: str
    input_schema: dict[str, Any]
    read_only: bool
    destructive: bool


class ToolList(Report):
    tools: list[ListedTool]


class ToolOutput(Report):
    text: str
    failure: Failure | None
    images: list[Image]
    diff: str


class SerialText(Report):
    type: Literal["serial"] = "serial"
    text: str


class ClientToolCall(Report):
    """Answer it with `tool_result`."""

    type: Literal["client_tool_call"] = "client_tool_call"
    id: str
    name: str
    arguments: dict[str, Any]


class Withdrawn(Report):
    """The approval, question or tool call with this id is no longer awaited."""

    type: Literal["withdrawn"] = "withdrawn"
    id: str


Event = AgentEvent | SerialText | ClientToolCall | Withdrawn


class ServerLine(Report):
    v: Literal[1] = VERSION


class ReadyLine(ServerLine):
    type: Literal["ready"] = "ready"
    version: str
    pid: int


class EventLine(ServerLine):
    type: Literal["event"] = "event"
    id: RequestId
    event: Event


class ResultLine(ServerLine):
    type: Literal["result"] = "result"
    id: RequestId
    result: Any


class ErrorLine(ServerLine):
    type: Literal["error"] = "error"
    id: RequestId | None
    failure: Failure | Literal["cancelled"]
    message: str
    build: Built | None = None
    """If the project did not compile."""
    problems: list[Problem] = Field(default=[])
    """If its blocks gave no code."""


@dataclass(frozen=True)
class Method:
    params: type[BaseModel]
    result: type
    needs_session: bool = True


METHODS = {
    "open": Method(OpenParams, Opened, needs_session=False),
    "cancel": Method(CancelParams, Stopping, needs_session=False),
    "approve": Method(ApproveParams, Done, needs_session=False),
    "answer": Method(AnswerParams, Done, needs_session=False),
    "tool_result": Method(ToolResultParams, Done, needs_session=False),
    "tools": Method(NoParams, ToolList, needs_session=False),
    "close": Method(NoParams, Done),
    "start": Method(StartParams, Started),
    "chat": Method(ChatParams, TurnEnd),
    "compact": Method(CompactParams, TurnEnd),
    "cancel_tool": Method(CancelToolParams, Stopping),
    "undo": Method(NoParams, Undone),
    "save": Method(NoParams, Saved),
    "tool": Method(ToolParams, ToolOutput),
    "generate": Method(GenerateParams, Generated),
    "build": Method(BuildArguments, Built),
    "simulate": Method(SimRunArguments, Simulated),
    "test": Method(TestParams, Tested),
    "flash": Method(FlashArguments, Flashed),
    "monitor": Method(MonitorParams, Monitored),
    "view": Method(ViewParams, Viewed),
}
