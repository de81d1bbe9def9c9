"""The plain data that passes between tools and a host."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

Access = Literal["read", "write"]
EntryKind = Literal["file", "folder", "link", "other"]
BOARD = "board:"
"""The prefix of a path on a MicroPython board."""


def is_on_board(path: str) -> bool:
    return path.lower().startswith(BOARD)


@dataclass(frozen=True)
class Entry:
    name: str
    kind: EntryKind
    size_bytes: int


@dataclass(frozen=True)
class Change:
    """What the file tools did to one path. None means that nothing was, or is, there."""

    path: str
    kind: EntryKind
    before: bytes | None
    after: bytes | None
    is_outdated: bool = False
    """Something else has changed it since."""


@dataclass(frozen=True)
class Search:
    """Files under `path` that match `glob`, or with a `pattern`, their lines that match it."""

    path: str
    most: int
    glob: str = ""
    pattern: str | None = None
    ignore_case: bool = False
    context_lines: int = 0
    files_only: bool = False
    encoding: str = "utf-8"


@dataclass(frozen=True)
class Line:
    number: int
    text: str
    is_match: bool


@dataclass
class Found:
    files: dict[str, list[Line]] = field(default_factory=dict)
    is_complete: bool = True
    skipped: Counter[str] = field(default_factory=Counter)
    """How many paths were passed over, by the reason."""
    searched_files: int = 0
    undecodable_files: int = 0


@dataclass(frozen=True)
class CommandResult:
    exit_code: int | None
    """None if it timed out."""
    output: str
    left_running: int = 0
    """Background processes, which last until the host closes."""


@dataclass(frozen=True)
class Page:
    url: str
    """Where the redirects ended."""
    text: str
    is_complete: bool


@dataclass(frozen=True)
class BlocksProject:
    """An aily project that has been found. `path` is as the caller spelt it, and `file` its project.abi."""

    path: str
    folder: Path
    file: str
    ide_pid: int | None
    """The process of an IDE that has it open."""


@dataclass(frozen=True)
class SerialRead:
    """A read that lasts `timeout_s`, or until the text or regular expression `until` arrives."""

    timeout_s: float
    until: str = ""
    regex: bool = False
    reset: bool = False
    close: bool = False


@dataclass(frozen=True)
class SerialChunk:
    """The next piece of a port's output, for a client that follows it."""

    port: str
    baud: int
    text: str
    notices: list[str]
