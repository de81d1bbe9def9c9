"""The `build` tool."""

from typing import Annotated

from pydantic import Field

from host_agent.core.errors import ToolError
from host_agent.core.tools import READ_ONLY, Arguments, Tool, ToolContext
from host_agent.hosts.host import Host
from host_agent.tools.advice import advising

BoardArgument = Annotated[str | None, Field(description="A name such as uno, or an FQBN.")]


class BuildArguments(Arguments):
    project: str = Field(description="A folder, or an .ino or .py file.")
    board: BoardArgument = None


async def _build(arguments: BuildArguments, context: ToolContext[Host]) -> str:
    from device_tools.build.report import describe

    result = await context.host.projects.build(
        arguments.project, board=arguments.board, progress=context.progress
    )
    if not result.ok:
        raise ToolError(describe(result), "did_not_compile")
    return describe(result)


BUILD = Tool(
    name="build",
    description="Compile a sketch, blocks or MicroPython. Reports errors by line, and flash and RAM use.",
    prompt="Give each project a folder of its own, as in blink/blink.ino. Mend the first error first.",
    arguments=BuildArguments,
    run=advising(_build),
    annotations=READ_ONLY,
)
