"""The `part_info` tool."""

from anyio import to_thread
from pydantic import Field

from host_agent.core.errors import ToolError
from host_agent.core.tools import READ_ONLY, Arguments, Tool, ToolContext
from host_agent.hosts.failures import failure_of
from host_agent.hosts.host import Host
from host_agent.tools.advice import advising
from host_agent.tools.skills import read_skill
from simulator.boards.catalog import find_board
from simulator.errors import InputError

_OWN_PART = 'For a part that is not among them, part="own" shows how to write one.'


class PartInfoArguments(Arguments):
    part: str = ""
    board: str = Field("uno", description="The example is wired to it.")


async def _part_info(arguments: PartInfoArguments, context: ToolContext[Host]) -> str:
    from device_tools.reports.part import describe

    if arguments.part.strip().lower() == "own":
        return read_skill("own-part")
    try:
        text = await to_thread.run_sync(describe, arguments.part, find_board(arguments.board))
    except InputError as error:
        raise ToolError(f"{error}\n{_OWN_PART}", failure_of(error)) from error
    return text if arguments.part.strip() else f"{text}\n{_OWN_PART}"


PART_INFO = Tool(
    name="part_info",
    description="A part type's pins, controls, attributes, state and wiring. Without a part, all the types.",
    arguments=PartInfoArguments,
    run=advising(_part_info),
    annotations=READ_ONLY,
)
