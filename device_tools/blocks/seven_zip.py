"""Unpacks a 7z archive: only ordinary files, only into its folder, and only up to a limit."""

from pathlib import Path
from typing import BinaryIO

import py7zr
from py7zr.io import NullIO, Py7zIO, WriterFactory

from device_tools.support.archive_limits import MAX_FILES, MAX_UNPACKED_BYTES, UNSAFE_NAME
from simulator.errors import Cancelled, is_machine_fault
from simulator.support.job import Job

_TOO_LARGE = f"holds over {MAX_FILES} files or {MAX_UNPACKED_BYTES >> 20} MiB, the limit"


class Refused(Exception):
    """The archive is not unpacked. The message is shown after the archive's name."""


def unpack(file: BinaryIO, folder: Path, job: Job) -> None:
    """py7zr only decodes. It is never given a path, so it makes no link and sets no mode."""
    try:
        with py7zr.SevenZipFile(file) as archive:
            members = list(archive.files)
            if len(members) > MAX_FILES or sum(each.uncompressed for each in members) > MAX_UNPACKED_BYTES:
                raise Refused(_TOO_LARGE)
            for member in members:
                _parts(member.filename)
                if member.is_symlink or member.is_junction:
                    raise Refused(f"holds a link, {member.filename[:200]!r}")
            archive.extractall(factory=_Folder(folder, job))
    except (Refused, Cancelled):
        raise
    except Exception as error:  # Each decoder has exceptions of its own.
        if is_machine_fault(error):
            raise
        raise Refused(f"cannot be unpacked: {str(error)[:200] or type(error).__name__}") from None


def _parts(name: str) -> list[str]:
    parts = [part for part in name.replace("\\", "/").split("/") if part not in ("", ".")]
    if name.startswith(("/", "\\")) or any(map(UNSAFE_NAME.search, parts)):
        raise Refused(f"would write outside its folder, or to a name that is not safe: {name[:200]!r}")
    return parts


class _Folder(WriterFactory):
    def __init__(self, folder: Path, job: Job) -> None:
        self._folder = folder
        self._job = job
        self._written_bytes = 0

    def create(self, filename: str) -> Py7zIO:
        path = self._folder.joinpath(*_parts(filename))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"")
        return _File(path, self)

    def count(self, more_bytes: int) -> None:
        self._job.raise_if_cancelled()
        self._written_bytes += more_bytes
        if self._written_bytes > MAX_UNPACKED_BYTES:
            raise Refused(_TOO_LARGE)


class _File(NullIO):
    def __init__(self, path: Path, folder: _Folder) -> None:
        self._path = path
        self._folder = folder

    def write(self, data: bytes | bytearray) -> int:
        self._folder.count(len(data))
        with self._path.open("ab") as file:
            return file.write(data)
