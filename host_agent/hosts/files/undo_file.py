"""Keeps the last turn's changes beside a saved conversation, so that they can be undone after a resume.

The file has a JSON header, then one step a line. A step is appended as soon as it has been made.
"""

import json
import logging
from base64 import b64decode, b64encode
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from host_agent.core.errors import AgentError
from host_agent.core.secrets import redact
from host_agent.hosts.files.snapshots import NotSaved, Snapshot, Snapshots, Step

logger = logging.getLogger(__name__)

FORMAT = "aily-lex undo"
VERSION = 1


class UndoFile:
    def __init__(self, path: Path, root: Path, snapshots: Snapshots) -> None:
        self._path, self._snapshots = path, snapshots
        self._header = {"format": FORMAT, "version": VERSION, "workspace": str(root)}
        self._written: set[bytes] = set()
        self._is_whole = False

    def read(self) -> list[Step]:
        try:
            # What follows the last line break is a line that a kill cut short.
            lines = self._path.read_bytes().split(b"\n")[:-1]
            header, *records = map(json.loads, lines or [json.dumps(self._header).encode()])
            if header == self._header:
                return list(self._steps(records))
            problem = "is of another version or another folder"
        except FileNotFoundError:
            return []
        except (OSError, ValueError, LookupError, TypeError, RecursionError):
            problem = "cannot be read"
        raise AgentError(f"Earlier changes cannot be undone: {self._path} {problem}.")

    def _steps(self, records: list[dict[str, Any]]) -> Iterator[Step]:
        known: set[str] = set()
        for record in records:
            if "not_saved" in record:
                yield Step(NotSaved(str(record["not_saved"])), None, None)
                continue
            known.update(self._snapshots.keep(b64decode(each)).hex() for each in record["contents"])
            sides = record["before"], record["after"]
            if not any(sides) or any(side and side["sha256"] not in known for side in sides):
                raise ValueError("a content is missing")
            before, after = (
                Snapshot(side["kind"], int(side["mode"]), bytes.fromhex(side["sha256"])) if side else None
                for side in sides
            )
            yield Step(Path(record["path"]), before, after)

    def write(self, turn: Sequence[Step], *, is_same_turn: bool = False) -> None:
        """Save the turn, or with `is_same_turn` append its last step. A failure leaves the edit in place."""
        can_append, self._is_whole = self._is_whole and is_same_turn, False
        if not can_append:
            self._written.clear()
        try:
            self._path.touch(0o600)
            with self._path.open("a" if can_append else "w", encoding="ascii", newline="\n") as file:
                if not can_append:
                    print(json.dumps(self._header), file=file)
                for step in turn[-1:] if can_append else turn:
                    print(json.dumps(self._record(step)), file=file)
            self._is_whole = True
        except OSError as error:
            logger.error("Undo will not outlast this process: cannot write %s: %s", self._path, error)
            with suppress(OSError):
                self._path.unlink()

    def _record(self, step: Step) -> dict[str, object]:
        sides = {"before": step.before, "after": step.after}
        contents = {
            side.digest: self._snapshots.content(side) or b""
            for side in sides.values()
            if side and side.digest not in self._written
        }
        texts = (content.decode(errors="replace") for content in contents.values())
        if not isinstance(step.path, Path) or any(redact(text) != text for text in texts):
            return {"not_saved": str(step.path)}
        self._written |= contents.keys()
        return {
            "path": str(step.path),
            **{
                name: side and {"kind": side.kind, "mode": side.mode, "sha256": side.digest.hex()}
                for name, side in sides.items()
            },
            "contents": [b64encode(content).decode() for content in contents.values()],
        }
