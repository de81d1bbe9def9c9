"""Turns a project or a firmware file into all that a simulation needs: a board, firmware and a diagram."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from device_tools.blocks.problems import MAX_TOLD
from device_tools.build.result import BuildFailed, BuildResult
from device_tools.errors import ProjectError
from device_tools.project import Kind, PathLike, Project, Target, load_project
from device_tools.project.firmware import Choice, choose_firmware, shown
from device_tools.project.own_parts import OwnParts, find_own_parts
from device_tools.simulate.device import SimulatedDevice
from device_tools.support.project_files import Setting, find_file
from simulator.api_level.micropython.program import VERSION, Program
from simulator.boards.catalog import DEFAULT_BOARD, Board, find_board, known_board
from simulator.circuit.diagram import Diagram
from simulator.engines import import_engine, install_micropython
from simulator.errors import InputError
from simulator.images.firmware import SUFFIXES
from simulator.parts.assemble import assemble
from simulator.support.job import Job

if TYPE_CHECKING:
    from simulator.parts.custom_chip import ChipDesign

_ON_THE_API = "on the simulated Arduino API"


@dataclass(frozen=True)
class Prepared:
    """A board, its firmware and its circuit. It can be pickled, and started any number of times."""

    folder: Path
    """The project's, to which the paths of scenarios and diagrams are relative."""
    board: Board
    firmware: Path
    elf: Path | None = None
    diagram: Diagram | None = None
    build: BuildResult | None = None
    """None for a firmware file."""
    own_parts: OwnParts = field(default_factory=OwnParts)
    omissions: tuple[str, ...] = ()
    """What the project asks for and the build did not do. Each run reports them with the wiring's faults."""
    micropython: Program | None = None
    """With it, `firmware` is the folder or the file that it was read from."""
    chips: Mapping[str, "ChipDesign"] = field(default_factory=dict)
    """The custom chips, by their type in the diagram."""
    firmware_title: str = ""
    """Which firmware runs, and on what, as in "blink.ino, built for the Arduino Uno"."""
    vcd_file: Path | None = None
    """Where wokwi.toml asks for the pins' waveforms."""
    board_name: str = ""
    """As the user or the project gives it. An FQBN's options can name the bootloader."""

    def start(
        self,
        *,
        strict: bool = False,
        on_serial: Callable[[bytes], None] | None = None,
        job: Job | None = None,
    ) -> SimulatedDevice:
        """A new circuit at time 0, checked and flashed. The caller closes it. Raises WiringError."""
        parts = {kind: chip.part_class() for kind, chip in self.chips.items()} | self.own_parts.classes()
        circuit = assemble(self.diagram, self.board, own_parts=parts, strict=strict)
        for omission in self.omissions:
            circuit.warn(omission)
        device = SimulatedDevice(circuit, on_serial=on_serial, job=job)
        if self.micropython:
            install_micropython(device.board, self.micropython)
            return device
        origins = self.build.origins if self.build else None
        fqbn = self.build.fqbn if self.build else self.board_name
        device.flash(self.firmware, elf=self.elf, project=self.folder, origins=origins, fqbn=fqbn)
        return device


def prepare(
    target: Target,
    *,
    board: str | None = None,
    libraries: Sequence[PathLike] = (),
    diagram_file: PathLike | None = None,
    prebuilt: bool = False,
    job: Job | None = None,
) -> Prepared:
    """Takes the firmware that wokwi.toml names if it is up to date, or else builds. Raises BuildFailed.

    `diagram_file` is relative to the project. `prebuilt` takes the named firmware however old it is.
    """
    project = load_project(target, job, board=board, diagram_file=diagram_file, libraries=libraries)
    try:
        if project.kind.is_firmware:
            return _from_file(project)
        if drawn := _stand_in_board(project):
            named = project.board
            caution = (
                f"{named.place}: the board '{named.text}' is not simulated, so the diagram's {drawn.title} "
                "was used. Its chip and default pins, such as SDA and LED_BUILTIN, may differ."
            )
            prepared = _from_sources(project.for_board(drawn.name), prebuilt=prebuilt)
            return replace(prepared, omissions=(caution, *prepared.omissions))
        return _from_sources(project, prebuilt=prebuilt)
    except OSError as error:
        raise ProjectError(
            f"Cannot read {error.filename or project.given_path}: {error.strerror}."
        ) from error


def _from_file(project: Project) -> Prepared:
    file, elf = project.given_path, None
    if project.kind is Kind.HEX_OR_ELF:
        built_for, elf = DEFAULT_BOARD.name, file.with_suffix(".elf")
    else:
        from simulator.api_level.sketch.image import board_of_image

        built_for = board_of_image(file)
    named = project.board if project.given_board else project.drawn_board or Setting(built_for, "")
    prepared = _prepared(project, _simulated(named), file)
    return replace(prepared, elf=elf if elf and project.job.may_touch(elf) and elf.is_file() else None)


def _from_sources(project: Project, *, prebuilt: bool) -> Prepared:
    built_for = _simulated(project.board)
    drawn = _simulated(project.drawn_board) if project.drawn_board else built_for
    # Firmware for an Uno runs on a Nano, and many projects draw the one and name the other.
    is_alike = (drawn.mcu, drawn.clock_hz) == (built_for.mcu, built_for.clock_hz) and not project.given_board
    if project.drawn_board and drawn is not built_for and not is_alike:
        raise InputError(
            f"{project.drawn_board.place} has an {drawn.title}, but the firmware is for an {built_for.title}."
        )
    engines = {"micropython"} if project.kind is Kind.MICROPYTHON else {"avr", "sketch"}
    if engines.isdisjoint(drawn.engines):
        raise _wrong_language(project, drawn)
    if project.micropython_start:
        prepared = _prepared(project, drawn, project.micropython_start)
        return replace(
            prepared,
            micropython=project.micropython,
            omissions=(*prepared.omissions, *_block_warnings(project)),
            firmware_title=Choice().title(project, f"on MicroPython {VERSION}"),
        )
    is_api_level = "sketch" in drawn.engines
    choice = choose_firmware(project, (".wasm",) if is_api_level else SUFFIXES, prebuilt=prebuilt)
    how = _ON_THE_API if is_api_level else f"built for the {built_for.title}"
    if choice.image:
        return replace(
            _prepared(project, drawn, choice.image),
            elf=choice.elf,
            firmware_title=choice.title(project, how),
            board_name=project.board.text,
        )
    from device_tools.build.pipeline import SECOND_SKETCH, build_to_simulate

    project.require_buildable()
    prepared = _prepared(project, drawn, Path())
    result = build_to_simulate(project, built_for, lambda: import_engine(built_for))
    if result.firmware is None:
        raise BuildFailed(result)
    if result.core_version:
        how += f" of core {result.core_version}"
    omissions = (*prepared.omissions, *_sentences(project.omissions), *_block_warnings(project))
    left_out = [each.file for each in result.diagnostics if each.message == SECOND_SKETCH]
    omissions += tuple(f"{file}: {SECOND_SKETCH}." for file in left_out)
    return replace(
        prepared,
        firmware=result.firmware,
        elf=result.elf,
        build=result,
        omissions=omissions,
        firmware_title=choice.title(project, how),
    )


def _sentences(settings: Sequence[Setting]) -> tuple[str, ...]:
    return tuple(f"{each.place}: {each.text}." for each in settings)


def _block_warnings(project: Project) -> tuple[str, ...]:
    return tuple(f"{each}." for each in project.generated.warnings[:MAX_TOLD]) if project.generated else ()


def _wrong_language(project: Project, board: Board) -> InputError:
    place = (project.drawn_board or project.board).place
    problem = (
        f"The {board.title} does not run MicroPython. Choose an ESP32 or a Pico."
        if project.kind is Kind.MICROPYTHON
        else f"The board '{board.name}' is not simulated for sketches, only for MicroPython's main.py."
    )
    return InputError(f"{place}: {problem}" if place else problem)


def _simulated(named: Setting) -> Board:
    with named.placing_errors():
        if known_board(named.text):
            return find_board(named.text)
        from device_tools.build.target import board_to_simulate

        return board_to_simulate(named.text)


def _prepared(project: Project, board: Board, firmware: Path) -> Prepared:
    if project.drawn_board:
        _simulated(project.drawn_board)
    own_parts = find_own_parts(project.circuit_folder, project.diagram, project.job)
    chips = _custom_chips(project, own_parts)
    return Prepared(
        project.folder,
        board,
        firmware,
        diagram=project.diagram,
        own_parts=own_parts,
        chips=chips,
        omissions=_sentences(project.unused_settings),
        firmware_title=f"{shown(firmware, project.folder)}, as given",
        vcd_file=project.vcd_file,
    )


def _custom_chips(project: Project, own_parts: OwnParts) -> dict[str, "ChipDesign"]:
    """Those that are wired and have their sources beside the diagram. A part in Python comes first."""
    diagram, job, chips = project.diagram or Diagram(), project.job, {}
    wired = {end.rpartition(":")[0] for wire in diagram.wires for end in wire}
    kinds = {each.type for each in diagram.parts if each.type.startswith("chip-") and each.id in wired}
    for kind in sorted(kinds - own_parts.classes().keys()) if kinds else ():
        if source := find_file(project.circuit_folder, f"{kind.removeprefix('chip-').lower()}.chip.c", job):
            from device_tools.build.custom_chip import build_chip

            chips[kind] = build_chip(source, job)
    return chips


def _stand_in_board(project: Project) -> Board | None:
    """The ESP32 that is drawn, where platformio.ini names one of the hundreds that have no row here."""
    drawn = project.drawn_board and known_board(project.drawn_board.text)
    is_unknown = project.environment and project.board.place and not known_board(project.board.text)
    return drawn if is_unknown and drawn and "sketch" in drawn.engines else None
