"""Reads, atomic writes and listings of ordinary files. The caller gets the approval."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from host_agent.core.errors import ToolError
from host_agent.hosts.results import Entry, EntryKind
from simulator.support.atomic_files import atomic_file

MOST_FILE_BYTES = 16 * 2**20
_JUNCTION_TAG = 0xA0000003


@contextmanager
def reported(verb: str, path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ToolError(f"Cannot {verb} {path}: {error.strerror or error}.") from None


def kind_of(status: os.stat_result) -> EntryKind:
    """The kind of entry that an `lstat` result describes. A Windows junction is not taken for a folder."""
    if getattr(status, "st_reparse_tag", 0) == _JUNCTION_TAG:
        return "other"
    kinds: dict[int, EntryKind] = {stat.S_IFREG: "file", stat.S_IFDIR: "folder", stat.S_IFLNK: "link"}
    return kinds.get(stat.S_IFMT(status.st_mode), "other")


def list_folder(real: Path) -> list[Entry]:
    """The folder's entries in order of name, with no link followed."""
    entries = []
    with os.scandir(real) as found:
        for entry in found:
            try:
                status = entry.stat(follow_symlinks=False)
            except FileNotFoundError:
                continue
            entries.append(Entry(entry.name, kind_of(status), status.st_size))
    return sorted(entries, key=lambda entry: (entry.name.casefold(), entry.name))


def read_file(real: Path, path: str) -> bytes | None:
    if not is_file(real, path):
        return None
    with real.open("rb") as file:
        check_size(os.fstat(file.fileno()).st_size, path)
        return file.read(MOST_FILE_BYTES)


def check_writable(real: Path, path: str) -> None:
    # A rename would replace a file that its owner has made read-only.
    if is_file(real, path) and not os.access(real, os.W_OK):
        raise PermissionError(errno.EACCES, "the file is read-only")


def replace_file(real: Path, content: bytes, mode: int | None) -> None:
    """Write the file atomically. Without a mode, it gets the usual one."""
    with atomic_file(real, mode=mode, sync=True) as file:
        file.write(content)


def is_file(real: Path, path: str) -> bool:
    """True for an ordinary file and False for nothing. Anything else is refused."""
    if real.is_dir():
        raise ToolError(f"{path} is a folder, not a file. list_dir shows what it holds.")
    if real.exists() and not real.is_file():
        raise ToolError(f"{path} is a device or a pipe, not a file.")
    return real.exists()


def check_size(size_bytes: int, path: str) -> None:
    if size_bytes > MOST_FILE_BYTES:
        raise ToolError(
            f"{path} is too large: {size_bytes} bytes, and the limit is {MOST_FILE_BYTES >> 20} MiB."
        )
