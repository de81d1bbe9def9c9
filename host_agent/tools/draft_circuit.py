"""The `draft_circuit` tool."""

from host_agent.core.tools import READ_ONLY, Arguments, Tool, ToolContext
from host_agent.hosts.host import Host
from host_agent.tools.advice import advising


class DraftArguments(Arguments):
    project: str
    board: str | None = None


async def _draft_circuit(arguments: DraftArguments, context: ToolContext[Host]) -> str:
    draft = await context.host.circuits.draft(
        arguments.project, board=arguments.board, progress=context.progress
    )
    return "\n".join([*draft.describe(), "Nothing was written. As diagram.json it would be:", draft.text])


DRAFT_CIRCUIT = Tool(
    name="draft_circuit",
    description="Draft a diagram from the program.",
    arguments=DraftArguments,
    run=advising(_draft_circuit),
    annotations=READ_ONLY,
)
