"""The `tool` command."""

import sys

import click

from host_agent.cli import console
from host_agent.cli.exit_codes import EXIT_CODES
from host_agent.cli.options import TOOL_SETTINGS, with_settings
from host_agent.settings import Settings

_WITH_MEMORY = ("sim_start", "sim_step", "sim_control", "sim_inspect", "sim_stop", "get_changed_files")
_ON_PORTS = ("flash", "serial_read", "serial_write")


@click.command()
@click.argument("name")
@click.argument("arguments", metavar="[JSON]", default="{}")
@with_settings(*TOOL_SETTINGS)
def tool(name: str, arguments: str, settings: Settings) -> None:
    """Call one tool in the current folder and print what the model would see.

    JSON is an object of its arguments, or - to read them from stdin.
    """
    from host_agent.assembly import create_host
    from host_agent.cli.running import run_to_end
    from host_agent.core.call import CallRunner
    from host_agent.core.events import AgentEvent
    from host_agent.core.messages import ToolCall, ToolResult
    from host_agent.core.permissions import Permissions
    from host_agent.core.tools import ToolRegistry
    from host_agent.tools.catalog import get_all_tools

    async def show(event: AgentEvent) -> None:
        if event.type == "tool_call_progress" and sys.stderr.isatty():
            console.status(event.message)

    if arguments == "-":
        arguments = sys.stdin.buffer.read().decode("utf-8-sig", "surrogateescape")

    async def call() -> ToolResult:
        host = create_host(settings)
        permissions = Permissions(settings.permission_mode, settings.allow)
        tools = ToolRegistry(get_all_tools())
        if name not in (each.name for each in tools):
            from host_agent.core.skills import loading_tools
            from host_agent.tools.skills import get_builtin_skills

            tools.register(loading_tools(get_builtin_skills()))
        runner = CallRunner(tools, host, permissions, emit=show)
        try:
            return await runner.run(ToolCall("cli", name, arguments))
        finally:
            await host.aclose()

    result = run_to_end(call())
    console.write_text(result.text)
    if images := sum(part.type == "image" for part in result.content):
        console.status(f"[Images that a model would also get: {images}.]")
    if name in _WITH_MEMORY or (name in _ON_PORTS and settings.host == "sim"):
        console.status("[Each `tool` command starts anew: no simulated board or record of changes is kept.]")
    sys.exit(EXIT_CODES[result.failure])
