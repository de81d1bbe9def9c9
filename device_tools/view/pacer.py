"""The thread that runs a shared simulation in real time, or at a multiple of it."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from time import monotonic_ns
from typing import TYPE_CHECKING

from device_tools.view.shared import SharedSimulation
from simulator.errors import SimulatorError

if TYPE_CHECKING:
    from device_tools.device import Until

MS = 10**6
_TICK_NS = 5 * MS
"""Of wall time: how long it rests when it is ahead, and about how long it holds the lock."""
_PAUSED_TICK_NS = 200 * MS
_LONGEST_SLICE_NS = 200 * MS
_MOST_LAG_NS = 100 * MS
"""Wall time that the simulation is behind by more than this is not made up."""
_CHECK_EVERY_NS = 1000 * MS


class Interrupted(Exception):
    """The simulation was replaced or taken over while the pacer waited."""


class Pacer:
    """Runs the simulation in whole milliseconds, so that a recording can be played again exactly.

    Call all but `stop` with the shared lock held.
    """

    def __init__(self, shared: SharedSimulation) -> None:
        self.speed = 1.0
        self._shared = shared
        self._task: Callable[[], None] | None = None
        self._bell = threading.Event()
        self._is_stopping = False
        self._owed_ns = self._step_ns = 0
        self._slice_ns = MS
        self._paced_at_ns = self._checked_at_ns = monotonic_ns()
        self._thread = threading.Thread(target=self._serve, name="view pacer", daemon=True)
        self._thread.start()

    def wake(self) -> None:
        self._bell.set()

    def step(self, duration_ns: int) -> None:
        """Pauses, and lets this much time pass."""
        self._shared.is_running = False
        self._step_ns += duration_ns

    def perform(self, task: Callable[[], None]) -> None:
        """Has the thread call `task` in place of running freely. It lets time pass through `wait`."""
        self._task = task
        self._shared.interruptions += 1

    def stop(self) -> None:
        with self._shared.lock:
            self._is_stopping = True
            self._shared.take_over()
        self.wake()
        self._thread.join()

    def wait(self, duration_ns: int, until: "Until | None" = None) -> bool:
        """As `Device.wait`, but paced. Others get the lock meanwhile. Raises Interrupted."""
        assert self._shared.live
        device = self._shared.live.device
        if not duration_ns:
            return device.wait(0, until)
        # A condition that is polled must be asked at the same times as in a run that is not paced.
        unit_ns = (until and until.poll_ns) or MS
        while duration_ns:
            slice_ns = min(duration_ns, self._await_slice(unit_ns))
            began_ns, before_ns = monotonic_ns(), device.now_ns
            is_met = device.wait(slice_ns, until)
            passed_ns = device.now_ns - before_ns if is_met else slice_ns
            self._owed_ns -= passed_ns
            self._step_ns = max(0, self._step_ns - passed_ns)
            if is_met:
                return True
            fitting_ns = slice_ns * _TICK_NS // max(1, monotonic_ns() - began_ns)
            self._slice_ns = min(fitting_ns, 2 * max(self._slice_ns, MS), _LONGEST_SLICE_NS)
            duration_ns -= slice_ns
        return False

    def _await_slice(self, unit_ns: int) -> int:
        """How much may run next. It rests until that is at least `unit_ns`."""
        rest_ns = 0 if self._owed_ns >= max(unit_ns, _TICK_NS * self.speed) or self._step_ns else _TICK_NS
        while True:
            self._rest(rest_ns)
            before_ns, self._paced_at_ns = self._paced_at_ns, monotonic_ns()
            if self._shared.is_running:
                owed_ns = self._owed_ns + int((self._paced_at_ns - before_ns) * self.speed)
                self._owed_ns, self._step_ns = min(owed_ns, int(_MOST_LAG_NS * self.speed) + unit_ns), 0
            else:
                self._owed_ns = self._step_ns and max(self._step_ns, unit_ns)
            if self._owed_ns >= unit_ns:
                return max(1, min(self._owed_ns, self._slice_ns) // unit_ns) * unit_ns
            rest_ns = _TICK_NS if self._shared.is_running else _PAUSED_TICK_NS

    def _rest(self, wall_ns: int) -> None:
        shared = self._shared
        interruptions, was_running = shared.interruptions, shared.is_running
        shared.lock.release()
        try:
            if wall_ns and self._bell.wait(wall_ns / 1e9):
                self._bell.clear()
        finally:
            shared.lock.acquire()
        if not was_running:
            self._paced_at_ns = monotonic_ns()
        if shared.interruptions != interruptions or (wall_ns and shared.live and shared.live.fault):
            self._owed_ns, self._paced_at_ns = 0, monotonic_ns()
            raise Interrupted

    def _serve(self) -> None:
        with self._shared.lock:
            while not self._is_stopping:
                task, self._task = self._task or self._run_freely, None
                with suppress(Interrupted):
                    self._noting_faults(task)

    def _noting_faults(self, task: Callable[[], None]) -> None:
        live = self._shared.live
        try:
            task()
        except Interrupted:
            raise
        except Exception as error:
            assert live
            if isinstance(error, SimulatorError):
                live.fault = error
            else:
                logging.getLogger(__name__).exception("The simulation failed")
                live.fault = SimulatorError(f"The simulation failed: {error!r}")

    def _run_freely(self) -> None:
        live = self._shared.live
        if live is None or live.fault:
            self._step_ns = 0
            self._rest(_PAUSED_TICK_NS)
            return
        self.wait(_LONGEST_SLICE_NS)
        if monotonic_ns() > self._checked_at_ns + _CHECK_EVERY_NS:
            live.device.finish()
            self._checked_at_ns = monotonic_ns()
