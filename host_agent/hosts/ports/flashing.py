"""Flashes through a conversation's open port, so that the program's first output is kept."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from device_tools.flash import flash
from device_tools.flash.pipeline import is_image
from device_tools.flash.result import FlashResult
from device_tools.project import Kind, Project, load_project
from device_tools.serial.speeds import project_baud
from device_tools.simulate.prepare import prepare
from device_tools.wiring.draft import draft_for
from host_agent.hosts.ports.pool import ConnectionPool
from host_agent.hosts.ports.served import SIMULATED_PORT, board_at
from simulator.errors import InputError
from simulator.support.job import Job


def load_target(path: Path, board: str | None, libraries: Sequence[Path], job: Job) -> Project | Path:
    """The project at `path`, or the path itself for an image, which belongs to no project."""
    return path if is_image(path) else load_project(path, job, board=board, libraries=libraries)


def board_of(target: Project | Path) -> str:
    """The simulated board to flash when the caller names none."""
    if isinstance(target, Path):
        raise InputError(f"Name the board or the port for {target.name}.")
    return (target.drawn_board or target.board).text


def flash_at(
    pool: ConnectionPool,
    target: Project | Path,
    port: str,
    board: str | None,
    job: Job,
    *,
    accept_unverified: bool,
) -> FlashResult:
    """Flash through the pool's connection. A simulated board first gets the project's circuit or draft."""
    project = target if isinstance(target, Project) else None
    is_micropython = bool(project and project.kind is Kind.MICROPYTHON and project.micropython)
    baud = project_baud(project) if project and project.kind is Kind.SKETCH else None
    draft_notes: list[str] = []
    if port.startswith(SIMULATED_PORT):
        wired_as, simulated = None, board_at(port)
        is_run = is_micropython or "avr" in simulated.engines
        if project and is_run and (project.diagram or project.generated):
            wired_as = prepare(
                project, build_target="sim" if is_micropython else None, may_draft=False, job=job
            )
            if not project.diagram:
                draft = draft_for(project, simulated)
                wired_as = replace(wired_as, diagram=draft.diagram if draft.parts else None)
                draft_notes.append(f"The project has no diagram.json, so it runs {draft.summary()}.")
        if is_micropython:
            pool.offer_micropython(port, is_needed=True)
        is_other_kind = pool.served.is_micropython(port) != is_micropython
        if is_other_kind or (wired_as and not pool.served.is_wired_as(port, wired_as)):
            pool.replace(port, wired_as, micropython=is_micropython)
    with pool.use(port, board, baud) as connection:
        cursor = connection.port.boot_cursor
        try:
            with connection.hiding_repl() if is_micropython else nullcontext():
                result = flash(
                    target, connection.port, board=board, accept_unverified=accept_unverified, job=job
                )
        except BaseException:
            if connection.port.boot_cursor != cursor:
                connection.drop_old_output()
            raise
        connection.is_micropython = is_micropython or None
        connection.drop_old_output()
        notes = [note.replace(connection.port.name, connection.name) for note in result.notes]
        return replace(result, port=connection.name, notes=(*notes, *draft_notes, *connection.more_notes()))
