"""Keeps a checksum beside each cached part of the standard libraries, to tell when it is damaged."""

import zlib
from functools import lru_cache
from pathlib import Path

from device_tools.support.snapshot import read_source, stamp
from simulator.support.atomic_files import atomic_file


def checksum_file(file: Path) -> Path:
    return file.with_name(f"{file.name}.crc")


def install(made: Path, file: Path) -> None:
    """Moves a file that was just built to its place in the cache."""
    with atomic_file(checksum_file(file)) as kept:
        kept.write(_checksum(str(made), stamp(str(made))))
        made.replace(file)


def is_intact(file: Path) -> bool:
    status = stamp(str(file))
    return bool(status) and read_source(str(checksum_file(file))) == _checksum(str(file), status)


@lru_cache(maxsize=128)
def _checksum(path: str, status: tuple[int, ...]) -> bytes:
    """`status` is there so that a file is read again only when it has changed."""
    content = read_source(path) or b""
    return b"%d %08x\n" % (len(content), zlib.crc32(content))
