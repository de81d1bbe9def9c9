"""The outcome of an install."""

from dataclasses import dataclass
from pathlib import Path

from device_tools.errors import DownloadError


class NotOnServer(DownloadError):
    """The server works, and says that it has no such file."""


@dataclass(frozen=True)
class Installed:
    name: str
    version: str
    """Empty if the library states none."""
    folder: Path
    is_new: bool
    """False if it was there already."""


@dataclass(frozen=True)
class InstallResult:
    project: Path
    libraries: tuple[Installed, ...] = ()
    problems: tuple[str, ...] = ()
    """What was asked for and is not there, each with its place and cause."""
    notes: tuple[str, ...] = ()
    is_unavailable: bool = False
    """Whether a problem lies with a server or a missing program, rather than with the project."""

    @property
    def ok(self) -> bool:
        return not self.problems
