"""The `wire` command."""

from pathlib import Path

import click

from host_agent.cli import console
from host_agent.cli.options import PATH, with_settings
from host_agent.settings import Settings


@click.command()
@click.argument("project", type=PATH, default=".")
@click.option("--write", is_flag=True, help="Also save it as diagram.json, unless the project has one.")
@with_settings("board", "libraries")
def wire(project: Path, write: bool, settings: Settings) -> None:
    """Print a diagram that is drafted from a project's blocks, sketch or main.py."""
    from device_tools.project import load_project
    from device_tools.wiring import draft_circuit, save_draft

    with console.foreground_job(quiet=False) as job:
        loaded = load_project(project, job, board=settings.board, libraries=settings.libraries)
        draft = draft_circuit(loaded)
        saved = save_draft(draft, loaded) if write else None
    console.write_text(draft.text.removesuffix("\n"))
    for line in draft.describe():
        console.status(line)
    if saved:
        console.status(f"Saved as {saved}.")
