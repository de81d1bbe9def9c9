"""Keeps other processes out of work that must be done only once at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from simulator.support.job import Job

_LOCK_PERIOD_S = 0.1


@contextmanager
def held(file: Path, job: Job) -> Iterator[None]:
    """Waits for the lock, unless the job is cancelled."""
    from filelock import FileLock

    lock = FileLock(file)
    while True:
        job.raise_if_cancelled()
        try:
            lock.acquire(_LOCK_PERIOD_S)
        except TimeoutError:
            continue
        try:
            yield
        finally:
            lock.release()
        return
