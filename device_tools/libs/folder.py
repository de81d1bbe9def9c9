"""The project's `libraries/` folder. A library appears in it by one rename, with a receipt inside."""

import hashlib
import json
import os
import re
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

from device_tools.errors import LibraryError, ProjectError
from device_tools.libs.lock import FORMAT, Pin
from device_tools.support.archive_limits import UNSAFE_NAME
from device_tools.support.project_files import read_settings, require_inside
from simulator.support.job import Job

RECEIPT = ".aily-lex.json"
_STAGING = ".aily-lex-installing"
_LITTER = (RECEIPT, ".DS_Store", "Thumbs.db")


class LibraryFolder:
    def __init__(self, project: Path, job: Job) -> None:
        self.folder = require_inside(project / "libraries", job)
        self._job = job

    def receipt(self, library: Path) -> Pin | None:
        """What was installed there. None if the user wrote it, or has changed it since."""
        if library.parent != self.folder or library.is_symlink() or (library / RECEIPT).is_symlink():
            return None
        try:
            receipt = json.loads(read_settings(library / RECEIPT))
            is_intact = receipt["format"] == FORMAT and receipt["files"] == digest_of(library)
            return Pin.of(receipt) if is_intact else None
        except (ProjectError, ValueError, KeyError, TypeError, RecursionError):
            return None

    @contextmanager
    def staging(self) -> Iterator[Path]:
        """An empty folder that builds do not see, on the same disk. A killed install's is cleared first."""
        folder = self.folder / _STAGING
        is_new = not self.folder.exists()
        _remove(folder)
        folder.mkdir(parents=True)
        try:
            yield folder
        finally:
            _remove(folder)
            if is_new:
                with suppress(OSError):
                    self.folder.rmdir()

    def place(self, unpacked: Path, pin: Pin, replacing: Path | None) -> Path:
        name = re.sub(r"[^\w.+-]", "_", pin.name).strip(".")[:100]
        if not name or UNSAFE_NAME.search(name):
            raise LibraryError(f"{pin.name[:100]!r} cannot be the name of a folder.")
        target = require_inside(replacing or self.folder / name, self._job)
        receipt = {"format": FORMAT, **asdict(pin), "files": digest_of(unpacked)}
        (unpacked / RECEIPT).write_text(json.dumps(receipt, indent=2), "utf-8")
        self._job.raise_if_cancelled()
        former = unpacked.with_name("former")
        try:
            if os.path.lexists(target):
                if self.receipt(target) is None:
                    raise LibraryError(
                        f"{target} is your own, or edited, and was kept. Move it to replace it."
                    )
                target.rename(former)
            unpacked.rename(target)
        finally:
            if former.exists() and not target.exists():
                former.rename(target)
        return target


def digest_of(folder: Path) -> str:
    """Of every name and content. Line ends do not count, as git changes them on Windows."""
    digest = hashlib.sha256()
    for path in sorted(folder.rglob("*"), key=Path.as_posix):
        mode = path.lstat().st_mode
        if not stat.S_ISDIR(mode) and path.name not in _LITTER:
            content = path.read_bytes().replace(b"\r\n", b"\n") if stat.S_ISREG(mode) else b"not a file"
            digest.update(
                ascii(path.relative_to(folder).as_posix()).encode() + hashlib.sha256(content).digest()
            )
    return digest.hexdigest()


def _remove(folder: Path) -> None:
    if folder.is_symlink() or not folder.is_dir():
        return
    # Windows will not delete git's read-only files.
    for path in folder.rglob("*"):
        if not path.is_symlink() and path.is_file():
            path.chmod(stat.S_IWRITE | stat.S_IREAD)
    shutil.rmtree(folder, ignore_errors=True)
