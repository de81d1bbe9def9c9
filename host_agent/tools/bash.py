"""The `bash` tool."""

from pydantic import Field

from host_agent.core.errors import ToolError
from host_agent.core.tools import Arguments, Tool, ToolContext
from host_agent.hosts.host import Host


class BashArguments(Arguments):
    command: str
    timeout_s: float = Field(120, gt=0, le=3600)


async def _bash(arguments: BashArguments, context: ToolContext[Host]) -> str:
    timeout_s = arguments.timeout_s
    result = await context.host.shell.run(arguments.command, timeout_s, context.progress)
    lines = [result.output.rstrip("\n") or "[No output.]"]
    if result.left_running:
        lines.append(f"[Background processes, which end with the conversation: {result.left_running}.]")
    if result.exit_code == 0:
        return "\n".join(lines)
    if result.exit_code is None:
        lines.append(f"[Killed after {timeout_s:g} s. If it needs longer, raise timeout_s.]")
    elif result.exit_code < 0:
        lines.append(f"[Ended by signal {-result.exit_code}.]")
    else:
        lines.append(f"[Exit code {result.exit_code}.]")
    raise ToolError("\n".join(lines), "failed")


BASH = Tool(
    name="bash",
    description="Run a command in a new shell in the workspace, with no stdin.",
    prompt="Only for what no other tool does. Its changes cannot be undone.",
    arguments=BashArguments,
    run=_bash,
)
