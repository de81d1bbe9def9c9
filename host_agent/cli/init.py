"""The `init` command."""

from pathlib import Path

import click

from host_agent.cli import console
from host_agent.cli.options import PATH, with_settings
from host_agent.settings import Settings


@click.command()
@click.argument("folder", type=PATH, default=".")
@click.option("--blocks", is_flag=True, help="Write the program in blocks, not as a sketch.")
@click.option("--micropython", is_flag=True, help="Write main.py, not a sketch. The default board is esp32.")
@with_settings("board")
def init(folder: Path, blocks: bool, micropython: bool, settings: Settings) -> None:
    """Make a project with a diagram, a passing scenario and a CI workflow. No file is overwritten."""
    from device_tools.project import starter

    made = starter.init(folder, board=settings.board, blocks=blocks, micropython=micropython)
    console.write_text("\n".join(f"Created {path}" for path in made))
    console.status(
        f'Run it with: aily-lex test "{folder}"\n'
        f"For CI, set the repository variable {starter.SOURCE_VARIABLE}, as {made[-1].name} explains."
    )
