"""The `libs` commands."""

import sys
from pathlib import Path

import click

from host_agent.cli import console
from host_agent.cli.exit_codes import ExitCode
from host_agent.cli.options import PATH, with_settings
from host_agent.settings import Settings, load_settings

_index_option = click.option(
    "--index", metavar="URL", help="A mirror of Arduino's library index. [default: library_index]"
)


@click.group()
def libs() -> None:
    """Get a project's libraries, or search Arduino's index."""


@libs.command()
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option("--project", type=PATH, default=Path(), metavar="DIR", help="The project. [default: here]")
@click.option("--update", is_flag=True, help="Take the newest versions allowed, not the locked ones.")
@_index_option
@with_settings("board", "libraries", "mip_index", "block_registry")
def install(
    names: tuple[str, ...],
    project: Path,
    update: bool,
    index: str | None,
    settings: Settings,
) -> None:
    """Install these libraries, or all that libraries.txt, lib_deps and the includes call for.

    A NAME is Servo, Servo@1.2.2, a header such as DHT.h, a git address or a zip.
    With blocks it may be a block library, as lib-servo. With MicroPython it is a package, as ssd1306.
    """
    from device_tools.libs import report
    from device_tools.libs.pipeline import install

    with console.foreground_job(quiet=False) as job:
        result = install(
            project,
            names,
            libraries=settings.libraries,
            job=job,
            board=settings.board,
            update=update,
            index_url=index or settings.library_index,
            mip_index=settings.mip_index,
            block_registry=settings.block_registry,
        )
    console.write_text(report.describe(result))
    if not result.ok:
        sys.exit(ExitCode.UNAVAILABLE if result.is_unavailable else ExitCode.FAILED)


@libs.command()
@click.argument("words", nargs=-1, required=True)
@_index_option
def search(words: tuple[str, ...], index: str | None) -> None:
    """Search the names, descriptions and headers in Arduino's library index."""
    from device_tools.libs.index import Index
    from device_tools.libs.report import describe_search

    with console.foreground_job(quiet=False) as job:
        source = Index(job, index or load_settings().library_index)
        found = source.search(" ".join(words))
    for note in source.notes:
        console.status(note)
    console.write_text(describe_search(found))
