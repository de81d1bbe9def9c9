"""The `install_library` tool."""

import anyio
from pydantic import Field

from host_agent.core.errors import ToolError
from host_agent.core.tools import Annotations, Arguments, Tool, ToolContext
from host_agent.hosts.host import Host

WALL_LIMIT_S = 600


class InstallArguments(Arguments):
    project: str
    names: list[str] = Field([], description='As "Servo" or "Servo@1.2.0". None: all that the project lacks.')


async def _install(arguments: InstallArguments, context: ToolContext[Host]) -> str:
    from device_tools.libs.report import describe

    with anyio.move_on_after(WALL_LIMIT_S):
        result = await context.host.projects.install_libraries(
            arguments.project, arguments.names, progress=context.progress
        )
        if not result.ok:
            raise ToolError(describe(result), "unavailable" if result.is_unavailable else "failed")
        return f"{describe(result)}\nNow build it with sim_run."
    raise ToolError(f"Stopped after {WALL_LIMIT_S} s. Call it again to get what is left.", "unavailable")


INSTALL_LIBRARY = Tool(
    name="install_library",
    description="Download Arduino libraries for a project, with their dependencies.",
    arguments=InstallArguments,
    run=_install,
    annotations=Annotations(destructive=False),
)
