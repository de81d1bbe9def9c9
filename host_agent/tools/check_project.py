"""The `check_project` tool, and a verdict in words."""

from host_agent.core.errors import ToolError
from host_agent.core.events import Evidence, Judgement, TurnEnd
from host_agent.core.tools import READ_ONLY, Arguments, Tool, ToolContext
from host_agent.hosts.host import Host

FAILING_VERDICTS = ("failed", "unchecked")
_MOST_SHOWN = 12
_MEANINGS = {
    "proved": "All scenarios pass, and one of them fails on an empty program.",
    "ran": "It runs with no fault, but no scenario shows that it does the job.",
    "built": "It compiles, and cannot be run here.",
    "unchecked": "It could not be checked here.",
    "failed": "It does not compile, crashes, or fails a scenario.",
}


def describe_judgement(judgement: Judgement | TurnEnd) -> str:
    """The evidence, with failures first, and the verdict as the last line. Empty if there is none."""
    if judgement.verdict is None:
        return ""
    # That it compiles, or runs, goes without saying where more was shown.
    implied = {"built": (), "proved": ("build", "run")}.get(judgement.verdict, ("build",))
    told = [each for each in judgement.evidence if each.status != "passed" or each.kind not in implied]
    told.sort(key=lambda each: ("failed", "not_run", "passed").index(each.status))
    lines = [_describe(each) for each in told[:_MOST_SHOWN]]
    if len(told) > _MOST_SHOWN:
        lines.append(f"And {len(told) - _MOST_SHOWN} more.")
    is_by_board = {each.kind for each in judgement.evidence if each.is_proof} == {"board"}
    meaning = _MEANINGS[judgement.verdict]
    if judgement.verdict == "proved" and is_by_board:
        meaning = "A real board printed what was expected of it."
    return "\n".join([*lines, f"Verdict: {judgement.verdict}. {meaning}"])


def _describe(evidence: Evidence) -> str:
    firmware = f" ({evidence.firmware})" if evidence.firmware else ""
    before = ", as it did before this turn" * evidence.failed_before
    title = f"{evidence.scenario or evidence.project}{firmware}: {evidence.kind}"
    detail = evidence.detail.replace("\n", "\n  ")
    return f"{title} {evidence.status.replace('_', ' ')}{before}.\n  {detail}"


class CheckArguments(Arguments):
    project: str


async def _check(arguments: CheckArguments, context: ToolContext[Host]) -> str:
    judgement = await context.host.checks.check(arguments.project, progress=context.progress)
    if judgement.verdict in FAILING_VERDICTS:
        raise ToolError(describe_judgement(judgement), "failed")
    return describe_judgement(judgement)


CHECK_PROJECT = Tool(
    name="check_project",
    description=(
        "Build a project, run it and all its scenarios, and get a verdict: proved, ran, built, unchecked or "
        "failed. Call it last, and tell the user the verdict."
    ),
    arguments=CheckArguments,
    run=_check,
    annotations=READ_ONLY,
)
