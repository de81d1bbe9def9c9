"""Chooses an installed builder, asks for approval, and puts its outcome into a BuildResult."""

import hashlib
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from device_tools.build.block_diagnostics import with_blocks
from device_tools.build.diagnostics import DiagnosticReader
from device_tools.build.outside import aily_builder, arduino_cli, esp_idf, platformio
from device_tools.build.outside.boards import fqbn_of
from device_tools.build.outside.request import CoreMissing, Outcome, Request
from device_tools.build.outside.staging import FLAG_FILES
from device_tools.build.result import BuildResult, Diagnostic
from device_tools.errors import ToolchainError
from device_tools.project import Project
from device_tools.support.locks import held
from device_tools.support.project_files import require_inside
from device_tools.support.snapshot import key_of, read_source
from device_tools.support.sources import headers_in, subfolders
from device_tools.toolchain.machine_faults import require_no_machine_fault
from device_tools.toolchain.store import KEPT_S
from simulator.boards.catalog import known_board
from simulator.errors import InputError
from simulator.support.cache import cache_folder, prune


class Builder(Protocol):
    NAME: str

    def find(self) -> str | None: ...
    def can_build(self, request: Request) -> bool: ...
    def build(self, program: str, request: Request) -> Outcome: ...


BUILDERS: tuple[Builder, ...] = (arduino_cli, aily_builder, platformio, esp_idf)
KEPT_FOLDERS = 16
"""One for each project and board. A count, since measuring an ESP32 build visits thousands of files."""
LOCK = "build.lock"
_PLACE = re.compile(r"^(In file included from | +from )?((?:[A-Za-z]:)?[^:\n]+)(?=:\d)", re.MULTILINE)


def build_outside(project: Project) -> BuildResult:
    name, environment, job = project.board.text, project.environment, project.job
    if not (environment or project.is_idf):
        project.require_buildable()
    elif environment and not environment.is_for(name):
        raise InputError(f"{environment.ini.file} has no environment for the board '{name}'.")
    board = name if environment and not known_board(name) else fqbn_of(name)
    sketch = environment.name if environment else "" if project.aily else str(project.code.tabs[:1])
    key = key_of(str(project.folder), board, sketch)
    # PlatformIO finds its project's libraries itself.
    folders = [*project.libraries, *([] if environment else project.library_folders)]
    found = project.aily.among_libraries(_libraries_in(folders)) if project.aily else _libraries_in(folders)
    request = Request(project, board, found, cache_folder("outside") / key[:16], job)
    lacks: list[str] = []
    able: Sequence[Builder] = (
        [esp_idf] if project.is_idf else [each for each in BUILDERS if each.can_build(request)]
    )
    for builder in able:
        if program := builder.find():
            _ask_approval(builder, request)
            job.progress(f"Building for {board} with {builder.NAME}")
            try:
                result = _as_result(_build_alone(builder, program, request), builder, request)
                return with_blocks(result, project)
            except CoreMissing as error:
                lacks.append(str(error))
    if project.is_idf:
        raise ToolchainError(
            f"{project.folder} is an ESP-IDF project, and idf.py was not found. {esp_idf.ADVICE}"
        )
    wanted = " or ".join(builder.NAME for builder in able)
    place = f"{project.board.place}: " if project.board.place else ""
    raise ToolchainError(
        "\n".join(lacks)
        or f"{place}Building for the board '{name}' needs {wanted}. None is installed. "
        "Put one on PATH. `aily-lex doctor` shows which are found."
    )


def _libraries_in(folders: Sequence[Path]) -> tuple[Path, ...]:
    found: list[Path] = []
    for folder in (each.absolute() for each in folders):
        is_library = (folder / "library.properties").is_file() or headers_in(folder)
        found += [folder] if is_library else subfolders(folder)
    return tuple(dict.fromkeys(found))


def _ask_approval(builder: Builder, request: Request) -> None:
    project, job = request.project, request.job
    if environment := project.environment:
        scripts = (re.sub(r"^(pre|post):", "", each.text) for each in environment.values("extra_scripts"))
        files = [environment.ini.file, *(environment.folder / each for each in scripts)]
        reason = f"{environment.ini.file} can run scripts, and those of the platforms and libraries it names"
    elif project.is_idf:
        files = esp_idf.scripts(project)
        reason = f"{files[0]} can run programs, and so can the components that it names"
    elif files := [file for name in FLAG_FILES if (file := project.file(name, project.code.folder))]:
        reason = f"{files[0]} has compiler flags, which could run programs"
    elif job.folders is not None or builder.NAME == platformio.NAME:
        reason = f"{builder.NAME} is not kept to the project's folders"
    else:
        return
    contents = [read_source(str(require_inside(file, job))) for file in files]
    state = f" with SHA-256 {hashlib.sha256(ascii(contents).encode()).hexdigest()}" if files else ""
    job.permit_code(f"run {builder.NAME} on {project.folder}{state}", reason)


def _build_alone(builder: Builder, program: str, request: Request) -> Outcome:
    request.output.mkdir(parents=True, exist_ok=True)
    os.utime(request.folder)
    prune(request.folder.parent, most_entries=KEPT_FOLDERS, kept_s=KEPT_S, check_unused=_require_unlocked)
    with held(request.folder / LOCK, request.job):
        return builder.build(program, request)


def _require_unlocked(folder: Path) -> None:
    """Raises TimeoutError while a build is running in the folder."""
    from filelock import FileLock

    with FileLock(folder / LOCK, timeout=0):
        pass


def _as_result(outcome: Outcome, builder: Builder, request: Request) -> BuildResult:
    def original(place: re.Match[str]) -> str:
        file = Path(os.path.normpath((outcome.base or request.output) / place[2]))
        known = outcome.originals.get(file) or (file if file.is_file() else place[2])
        return f"{place[1] or ''}{known}"

    generated = request.project.code.tabs[0] if request.project.generated else None

    def quotable(file: str) -> bytes | None:
        return read_source(file) if request.job.may_touch(Path(file)) or Path(file) == generated else None

    ran = outcome.ran
    firmware = outcome.firmware if ran.code == 0 else None
    if ran.code:
        require_no_machine_fault(builder.NAME, ran.code, ran.output, request.folder)
    reader = DiagnosticReader(request.project.folder, quotable, generated)
    reader.libraries = outcome.libraries
    found = reader.read([_PLACE.sub(original, ran.output)])
    if firmware:
        found = [each for each in found if each.severity != "error"]
    elif not any(each.severity == "error" for each in found):
        found.append(
            Diagnostic(None, None, "error", f"{builder.NAME} made no firmware, and said: {ran.tail}")
        )
    board, elf = known_board(request.board), firmware and firmware.with_suffix(".elf")
    return BuildResult(
        ok=firmware is not None,
        fqbn=request.board,
        mcu=board.mcu if board else "",
        clock_hz=board.clock_hz if board else 0,
        diagnostics=tuple(found),
        firmware=firmware,
        elf=elf if elf and elf.is_file() else None,
        flash_bytes=outcome.flash[0],
        flash_limit_bytes=outcome.flash[1],
        ram_bytes=outcome.ram[0],
        ram_limit_bytes=outcome.ram[1],
        libraries=outcome.libraries,
        builder=builder.NAME,
        upload=outcome.upload,
    )
