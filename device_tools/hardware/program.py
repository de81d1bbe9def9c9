"""What a bench is to run: a project or a firmware file, with its board and its diagram."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from device_tools.build.pipeline import build
from device_tools.errors import BuildFailed
from device_tools.flash.payload import IMAGE_SUFFIXES, choose_for_board
from device_tools.project import load_project
from device_tools.project.firmware import Choice
from device_tools.project.own_parts import OwnParts, find_own_parts
from device_tools.simulate.prepare import prepare
from simulator.boards.catalog import Board, known_board
from simulator.circuit.diagram import Diagram
from simulator.support.job import Job


@dataclass(frozen=True, eq=False)
class Program:
    target: Path
    board_name: str
    """As the user or the project gives it, with an FQBN's options."""
    board: Board | None
    diagram: Diagram | None = None
    own_parts: OwnParts = field(default_factory=OwnParts)
    libraries: Sequence[Path] = ()
    omissions: tuple[str, ...] = ()
    is_micropython: bool = False
    firmware_title: str = ""
    """Which firmware is flashed, as in "blink.ino, built for the Arduino Uno"."""


def load_program(
    target: Path,
    *,
    board: str | None = None,
    libraries: Sequence[Path] = (),
    prebuilt: bool = False,
    job: Job | None = None,
) -> Program:
    """Raises BuildFailed. A board that is not simulated is built for only when it is flashed."""
    project = load_project(target, job, board=board, libraries=libraries)
    name = project.board.text
    known = known_board(name)
    if project.micropython:
        if not (built := build(target, board=board, libraries=libraries, job=job)).ok:
            raise BuildFailed(built)
        own_parts = find_own_parts(project.circuit_folder, project.diagram, job or Job())
        title = Choice().title(project, "on the board's own MicroPython")
        return Program(
            target,
            name,
            known,
            project.diagram,
            own_parts,
            libraries,
            is_micropython=True,
            firmware_title=title,
        )
    if known and "avr" in known.engines:
        ready = prepare(target, board=board, libraries=libraries, prebuilt=prebuilt, job=job)
        flashed = target if ready.build else ready.firmware
        return Program(
            flashed,
            name,
            ready.board,
            ready.diagram,
            ready.own_parts,
            libraries,
            ready.omissions,
            firmware_title=ready.firmware_title,
        )
    if not target.is_dir() and target.suffix.lower() in IMAGE_SUFFIXES:
        flashed, title = target, f"{target.name}, as given"
    else:
        choice = choose_for_board(project, name, libraries, job or Job(), prebuilt=prebuilt)
        flashed = choice.image or target
        title = choice.title(project, f"built for the {known.title if known else name}")
    return Program(flashed, name, known, project.diagram, libraries=libraries, firmware_title=title)
