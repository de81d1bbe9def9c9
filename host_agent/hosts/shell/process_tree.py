"""Finds and kills every process that one command started."""

import os
import secrets
import sys
import time
from contextlib import suppress

import psutil

_MOST_ROUNDS = 50
_DEATH_TIMEOUT_S = 2.0
_DEATH_POLL_S = 0.005


class ProcessTree:
    """A command's processes, known by their session, their parent, or `mark` in their environment.

    A daemon leaves the first two behind and keeps the third.
    """

    def __init__(self) -> None:
        self.mark = f"AILY_LEX_COMMAND_{secrets.token_hex(8).upper()}"
        self._session: int | None = None
        self._known: set[psutil.Process] = set()
        self._earliest = psutil.Process().create_time()

    def adopt(self, leader_pid: int) -> None:
        self._session = leader_pid
        with suppress(psutil.Error):
            self._known.add(psutil.Process(leader_pid))

    def note_survivors(self) -> int:
        """Record and count what outlives the leader, whose process id may then be reused."""
        self._known = self._members()
        self._session = None
        return len(self._known)

    def kill(self) -> None:
        # All are stopped first, so that none starts another between the listing and the kill.
        stopped: set[psutil.Process] = set()
        for _ in range(_MOST_ROUNDS):
            self._known |= self._members()
            if self._known == stopped:
                break
            for process in self._known - stopped:
                with suppress(psutil.Error):
                    process.suspend()
            stopped |= self._known
        for process in stopped:
            with suppress(psutil.Error):
                process.kill()
        deadline = time.monotonic() + _DEATH_TIMEOUT_S
        while any(map(_is_alive, stopped)) and time.monotonic() < deadline:
            time.sleep(_DEATH_POLL_S)

    def _members(self) -> set[psutil.Process]:
        members = set(self._known)
        for pid in psutil.pids():
            with suppress(psutil.Error, OSError):
                process = psutil.Process(pid)
                if process.create_time() >= self._earliest and self._belongs(process):
                    members.add(process)
        for member in list(members):
            with suppress(psutil.Error):
                members.update(member.children(recursive=True))
        return set(filter(_is_alive, members))

    def _belongs(self, process: psutil.Process) -> bool:
        if sys.platform != "win32" and os.getsid(process.pid) == self._session:
            return True
        return self.mark in process.environ()


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
