"""Asks the compiler where its parts are, to tell one compiler from another."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from device_tools.errors import ToolchainError
from device_tools.support.snapshot import key_of, stamp
from device_tools.toolchain.advice import install_advice
from device_tools.toolchain.process import Runner
from device_tools.toolchain.store import Record, Store

_EXE = ".exe" if os.name == "nt" else ""
_DRIVERS = ("avr-gcc", "avr-g++", "avr-gcc-ar", "avr-ar", "avr-objcopy", "avr-size")
_PROGRAMS = ("cc1", "cc1plus", "lto1", "lto-wrapper", "collect2", "as", "ld")


@dataclass(frozen=True)
class Toolchain:
    version: str
    include_folders: tuple[str, ...]
    identity: str
    """Changes when a program or a C library is replaced."""


def probe_toolchain(compiler_folder: Path, mcu: str, runner: Runner, store: Store) -> Toolchain:
    drivers = [f"{compiler_folder}/{name}{_EXE}" for name in _DRIVERS]
    key = key_of("toolchain", mcu, drivers, [stamp(driver) for driver in drivers])
    record = store.recall(key) or store.remember(key, _ask(drivers[0], mcu, runner, store))
    version, include_folders, parts = record.data
    return Toolchain(version, tuple(include_folders), key_of(key, [stamp(part) for part in parts]))


def _ask(gcc: str, mcu: str, runner: Runner, store: Store) -> Record:
    with store.scratch() as scratch:
        (scratch / "probe.cpp").write_bytes(b"#include <avr/io.h>\n")
        finished = runner.run([gcc, f"-mmcu={mcu}", "-E", "-v", "probe.cpp"], scratch)
    report = finished.stderr
    includes = re.search(r"<\.\.\.> search starts here:\n(.*?)\nEnd of search list", report, re.DOTALL)
    if not finished.ok or includes is None:
        reason = next((line for line in report.splitlines() if "error: " in line), report[-300:]).strip()
        raise ToolchainError(f"{gcc} with avr-libc cannot compile for {mcu}: {reason}\n{install_advice()}")

    def search(variable: str, names: list[str]) -> list[str]:
        listed = re.search(rf"^{variable}=(.*)$", report, re.MULTILINE)
        folders = dict.fromkeys(listed[1].split(os.pathsep)) if listed else {}
        return [str(file) for folder in folders for name in names if (file := Path(folder, name)).exists()]

    libraries = ["libgcc.a", "libc.a", "libm.a", f"lib{mcu}.a", f"crt{mcu}.o", f"device-specs/specs-{mcu}"]
    parts = search("COMPILER_PATH", [name + _EXE for name in _PROGRAMS]) + search("LIBRARY_PATH", libraries)
    version = re.search(r"^gcc version (\S+)", report, re.MULTILINE)
    folders = [line.strip() for line in includes[1].split("\n")]
    return Record([version[1] if version else "unknown", folders, parts], {}, {})
