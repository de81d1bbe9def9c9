"""The `mcp` command."""

from pathlib import Path

import click

from host_agent.cli.options import PATH, TOOL_SETTINGS, with_settings
from host_agent.core.errors import AgentError
from host_agent.settings import Settings


@click.command()
@click.option(
    "--workspace", type=PATH, metavar="DIR", help="The folder to work in. [default: the current one]"
)
@with_settings(*TOOL_SETTINGS)
def mcp(workspace: Path | None, settings: Settings) -> None:
    """Offer the device tools to another agent, over MCP on stdin and stdout."""
    from importlib.util import find_spec

    root = (workspace or Path()).expanduser().resolve()
    # Many clients start their servers in one of these.
    if workspace is None and Path.home().resolve().is_relative_to(root):
        raise AgentError(f"{root} holds all your files. Name the folder of your projects with --workspace.")
    if find_spec("mcp") is None:
        from device_tools.support.extras import install_line

        raise AgentError(f"This needs the extra `mcp`. Install it with: {install_line('mcp')}", "unavailable")

    from pydantic import BaseModel

    # The SDK defines some 500 models, of which a server uses a few.
    BaseModel.model_config["defer_build"] = True

    from host_agent.cli.running import run_to_end
    from host_agent.servers.mcp_server import McpServer
    from host_agent.servers.pipes import standard_pipes

    async def run() -> None:
        server = McpServer(settings, root)
        async with standard_pipes() as pipes:
            await server.run(pipes)

    run_to_end(run())
