"""Checks a MicroPython project's syntax with mpy-cross. What goes on the board is the sources."""

import os
import re
import subprocess
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from device_tools.build.diagnostics import printable
from device_tools.build.outside.boards import is_avr
from device_tools.build.result import BuildResult, Diagnostic
from device_tools.errors import ToolchainError
from device_tools.project import Project
from device_tools.toolchain.machine_faults import require_no_machine_fault
from device_tools.toolchain.process import without_secrets
from simulator.boards.catalog import find_known_board, known_board
from simulator.errors import InputError

_ARCHITECTURES = {"esp32c3": "rv32imc", "rp2040": "armv6m"}
"""For @native, @viper and assembly. The other chips are Xtensa."""
_PATIENCE_S = 30
_ERROR = re.compile(r"(?:line (\d+)[^\n]*\n)?^(\w+Error: .*)", re.MULTILINE)


def check_project(project: Project) -> BuildResult:
    """Finds the first error of each .py file. The result's `firmware` is where the files were read from."""
    program, name = project.micropython, project.board.text
    assert program
    with project.board.placing_errors():
        board = known_board(name) if ":" in name else find_known_board(name)
        if is_avr(name):
            raise InputError(f"The board '{name}' does not run MicroPython. Choose an ESP32 or a Pico.")
    mcu, found = board.mcu if board else "", []
    with TemporaryDirectory() as folder:
        for path, content in program.files.items():
            project.job.raise_if_cancelled()
            if path.endswith(".py") and (said := _complaint(content, mcu, Path(folder))):
                each = _diagnostic(program.shown_as.get(path, path), content, said)
                block = program.origins.get(each.line or 0)
                found.append(replace(each, message=f"{each.message} [{block}]") if block else each)
    return BuildResult(
        ok=not found,
        fqbn=f"MicroPython on {board.name if board else name}",
        mcu=mcu,
        clock_hz=board.clock_hz if board else 0,
        diagnostics=tuple(found),
        firmware=None if found else project.micropython_start or project.folder,
        builder="mpy-cross",
    )


def _complaint(content: bytes, mcu: str, folder: Path) -> str:
    import mpy_cross  # type: ignore[import-untyped]

    # A copy, since on Windows the program cannot open a name outside the system's code page.
    (folder / "file.py").write_bytes(content)
    architecture = _ARCHITECTURES.get(mcu, "xtensawin")
    command = [mpy_cross.mpy_cross, f"-march={architecture}", "-X", "heapsize=32M", "file.py"]
    mpy_cross.fix_perms()
    try:
        ran = subprocess.run(
            command,
            cwd=folder,
            env=without_secrets(os.environ),
            capture_output=True,
            timeout=_PATIENCE_S,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise ToolchainError(f"mpy-cross does not run: {error}") from None
    said = (ran.stdout + ran.stderr).decode(errors="replace")
    if ran.returncode and not _ERROR.search(said):
        require_no_machine_fault("mpy-cross", ran.returncode, said, folder)
    return (said.strip() or f"mpy-cross ended with code {ran.returncode}") if ran.returncode else ""


def _diagnostic(name: str, content: bytes, said: str) -> Diagnostic:
    found = _ERROR.search(said)
    line = int(found[1]) if found and found[1] else None
    lines = content.splitlines()
    source = lines[line - 1].decode(errors="replace") if line and line <= len(lines) else None
    message = printable(found[2].strip() if found else said[-400:])
    return Diagnostic(name, line, "error", message, source=source and printable(source))
