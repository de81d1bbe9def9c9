"""Recognises an ESP-IDF project, and reads which chip it is for."""

import re
from pathlib import Path

from device_tools.support.project_files import Setting, find_file
from device_tools.support.snapshot import read_source
from simulator.support.job import Job

_INCLUDES_IDF = re.compile(rb"^[^#\n]*tools/cmakev?2?/(project|idf)\.cmake", re.MULTILINE)
_TARGET = re.compile(rb'^CONFIG_IDF_TARGET="?(\w+)', re.MULTILINE)


def is_idf_project(folder: Path, job: Job) -> bool:
    """Whether its CMakeLists.txt includes ESP-IDF's build system."""
    file = find_file(folder, "cmakelists.txt", job)
    return bool(file and _INCLUDES_IDF.search(read_source(str(file)) or b""))


def configured_board(folder: Path, job: Job) -> Setting | None:
    """The FQBN of the chip that its configuration names."""
    for name in ("sdkconfig", "sdkconfig.defaults"):
        file = find_file(folder, name, job)
        if file and (found := _TARGET.search(read_source(str(file)) or b"")):
            return Setting(f"esp32:esp32:{found[1].decode()}", str(file))
    return None
