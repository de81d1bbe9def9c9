"""The `install_library` tool."""

import anyio
from pydantic import Field

from host_agent.core.errors import ToolError
from host_agent.core.tools import Annotations, Arguments, Tool, ToolContext
from host_agent.hosts.host import Host
from host_agent.tools.advice import advising

WALL_LIMIT_S = 600


class InstallArguments(Arguments):
    project: str
    names: list[str] = Field(
        [], description='As "Servo@1.2.0", "lib-servo" or "ssd1306". None: all that it lacks.'
    )


async def _install(arguments: InstallArguments, context: ToolContext[Host]) -> str:
    from device_tools.libs.report import describe

    with anyio.move_on_after(WALL_LIMIT_S):
        result = await context.host.projects.install_libraries(
            arguments.project, arguments.names, progress=context.progress
        )
        if not result.ok:
            raise ToolError(describe(result), "unavailable" if result.is_unavailable else "failed")
        return f"{describe(result)}\nNow use it, and run sim_run."
    raise ToolError(f"Stopped after {WALL_LIMIT_S} s. Call it again to get what is left.", "unavailable")


INSTALL_LIBRARY = Tool(
    name="install_library",
    description="Add Arduino libraries, block libraries or MicroPython packages to a project.",
    arguments=InstallArguments,
    run=advising(_install),
    annotations=Annotations(destructive=False),
)
