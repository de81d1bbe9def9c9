"""Finds what the `library.json` files of a PlatformIO project ask of a build, which is not applied."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from device_tools.errors import ProjectError
from device_tools.support.project_files import Setting, find_file, read_settings
from device_tools.support.sources import subfolders
from simulator.support.job import Job

_SHAPING_KEYS = ("flags", "unflags", "srcFilter", "srcDir", "includeDir", "extraScript")
"""The others only steer how PlatformIO finds and archives libraries."""
_USUAL_FOLDERS = {"srcDir": "src", "includeDir": "include"}


def unread_build_sections(library_folders: Iterable[Path], job: Job) -> Iterator[Setting]:
    for folder in (each for home in library_folders for each in subfolders(home) if job.may_touch(each)):
        try:
            if (file := find_file(folder, "library.json", job)) is None:
                continue
            text = read_settings(file)
            manifest = json.loads(text)
        except (ProjectError, ValueError, RecursionError):
            yield Setting(f"the library.json of {folder.name} cannot be read, and is not applied", "")
            continue
        match manifest:
            case {"build": dict(section)}:
                keys = [
                    key
                    for key in _SHAPING_KEYS
                    if section.get(key) and section[key] != _USUAL_FOLDERS.get(key)
                ]
                if keys:
                    line = text.partition('"build"')[0].count("\n") + 1
                    yield Setting(f"the build section is not applied: {', '.join(keys)}", f"{file}:{line}")
