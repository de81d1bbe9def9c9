"""A project's diagram.json under the editor: saved whole, with undo, and never over another's change."""

import codecs
import os
import stat
from collections import deque
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from device_tools.support.project_files import require_inside
from device_tools.support.snapshot import ABSENT, digest, read_source
from device_tools.view.diagram_edits import edited
from simulator.errors import InputError, write_error
from simulator.support.atomic_files import atomic_file
from simulator.support.job import Job

_MOST_UNDOS = 100


class DiagramFile:
    """The file, which need not exist yet. A revision names its content."""

    def __init__(self, path: Path, job: Job) -> None:
        self.path, self._job = path, job
        self._content: bytes | None = None
        self._undos: deque[bytes | None] = deque(maxlen=_MOST_UNDOS)
        self._redos: deque[bytes | None] = deque(maxlen=_MOST_UNDOS)
        self.reload()

    @property
    def exists(self) -> bool:
        return self._content is not None

    @property
    def revision(self) -> str:
        return ABSENT if self._content is None else digest(self._content)

    @property
    def history(self) -> dict[str, bool]:
        return {"undo": bool(self._undos), "redo": bool(self._redos)}

    def reload(self) -> None:
        """A change from elsewhere ends the history, since an undo would take that change back too."""
        content = read_source(str(self.path))
        if content != self._content:
            self._content = content
            self._undos.clear()
            self._redos.clear()

    def edit(self, revision: str, text: str, changes: Sequence[Mapping[str, Any]]) -> None:
        """Saves `text`, the diagram that is shown, with the changes. Its BOM and line ends are kept."""
        before = self._content
        content = edited(text, changes).encode(errors="backslashreplace")
        if before and b"\r\n" in before:
            content = content.replace(b"\n", b"\r\n")
        if before and before.startswith(codecs.BOM_UTF8):
            content = codecs.BOM_UTF8 + content
        self._write(revision, content)
        self._undos.append(before)
        self._redos.clear()

    def undo(self, revision: str) -> None:
        self._go_back(revision, self._undos, self._redos)

    def redo(self, revision: str) -> None:
        self._go_back(revision, self._redos, self._undos)

    def _go_back(self, revision: str, source: deque[bytes | None], other: deque[bytes | None]) -> None:
        if not source:
            raise InputError("There is no edit to take back or to repeat.")
        before = self._content
        self._write(revision, source[-1])
        source.pop()
        other.append(before)

    def _write(self, revision: str, content: bytes | None) -> None:
        path = require_inside(self.path, self._job).resolve()
        try:
            if content is None:
                self._require_unchanged(revision)
                path.unlink()
            else:
                if path.exists() and not os.access(path, os.W_OK):
                    raise InputError(f"Cannot write {path}: the file is read-only.")
                mode = stat.S_IMODE(path.stat().st_mode) if path.exists() else None
                with atomic_file(path, mode=mode) as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
                    # As late as can be: only the renaming comes after it.
                    self._require_unchanged(revision)
        except OSError as error:
            raise write_error(path, error) from None
        self._content = content

    def _require_unchanged(self, revision: str) -> None:
        known = self.revision
        self.reload()
        if not revision == known == self.revision:
            raise InputError(
                f"{self.path.name} was changed elsewhere, so this edit was not saved. "
                "The view now shows that version. Make the edit again."
            )
