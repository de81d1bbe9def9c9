"""What stood at a path at one moment, kept so that it can be put back."""

import hashlib
import os
import stat
import sys
import weakref
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, Protocol

from host_agent.hosts.files.disk import kind_of, replace_file
from host_agent.hosts.results import EntryKind

MOST_KEPT_BYTES = 64 * 2**20


@dataclass(frozen=True)
class Snapshot:
    kind: EntryKind
    mode: int
    digest: bytes


Held = tuple[EntryKind, bytes]
"""What a place holds. A folder has no bytes."""


class RemotePath(Protocol):
    """A path off this machine, as on a board. It is hashable, and `str` gives its name."""

    def swap(self, expected: Held | None, wanted: Held | None) -> bool:
        """Replace `expected` with `wanted`. False if the path holds neither. Raises OSError."""


class NotSaved(str):
    """The name of a place that an earlier process changed, and kept no copy of."""


Place = Path | RemotePath | NotSaved


@dataclass(frozen=True)
class Step:
    path: Place
    before: Snapshot | None
    after: Snapshot | None


def _look(path: Path) -> tuple[Snapshot, bytes] | None:
    """The path's snapshot and content. A link's content is its target."""
    try:
        status = path.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    kind, content = kind_of(status), b""
    if kind == "file" and status.st_size > MOST_KEPT_BYTES:
        kind = "other"
    elif kind == "file":
        content = path.read_bytes()
    elif kind == "link":
        content = os.readlink(os.fsencode(path))  # noqa: PTH115 - `Path` would tidy the target.
    return Snapshot(kind, stat.S_IMODE(status.st_mode), hashlib.sha256(content).digest()), content


def snapshot_of(path: Path) -> Snapshot | None:
    """A snapshot for comparing only, whose content is not kept."""
    found = _look(path)
    return found[0] if found else None


class Snapshots:
    """A store of file contents by digest, in a temporary file so that they do not fill the memory."""

    def __init__(self) -> None:
        self._places: dict[bytes, tuple[int, int]] = {}

    @cached_property
    def _file(self) -> IO[bytes]:
        import tempfile

        file = tempfile.TemporaryFile()  # noqa: SIM115 - it lasts as long as this object.
        weakref.finalize(self, file.close)
        return file

    def take(self, path: Path) -> Snapshot | None:
        found = _look(path)
        if found:
            self.keep(found[1])
        return found[0] if found else None

    def keep(self, content: bytes) -> bytes:
        """Store the content, and return its digest."""
        digest = hashlib.sha256(content).digest()
        if digest not in self._places:
            start = self._file.seek(0, os.SEEK_END)
            self._file.write(content)
            self._file.flush()
            self._places[digest] = start, len(content)
        return digest

    def content(self, snapshot: Snapshot | None) -> bytes | None:
        if snapshot is None:
            return None
        start, size = self._places[snapshot.digest]
        self._file.seek(start)
        return self._file.read(size)

    def restore(self, path: Path, snapshot: Snapshot) -> None:
        content = self.content(snapshot) or b""
        path.parent.mkdir(parents=True, exist_ok=True)
        if snapshot.kind == "folder":
            path.mkdir()
            path.chmod(snapshot.mode)
        elif snapshot.kind == "link":
            path.symlink_to(os.fsdecode(content))
        else:
            replace_file(path, content, snapshot.mode)


def remove(path: Path, snapshot: Snapshot) -> None:
    if snapshot.kind == "folder":
        path.rmdir()
        return
    if sys.platform == "win32" and snapshot.kind == "file":
        path.chmod(stat.S_IWRITE)
    path.unlink()
