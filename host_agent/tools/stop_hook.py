"""The stop hook that gives a turn its verdict, and sends the model back to mend or prove its work."""

import copy
from pathlib import Path

from host_agent.core.call import CallRunner
from host_agent.core.errors import AgentError
from host_agent.core.events import AgentEvent, Emit, Judgement
from host_agent.core.hooks import Judge, TurnCheck
from host_agent.core.messages import ToolCall
from host_agent.core.permissions import Need, Permissions, require
from host_agent.core.tools import Arguments, Tool, ToolContext, ToolRegistry
from host_agent.core.user import User
from host_agent.hosts.host import Host
from host_agent.tools.advice import for_tools
from host_agent.tools.check_project import CHECK_PROJECT, describe_judgement

MOST_RETURNS_FOR_FAILURE = 3
_MEND = "Mend the cause. Do not weaken a scenario. If you cannot, tell the user plainly what does not work."
_OLD_FAILURE = "This failed before your change too. Mend it if the task covers it, or else tell the user."
_PROVE = (
    "No scenario shows that it does the job. Save one in the project as NAME.test.yaml, with checks that an "
    "empty program would fail, and run it. If none can show it, tell the user what was not checked."
)
_UNCHECKED = "Check it if you can, or else tell the user what was not checked."


def check_firmware(workspace: Path | str | None = None) -> TurnCheck[Host]:
    """For `Hooks(at_stop=[...])`. `workspace`, if it is given, must be the host's."""
    root = None if workspace is None else Path(workspace).resolve()

    def begin(host: Host, permissions: Permissions, user: User | None, emit: Emit) -> Judge:
        if root not in (None, host.checks.root):
            raise AgentError(f"check_firmware was given {root}, but the workspace is {host.checks.root}.")
        return _FirmwareJudge(host, permissions, user, emit)

    return TurnCheck(begin)


class _FirmwareJudge:
    def __init__(self, host: Host, permissions: Permissions, user: User | None, emit: Emit) -> None:
        self._host, self._permissions, self._user, self._emit = host, permissions, user, emit
        self._has_begun = False
        self._advice_given: list[str] = []

    async def before_changes(self) -> None:
        if not self._has_begun:
            await self._host.checks.begin(self._approve)
            self._has_begun = True

    async def judge(self, *, may_run: bool) -> Judgement:
        if not self._has_begun:
            return Judgement()
        found: list[Judgement] = []

        async def check(arguments: Arguments, context: ToolContext[Host]) -> str:
            found.append(await self._host.checks.check_changes(may_run=may_run))
            return ""

        async def relay(event: AgentEvent) -> None:
            if event.type == "approval_request":
                await self._emit(event)

        # As a call, it can ask for the approvals that a build needs.
        tool = Tool(CHECK_PROJECT.name, "", Arguments, check, annotations=CHECK_PROJECT.annotations)
        runner = CallRunner(ToolRegistry([tool]), self._host, self._permissions, user=self._user, emit=relay)
        result = await runner.run(ToolCall("", tool.name, "{}"))
        if not found:
            raise AgentError(f"The changed projects could not be checked. {result.text}", "failed")
        return found[0]

    def objection(self, judgement: Judgement) -> str | None:
        failures = [each for each in judgement.evidence if each.status == "failed"]
        not_run = {each.kind for each in judgement.evidence if each.status == "not_run"}
        if failures:
            advice = _OLD_FAILURE if all(each.failed_before for each in failures) else _MEND
        elif "board" in not_run or (judgement.verdict == "built" and "scenario" in not_run):
            advice = _UNCHECKED
        elif judgement.verdict == "ran" and any(each.kind == "run" for each in judgement.evidence):
            is_complete = not_run <= {"build"}
            advice = _PROVE if is_complete else _UNCHECKED
        else:
            return None
        if self._advice_given.count(advice) >= (MOST_RETURNS_FOR_FAILURE if advice == _MEND else 1):
            return None
        self._advice_given.append(advice)
        return f"The runtime checked what you changed.\n{for_tools(describe_judgement(judgement))}\n{advice}"

    def close(self) -> None:
        self._host.checks.end()

    async def _approve(self, file: Path) -> None:
        """Only an answer or a rule approves. `bypass` does not, or any test could be made to pass."""
        need = Need("write", str(file), "it changes a test that the user had")
        strict = copy.copy(self._permissions)
        strict.mode = "default"
        if self._permissions.mode != "bypass" or strict.allows(need):
            await require(need)
        else:
            await require(Need("hook", need.subject, f"{need.reason}, which --allow write:{file} permits"))
