"""One build's view of the disk: fingerprints of the files and folders on which results depend."""

import hashlib
import json
import os
import stat
import time
from collections.abc import Iterable

from simulator.errors import AilyLexError

MAX_SOURCE_BYTES = 64 * 2**20
ABSENT = "absent"

# FAT, the coarsest file system in use, keeps times in steps of two seconds.
TICK_NS = 3 * 10**9


class SourcesChanged(AilyLexError):
    """A file was saved while the compiler used it, so the build has to start again."""


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def key_of(*parts: object) -> str:
    """A cache key for any plain data. Paths count as their text."""
    return digest(json.dumps(parts, default=str).encode())


def stamp(path: str) -> tuple[int, ...]:
    """What changes when a file is replaced. It serves for programs, which are too large to read each time."""
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:
        return ()
    return (max(status.st_mtime_ns, status.st_ctime_ns), status.st_mtime_ns, status.st_size, status.st_ino)


def read_source(path: str) -> bytes | None:
    """The bytes of an ordinary file of a sane size, or None."""
    try:
        status = os.stat(path)  # noqa: PTH116
        if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_SOURCE_BYTES:
            return None
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123
            return file.read()
    except (OSError, ValueError):
        return None


class Snapshot:
    """Reads each file and folder once. Paths are plain text here, because `Path` would double the cost.

    A name that ends in `/` stands for a folder's list of entries, and any other for a file's content.
    """

    def __init__(self) -> None:
        self._started_ns = time.time_ns()
        self._prints: dict[str, str] = {}
        self._files: dict[str, tuple[tuple[int, ...], bytes | None]] = {}

    def content(self, path: str) -> bytes | None:
        if path not in self._files:
            self._files.setdefault(path, (stamp(path), read_source(path)))
        return self._files[path][1]

    def fingerprint(self, name: str) -> str:
        if name not in self._prints:
            content = _listing(name) if name.endswith("/") else self.content(name)
            self._prints.setdefault(name, ABSENT if content is None else digest(content))
        return self._prints[name]

    def fingerprints(self, names: Iterable[str]) -> dict[str, str]:
        return {name: self.fingerprint(name) for name in names}

    def seen(self) -> set[str]:
        """The names whose fingerprints have been taken so far."""
        return set(self._prints.copy())

    def is_recent(self, name: str) -> bool:
        """Whether it may have changed since this build began."""
        found = stamp(name)
        return bool(found) and found[0] > self._started_ns - TICK_NS

    def require_unchanged(self, paths: Iterable[str]) -> None:
        for path in paths:
            content = self.content(path)
            if stamp(path) != self._files[path][0] or (self.is_recent(path) and read_source(path) != content):
                raise SourcesChanged(path)


def _listing(folder: str) -> bytes | None:
    try:
        with os.scandir(folder) as found:
            names = sorted(entry.name for entry in found if entry.is_file() or entry.is_dir())
    except (OSError, ValueError):
        return None
    return os.fsencode("/".join(names))
