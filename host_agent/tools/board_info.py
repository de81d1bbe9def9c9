"""The `board_info` tool."""

from host_agent.core.tools import READ_ONLY, Arguments, Tool, ToolContext
from host_agent.hosts.failures import as_tool_error
from host_agent.hosts.host import Host
from host_agent.tools.advice import advising
from host_agent.tools.build import BoardArgument
from simulator.boards.catalog import BOARDS, find_board
from simulator.errors import InputError


class BoardInfoArguments(Arguments):
    board: BoardArgument = None


async def _board_info(arguments: BoardInfoArguments, context: ToolContext[Host]) -> str:
    from device_tools.reports.board import describe, summarize

    if not arguments.board:
        return "\n".join([*map(summarize, BOARDS), "Name one for its memory and pins."])
    try:
        return describe(find_board(arguments.board))
    except InputError as error:
        raise as_tool_error(error) from error


BOARD_INFO = Tool(
    name="board_info",
    description="A board's chip, memory, timers and what each pin can do. Without a board, a list.",
    prompt="Check here before you choose pins for PWM, interrupts or a bus.",
    arguments=BoardInfoArguments,
    run=advising(_board_info),
    annotations=READ_ONLY,
)
