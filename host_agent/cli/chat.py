"""The `chat` command."""

import sys

import click

from host_agent.cli.options import resume_option, with_settings
from host_agent.core.errors import AgentError
from host_agent.settings import Settings


@click.command()
@resume_option
@click.option("--view", "with_view", is_flag=True, help="Show the agent's live simulation in the browser.")
@with_settings()
def chat(resume: str | None, with_view: bool, settings: Settings) -> None:
    """Talk with the agent in the current folder."""
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise AgentError("chat needs a terminal. In a script or a pipe, use: aily-lex run PROMPT")
    from host_agent.cli.running import run_to_end
    from host_agent.cli.terminal.conversation import converse

    run_to_end(converse(settings, resume, with_view=with_view))
