"""Flashes through a conversation's open port, so that the program's first output is kept."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from device_tools.flash import flash
from device_tools.flash.pipeline import is_image
from device_tools.flash.result import FlashResult
from device_tools.project import load_project
from device_tools.serial.speeds import project_baud
from device_tools.simulate.prepare import prepare
from host_agent.hosts.ports.open_ports import Desk
from host_agent.hosts.ports.served import SIMULATED_PORT, board_at
from simulator.errors import InputError
from simulator.support.job import Job


def board_of_project(target: Path, libraries: Sequence[Path], job: Job) -> str:
    if is_image(target):
        raise InputError(f"Name the board or the port for {target.name}.")
    project = load_project(target, job, libraries=libraries)
    return (project.drawn_board or project.board).text


def flash_at(
    desk: Desk,
    target: Path,
    port: str,
    board: str | None,
    libraries: Sequence[Path],
    job: Job,
    *,
    accept_unverified: bool,
) -> FlashResult:
    project = None if is_image(target) else load_project(target, job, board=board, libraries=libraries)
    is_source = target.is_dir() or target.suffix.lower() in (".ino", ".pde", ".py")
    is_micropython = is_source and bool(project and project.micropython)
    baud = project_baud(project) if project and is_source and not is_micropython else None
    if port.startswith(SIMULATED_PORT):
        wired_as = None
        if project and project.diagram and (is_micropython or "avr" in board_at(port).engines):
            wired_as = prepare(target, board=board, libraries=libraries, job=job)
        if is_micropython:
            desk.offer_micropython(port, is_needed=True)
        is_other_kind = desk.served.is_micropython(port) != is_micropython
        if is_other_kind or (wired_as and not desk.served.is_wired_as(port, wired_as)):
            desk.replace(port, wired_as, micropython=is_micropython)
    with desk.use(port, board, baud) as station:
        cursor = station.port.boot_cursor
        try:
            with station.unheard() if is_micropython else nullcontext():
                result = flash(
                    target,
                    station.port,
                    board=board,
                    libraries=libraries,
                    accept_unverified=accept_unverified,
                    job=job,
                )
        except BaseException:
            if station.port.boot_cursor != cursor:
                station.begin_anew()
            raise
        station.is_micropython = is_micropython or None
        station.begin_anew()
        notes = [note.replace(station.port.name, station.name) for note in result.notes]
        return replace(result, port=station.name, notes=(*notes, *station.more_notes()))
