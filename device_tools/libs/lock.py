"""`libraries.lock`: exactly what was installed, so that another machine gets the same."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

from device_tools.errors import ProjectError
from device_tools.project.requirements import key_of_name
from device_tools.support.project_files import read_settings, require_inside
from simulator.support.atomic_files import atomic_file
from simulator.support.job import Job

LOCK_NAME = "libraries.lock"
FORMAT = 1


@dataclass(frozen=True)
class Pin:
    name: str
    version: str
    source: str
    """`index`, `mip`, `registry`, `checkout`, or the address or path that it came from."""
    digest: str
    """The archive's SHA-256, git's commit, or for a package a digest of its files."""

    @classmethod
    def of(cls, entry: Any) -> "Pin":
        """Raises TypeError or KeyError."""
        values = [entry[name] for name in ("name", "version", "source", "digest")]
        if not all(isinstance(each, str) for each in values):
            raise TypeError("expected text")
        return cls(*values)


class PinnedFile(NamedTuple):
    """A file of a MicroPython package."""

    path: str
    short_hash: str
    """What the index calls it."""
    sha256: str


class Lock:
    def __init__(self, folder: Path, job: Job) -> None:
        self.file = require_inside(folder / LOCK_NAME, job)
        self.pins: dict[str, Pin] = {}
        self.asked: dict[str, str] = {}
        """How each library was asked for that no file of the project names."""
        self.files: dict[str, tuple[PinnedFile, ...]] = {}
        if self.file.exists():
            self._read()

    def record(self, pin: Pin, asked: str | None, files: tuple[PinnedFile, ...] = ()) -> None:
        key = key_of_name(pin.name)
        if self.pins.get(key) == pin and asked in (None, self.asked.get(key)):
            return
        self.pins[key] = pin
        if files:
            self.files[key] = files
        if asked:
            self.asked[key] = asked
        entries = [
            asdict(each)
            | ({"asked": self.asked[key]} if key in self.asked else {})
            | ({"files": self.files[key]} if key in self.files else {})
            for key, each in sorted(self.pins.items())
        ]
        text = json.dumps({"version": FORMAT, "libraries": entries}, indent=2, ensure_ascii=False)
        with atomic_file(self.file, sync=True) as file:
            file.write(f"{text}\n".encode(errors="replace"))

    def _read(self) -> None:
        advice = "Mend it, or delete it to choose the versions anew."
        try:
            root = json.loads(read_settings(self.file))
            if root["version"] != FORMAT:
                raise ProjectError(
                    f"{self.file} is of version {root['version']!r}, and only {FORMAT} is known."
                )
            for entry in root["libraries"]:
                pin = Pin.of(entry)
                self.pins[key_of_name(pin.name)] = pin
                if files := tuple(PinnedFile(*map(str, each)) for each in entry.get("files", ())):
                    self.files[key_of_name(pin.name)] = files
                if entry.get("asked"):
                    self.asked[key_of_name(pin.name)] = str(entry["asked"])
        except json.JSONDecodeError as error:
            place = f"{self.file}:{error.lineno}:{error.colno}"
            raise ProjectError(f"{place}: this is not valid JSON: {error.msg}. {advice}") from None
        except (KeyError, TypeError, ValueError, RecursionError):
            raise ProjectError(f"{self.file} is not a lock file of aily-lex. {advice}") from None
