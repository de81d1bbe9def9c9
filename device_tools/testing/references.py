"""Which files a source includes, and which one a platformio.ini gives as its partition table."""

import os
import re
from collections.abc import Callable, Collection, Iterable
from pathlib import Path

from device_tools.project.firmware_files import INCLUDED_SUFFIXES
from device_tools.support.snapshot import read_source

C_SUFFIXES = (".ino", ".pde", *INCLUDED_SUFFIXES)
_INCLUDE = re.compile(rb'#\s*include\s*[<"]([^>"\n]+)')
_PARTITIONS = re.compile(rb"board_build\.partitions\s*[=:]\s*([^;\r\n]+)")


def name_of(file: str | bytes) -> bytes:
    """A file's name without its folders, in a form that is the same however a source spells it."""
    return os.fsencode(file).strip().replace(b"\\", b"/").rpartition(b"/")[2].lower()


def names_in(file: str, text: bytes | None = None) -> set[bytes]:
    """The names of the files that a source or a platformio.ini refers to. Empty for any other file."""
    return set(map(name_of, _paths_in(file, text))) if _may_refer(file) else set()


def files_naming(
    files: Collection[str], inputs: Iterable[str], others: Iterable[str], owner: Callable[[str], Path | None]
) -> set[str]:
    """Those of `inputs` that refer to any of `files`, directly or through included `others`.

    `owner` gives a file's project. Another project's file of the same name is not mistaken for it.
    """
    if not files:
        return set()
    paths = {file: _paths_in(file) for file in inputs if _may_refer(file)}
    unread, more = set(others) - paths.keys(), True
    while more:
        named = {name_of(path) for each in paths.values() for path in each}
        included = {file for file in unread if name_of(file) in named}
        paths |= {file: _paths_in(file) for file in included}
        unread, more = unread - included, bool(included)

    def refers(user: str, path: bytes, file: str) -> bool:
        return b".." in path or owner(file) in (None, owner(user))

    found: set[str] = set()
    while files:
        wanted: dict[bytes, list[str]] = {}
        for file in files:
            wanted.setdefault(name_of(file), []).append(file)
        users = {
            user
            for user in paths.keys() - found
            if any(refers(user, path, file) for path in paths[user] for file in wanted.get(name_of(path), ()))
        }
        found |= users
        files = [user for user in users if not _may_refer(user)]
    return found


def _may_refer(file: str) -> bool:
    return file.lower().endswith((*C_SUFFIXES, "platformio.ini"))


def _paths_in(file: str, text: bytes | None = None) -> list[bytes]:
    pattern = _PARTITIONS if file.lower().endswith(".ini") else _INCLUDE
    return pattern.findall(text or read_source(file) or b"")
