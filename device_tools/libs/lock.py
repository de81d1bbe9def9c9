"""`libraries.lock`: exactly what was installed, so that another machine gets the same."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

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
    """`index`, or the address or path that it came from."""
    digest: str
    """The archive's SHA-256, or git's commit."""

    @classmethod
    def of(cls, entry: Any) -> "Pin":
        """Raises TypeError or KeyError."""
        values = [entry[name] for name in ("name", "version", "source", "digest")]
        if not all(isinstance(each, str) for each in values):
            raise TypeError("expected text")
        return cls(*values)


class Lock:
    def __init__(self, folder: Path, job: Job) -> None:
        self.file = require_inside(folder / LOCK_NAME, job)
        self.pins: dict[str, Pin] = {}
        self.asked: dict[str, str] = {}
        """How each library was asked for that no file of the project names."""
        if self.file.exists():
            self._read()

    def record(self, pin: Pin, asked: str | None) -> None:
        key = key_of_name(pin.name)
        if self.pins.get(key) == pin and asked in (None, self.asked.get(key)):
            return
        self.pins[key] = pin
        if asked:
            self.asked[key] = asked
        entries = [
            asdict(each) | ({"asked": self.asked[key]} if key in self.asked else {})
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
                if entry.get("asked"):
                    self.asked[key_of_name(pin.name)] = str(entry["asked"])
        except json.JSONDecodeError as error:
            place = f"{self.file}:{error.lineno}:{error.colno}"
            raise ProjectError(f"{place}: this is not valid JSON: {error.msg}. {advice}") from None
        except (KeyError, TypeError, ValueError, RecursionError):
            raise ProjectError(f"{self.file} is not a lock file of aily-lex. {advice}") from None
