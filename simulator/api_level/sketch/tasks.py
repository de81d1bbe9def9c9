"""Each task is a thread with its own instance of the sketch. Only one of them ever runs."""

import threading
from collections.abc import Callable

from simulator.api_level.hardware.firmware_thread import Handoff, Unwound, start_thread
from simulator.api_level.sketch.instance import Instance


class Task:
    def __init__(self, name: str) -> None:
        self.name = name
        self.instance: Instance | None = None
        self.must_end = False
        self._thread: threading.Thread | None = None
        self._turn = Handoff()
        self._errand: Callable[[], None] | None = None

    def give_turn(self, work: Callable[["Task"], None]) -> None:
        """The first time, it starts on `work`."""
        if self._thread is None:

            def begin() -> None:
                self._turn.wait()
                work(self)

            self._thread = start_thread(begin)
        self._turn.give()

    def await_turn(self) -> None:
        """For its own thread."""
        self._turn.wait()
        while errand := self._errand:
            self._errand = None
            errand()
            self._turn.wait()
        if self.must_end:
            raise Unwound

    def calls_in_progress(self) -> list[int]:
        if self.instance is None:
            return []
        instance = self.instance
        if self._thread is threading.current_thread():
            return instance.calls_in_progress()
        found: list[int] = []
        done = Handoff()

        def look() -> None:
            try:
                found.extend(instance.calls_in_progress())
            finally:
                done.give()

        self._errand = look
        self._turn.give()
        done.wait()
        return found

    def end(self) -> None:
        """For another thread, while this one awaits its turn or is on its way out."""
        self.must_end = True
        if self._thread:
            self._turn.give()
            self._thread.join()
            self._thread = None
