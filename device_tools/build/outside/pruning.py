"""Bounds the outside builders' cache, in which each project and board has a folder."""

import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

from device_tools.build.store import KEPT_S
from device_tools.support.sources import subfolders

KEPT_FOLDERS = 16
"""A count and not a size, since measuring an ESP32 build means visiting thousands of files."""
LOCK = "build.lock"


def prune_beside(used: Path) -> None:
    """Marks a folder as used now, and removes the least recently used of the others."""
    from filelock import FileLock

    os.utime(used)
    used_at: dict[Path, float] = {}
    for folder in subfolders(used.parent):
        # Another build may be pruning too.
        with suppress(OSError):
            used_at[folder] = folder.stat().st_mtime
    for folder in sorted(used_at, key=used_at.__getitem__, reverse=True)[KEPT_FOLDERS:]:
        with suppress(OSError):
            if time.time() - folder.stat().st_mtime > KEPT_S:
                # A build that is still running holds the lock, and this raises a TimeoutError.
                with FileLock(folder / LOCK, timeout=0):
                    pass
                shutil.rmtree(folder)
