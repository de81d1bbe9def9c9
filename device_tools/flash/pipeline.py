"""Flashes a board: builds if needed, takes the port, uploads and verifies."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from device_tools.errors import ProjectError
from device_tools.flash.result import INCOMPLETE, FlashResult, not_verified
from device_tools.project import load_project
from device_tools.serial.lock import PortLock
from device_tools.serial.port import FASTEST_BAUD, SerialPort
from device_tools.serial.ports import choose_port, port_info
from device_tools.support.upload_progress import Progress
from simulator.errors import Cancelled, InputError
from simulator.images.firmware import SUFFIXES
from simulator.support.job import Job


def is_image(target: Path) -> bool:
    """Whether it is firmware for a real chip, or a list of such, which belongs to no project."""
    return not target.is_dir() and target.suffix.lower() in (".bin", ".uf2", ".json")


def flash(
    target: Path,
    port: str | SerialPort | None,
    *,
    board: str | None = None,
    libraries: Sequence[Path] = (),
    baud: int | None = None,
    accept_unverified: bool = False,
    job: Job | None = None,
) -> FlashResult:
    """Puts a project or a firmware file on the board at `port`. Raises BuildFailed or PortError.

    An open SerialPort is paused for the upload, and its log then has the new program's output from the
    start. None is the only USB serial port. `baud` replaces the bootloader's usual speeds.
    An upload that nothing read back raises NotVerified, unless that is accepted.
    """
    from device_tools.flash.access import require_free
    from device_tools.flash.payload import prepare_upload

    job = job or Job()
    if baud is not None and not 0 < baud <= FASTEST_BAUD:
        raise InputError(f"{baud} is no baud rate. Usual ones for an upload are 57600 and 115200.")
    if isinstance(port, SerialPort):
        monitor, name, attached = port, port.name, port.board
    else:
        monitor, name = None, choose_port(port)
        attached = info.board if (info := port_info(name)) else None
    progress = Progress(job)
    if not is_image(target) and (target.is_dir() or target.suffix.lower() not in SUFFIXES):
        project = load_project(target, job, board=board, libraries=libraries)
        if project.micropython_start:
            from device_tools.flash.micropython import flash_project

            return flash_project(project, monitor or name, attached, baud, progress)
    with nullcontext() if monitor else PortLock(name):
        try:
            upload, built = prepare_upload(target.absolute(), board, attached, libraries, baud, job)
        except OSError as error:
            raise ProjectError(f"Cannot read {error.filename or target}: {error.strerror}.") from error
        job.raise_if_cancelled()
        with monitor.paused() if monitor else nullcontext():
            name = monitor.name if monitor else name
            require_free(name)
            try:
                result = upload(name, progress)
            except Cancelled:
                state = INCOMPLETE if progress.has_written else "Nothing was written."
                raise Cancelled(f"Cancelled. {state}") from None
    if not (result.verified or accept_unverified):
        raise not_verified(result)
    return replace(result, build=built)
