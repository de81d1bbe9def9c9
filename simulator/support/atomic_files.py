"""Replaces a file whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


@contextmanager
def atomic_file(path: Path, *, mode: int | None = None, sync: bool = False) -> Iterator[BinaryIO]:
    """Opens a temporary file that becomes `path` when the block ends, and is removed if anything fails.

    Without a `mode`, the file gets the usual one. With `sync`, it is on the disk before it replaces `path`.
    """
    draft = path.with_name(f".aily-{os.urandom(8).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            if mode is not None:
                draft.chmod(mode)
            yield file
            if sync:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    except BaseException:
        with suppress(OSError):
            draft.unlink()
        raise
