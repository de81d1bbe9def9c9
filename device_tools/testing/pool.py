"""Runs tasks in worker processes. A worker that dies costs only the task that it had.

The standard library's pools cannot tell which task that was: one hangs, and the other fails them all.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing.connection import wait
from typing import Any, TypeVar

from simulator.support.job import Job

Task = TypeVar("Task")
Result = TypeVar("Result")
_CANCEL_POLL_S = 0.1


@dataclass(frozen=True)
class Died:
    exit_code: int | None


def run_in_workers(
    work: Callable[[Task], Result], tasks: Sequence[Task], workers: int, job: Job
) -> Generator[tuple[Task, Result | Died], None, None]:
    """In the order in which they end. Close it to end the workers. Raises Cancelled."""
    # The same on every system, and safe beside threads.
    context = multiprocessing.get_context("spawn")
    waiting = deque(tasks)
    processes: dict[Any, Any] = {}
    busy: dict[Any, Task] = {}
    try:
        while waiting or busy:
            job.raise_if_cancelled()
            while len(processes) < min(workers, len(waiting) + len(busy)):
                ours, theirs = context.Pipe()
                process = context.Process(target=_serve, args=(work, theirs), daemon=True)
                with _interrupts_held():
                    process.start()
                    processes[ours] = process
                theirs.close()
            for pipe in processes:
                if waiting and pipe not in busy:
                    busy[pipe] = waiting.popleft()
                    # The death of its worker shows when the pipe is read.
                    with suppress(OSError):
                        pipe.send(busy[pipe])
            ready: list[Any] = wait(list(busy), _CANCEL_POLL_S)
            for pipe in ready:
                try:
                    result = pipe.recv()
                except (EOFError, OSError):
                    job.raise_if_cancelled()
                    result = Died(_end(pipe, processes.pop(pipe), patience_s=1))
                yield busy.pop(pipe), result
    finally:
        for pipe, process in processes.items():
            _end(pipe, process, patience_s=0)


def _end(pipe: Any, process: Any, patience_s: float) -> int | None:
    process.join(patience_s)
    process.kill()
    process.join()
    pipe.close()
    exit_code: int | None = process.exitcode
    return exit_code


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """A worker inherits this, so that Ctrl-C gives no traceback while it is still starting."""
    if sys.platform == "win32":
        yield
    else:
        from multiprocessing import resource_tracker

        # Its first start would clear the mask.
        resource_tracker.ensure_running()
        before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            yield
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _exit_with_parent() -> None:
    """A parent that is killed outright cannot end its workers, and a task may run for minutes."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _serve(work: Callable[[Any], object], pipe: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        while True:
            pipe.send(work(pipe.recv()))
