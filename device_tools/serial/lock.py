"""Keeps two owners off one board. The system frees the lock when its process ends, however it ends."""

import hashlib
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Self

from device_tools.errors import PortError
from device_tools.serial.names import canonical_name
from simulator.support.cache import cache_folder


class PortLock:
    """A lock on one port, across processes.

    A context manager. `acquire` raises PortError at once if the port is held, even by this process.
    """

    def __init__(self, port: str) -> None:
        from filelock import FileLock

        self.port = port
        self.key = canonical_name(port)
        path = cache_folder("port-locks") / hashlib.sha256(os.fsencode(self.key)).hexdigest()[:32]
        self._lock = FileLock(path.with_suffix(".lock"), blocking=False, thread_local=False)
        # Windows lets nobody read a locked file.
        self._holder = path.with_suffix(".holder")

    def acquire(self) -> None:
        if self._lock.is_locked:
            return
        try:
            self._holder.parent.mkdir(parents=True, exist_ok=True)
            self._lock.acquire()
            self._holder.write_text(_this_process(), encoding="utf-8", errors="replace")
        except TimeoutError:
            raise PortError(f"{self.port} is busy: {self._held_by()} holds it. Close that first.") from None
        except OSError as error:
            self._lock.release()
            raise PortError(f"The lock for {self.port} cannot be written: {error}.") from None

    def release(self) -> None:
        if self._lock.is_locked:
            with suppress(OSError):
                self._holder.unlink()
            self._lock.release()

    def _held_by(self) -> str:
        with suppress(OSError):
            if holder := self._holder.read_text(encoding="utf-8", errors="replace"):
                return holder
        return "another aily-lex"

    def __enter__(self) -> Self:
        self.acquire()
        return self

    def __exit__(self, *exception: object) -> None:
        self.release()


def _this_process() -> str:
    """Its program and command. Other arguments may be private."""
    program = Path(sys.argv[0] if sys.argv else sys.executable)
    name = program.parent.name if program.stem == "__main__" else program.stem
    command = [word for word in sys.argv[1:2] if word.isalpha()]
    return f"{' '.join([name, *command])} (process {os.getpid()})"
