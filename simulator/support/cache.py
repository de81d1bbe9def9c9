"""Where results that can be made again are kept, and how their folders are kept small."""

import math
import os
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import platformdirs

_BLOCK_BYTES = 4096


def cache_folder(kind: str) -> Path:
    """The folder for one kind of cached result, under `AILY_LEX_CACHE` or the user's cache folder."""
    root = os.environ.get("AILY_LEX_CACHE") or platformdirs.user_cache_dir("aily-lex", appauthor=False)
    return Path(root).absolute() / kind


def prune(
    folder: Path,
    *,
    most_bytes: float = math.inf,
    most_entries: float = math.inf,
    kept_s: float = -math.inf,
    period_s: float = 0,
    check_unused: Callable[[Path], object] = lambda path: None,
) -> None:
    """Removes the least recently modified entries beyond the limits, and any `*.tmp` of a killed run.

    An entry stays if it was modified in the last `kept_s`, or if `check_unused` raises OSError for it.
    What is inside a subfolder is not measured. With `period_s`, the folder is pruned at most that often.
    """
    if period_s:
        marker = folder / ".pruned"
        if marker.exists() and abs(time.time() - marker.stat().st_mtime) < period_s:
            return
        marker.touch()
    found = []
    for path in folder.glob("[!.]*"):
        # Another run may be pruning too.
        with suppress(OSError):
            status = path.stat()
            found.append((status.st_mtime_ns, max(status.st_size, _BLOCK_BYTES), path))
    total_bytes = 0
    for count, (_, size, path) in enumerate(sorted(found, reverse=True), 1):
        total_bytes += size
        if total_bytes > most_bytes or count > most_entries or path.suffix == ".tmp":
            with suppress(OSError):
                if time.time() - path.stat().st_mtime > kept_s:
                    check_unused(path)
                    shutil.rmtree(path) if path.is_dir() else path.unlink()
