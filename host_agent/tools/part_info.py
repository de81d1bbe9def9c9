"""The `part_info` tool."""

from anyio import to_thread
from pydantic import Field

from host_agent.core.tools import READ_ONLY, Arguments, Tool, ToolContext
from host_agent.hosts.failures import as_tool_error
from host_agent.hosts.host import Host
from simulator.boards.catalog import find_board
from simulator.errors import InputError


class PartInfoArguments(Arguments):
    part: str = ""
    board: str = Field("uno", description="The example is wired to it.")


async def _part_info(arguments: PartInfoArguments, context: ToolContext[Host]) -> str:
    from device_tools.reports.part import describe

    try:
        return await to_thread.run_sync(describe, arguments.part, find_board(arguments.board))
    except InputError as error:
        raise as_tool_error(error) from error


PART_INFO = Tool(
    name="part_info",
    description="A part type's pins, controls, attributes, state and wiring. Without a part, all the types.",
    arguments=PartInfoArguments,
    run=_part_info,
    annotations=READ_ONLY,
)
