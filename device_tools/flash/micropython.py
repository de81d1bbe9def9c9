"""Flashes a MicroPython project: copies the files that differ, and restarts the board."""

from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace

from device_tools.build.mpy_cross import check_project
from device_tools.build.result import BuildFailed
from device_tools.errors import PortError, ProjectError
from device_tools.flash.result import FlashFailed, FlashResult
from device_tools.project import Project
from device_tools.repl.files import BoardFiles
from device_tools.repl.raw import BAUD, BoardError, NoRepl, RawRepl
from device_tools.repl.sync import Shadowed, sync
from device_tools.serial.port import SerialPort
from device_tools.support.upload_progress import Progress
from simulator.boards.catalog import Board, known_board
from simulator.errors import Cancelled

_WHOLE = "No file on the board is half-written. Flash it again."
_MOST_NAMED = 10


def flash_project(
    project: Project, port: str | SerialPort, attached: Board | None, baud: int | None, progress: Progress
) -> FlashResult:
    try:
        built = check_project(project)
    except OSError as error:
        raise ProjectError(f"Cannot read {error.filename or project.folder}: {error.strerror}.") from error
    if not built.ok:
        raise BuildFailed(built)
    if not (project.micropython and project.micropython.files):
        raise ProjectError(f"{project.folder} has no main.py, nor any other file to put on the board.")
    board = attached or (known_board(project.board.text) if project.board.place else None)
    with ExitStack() as stack:
        if isinstance(port, str):
            port = stack.enter_context(SerialPort(port, baud=baud or BAUD, board=attached))
        port.set_baud(baud or BAUD)
        result = _upload(project.micropython.files, board.title if board else "board", port, progress)
    return replace(result, build=built)


def _upload(files: Mapping[str, bytes], title: str, port: SerialPort, progress: Progress) -> FlashResult:
    try:
        repl = RawRepl(port, progress.job, may_reset=True)
        # A timer of the old program could write to a file meanwhile.
        repl.soft_reset()
        synced = sync(BoardFiles(repl), files, progress)
        repl.restart()
    except NoRepl:
        raise
    except Shadowed as error:
        with suppress(PortError):
            repl.restart()
        raise FlashFailed(str(error)) from None
    except (PortError, BoardError) as error:
        raise FlashFailed(f"{error} {_WHOLE}") from None
    except OSError as error:
        with suppress(PortError):
            repl.restart()
        raise FlashFailed(f"Cannot write {error.filename} on {port.name}: {error.strerror}.") from None
    except Cancelled:
        raise Cancelled(f"Cancelled. {_WHOLE}") from None
    names = [str(path) for path in synced.written]
    listed = ", ".join(names[:_MOST_NAMED]) + (", ..." if names[_MOST_NAMED:] else "")
    changed = f"Changed {len(names)} of {len(files)} files{': ' if names else ''}{listed}."
    written_bytes = sum(map(len, synced.written.values()))
    return FlashResult(
        port.name, title, "the raw REPL", True, written_bytes, port.baud, (changed, *synced.notes)
    )
