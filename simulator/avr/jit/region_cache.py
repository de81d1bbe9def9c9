"""Remembers which regions a program needed, so that a later run of it need not find and hash each again.

What region is found depends on those before it. So a summary is filed under the whole history of requests,
and a run that takes another turn finds its own from there on.
"""

import contextlib
import hashlib
import json
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

MAX_FILE_BYTES = 2**20
"""A program's file starts afresh past this."""


class RegionSummary(NamedTuple):
    """Enough of a region to install its cached translation."""

    digest: str
    instructions: int
    entries: list[int | None]
    """The address of each entry. None for one inside a copy of a function."""


class RegionCache:
    """A file of summaries. Each is a line, appended with a checksum, so that parallel runs need no lock."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._history = hashlib.blake2b(digest_size=16)
        self._lines: dict[bytes, bytes] = {}
        with contextlib.suppress(OSError):
            content = file.read_bytes()
            if len(content) > MAX_FILE_BYTES:
                file.unlink()
            self._lines = {line.partition(b" ")[0]: line for line in content.split(b"\n")}

    def note(self, *event: object) -> None:
        """Anything else that changes the routes."""
        self._history.update(repr(event).encode())

    def get(self, request: tuple[object, ...], find: Callable[[], RegionSummary]) -> RegionSummary:
        self.note(*request)
        name = self._history.hexdigest().encode()
        text, _, checksum = self._lines.get(name, b"").rpartition(b" ")
        if text and checksum == b"%d" % zlib.crc32(text):
            return RegionSummary(*json.loads(text.removeprefix(name)))
        summary = find()
        text = b"%s %s" % (name, json.dumps(summary, separators=(",", ":")).encode())
        with contextlib.suppress(OSError), self._file.open("ab") as file:
            file.write(b"\n%s %d" % (text, zlib.crc32(text)))
        return summary
