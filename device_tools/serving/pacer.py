"""The thread that keeps a circuit to the wall clock, and moves bytes between its chips and their ports."""

import selectors
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from time import monotonic_ns

from device_tools.serving.chip import ServedChip
from device_tools.serving.port import READ_BYTES, Port
from simulator.circuit.circuit import Circuit
from simulator.errors import SimulatorError

_MS = 10**6
BRISK_STEP_NS, STEP_NS, IDLE_STEP_NS = 1 * _MS, 10 * _MS, 25 * _MS
"""Just after bytes have come, while a program runs, and while none does."""
BRISK_FOR_NS = 30 * _MS
MOST_LAG_NS = 500 * _MS
"""Time that the simulation is behind by more than this is not made up."""
NOTABLE_SLIP_NS = 2000 * _MS
_Selector = getattr(selectors, "PollSelector", selectors.SelectSelector)


class Pacer:
    """Runs a circuit in real time on a thread.

    Other threads touch the circuit, `chips` and `ports` only inside `paused`.
    """

    def __init__(self, circuit: Circuit, note: Callable[[str], None]) -> None:
        self.chips: list[ServedChip] = []
        self.ports: list[Port] = []
        self.error: BaseException | None = None
        """What ended the thread, if `stop` did not."""
        self._circuit, self._note = circuit, note
        self._gate, self._lock = threading.RLock(), threading.RLock()
        self._bell, self._ringer = socket.socketpair()
        self._ringer.setblocking(False)
        self._thread = threading.Thread(target=self._serve, name="served circuit", daemon=True)
        self._is_stopping = False
        self._paced_at_ns = self._brisk_until_ns = self._lag_ns = self._slip_ns = 0

    def start(self) -> None:
        if self._thread.ident is None:
            self._thread.start()

    def stop(self) -> None:
        with self.paused():
            self._is_stopping = True
        if self._thread.is_alive():
            self._thread.join()
        self._bell.close()
        self._ringer.close()

    @contextmanager
    def paused(self) -> Iterator[None]:
        # The gate keeps the thread from taking the lock straight back.
        with self._gate:
            with suppress(OSError):
                self._ringer.send(b"!")
            with self._lock:
                unpaced_ns = monotonic_ns() - self._paced_at_ns
                try:
                    yield
                finally:
                    self._paced_at_ns = monotonic_ns() - unpaced_ns

    def _serve(self) -> None:
        # Time begins once the pause in which the thread was started is over.
        with self._gate, self._lock:
            self._paced_at_ns = monotonic_ns()
        try:
            while True:
                with self._gate:
                    self._lock.acquire()
                try:
                    if self._is_stopping:
                        return
                    self._step()
                finally:
                    self._lock.release()
        except BaseException as error:
            # No client is left waiting for a board that is gone.
            with self._lock:
                self.error = error
                for port in self.ports:
                    port.close()

    def _step(self) -> None:
        self._sleep()
        self._run()
        for port in self.ports:
            port.flush()
            if port.poll():
                self._brisk_until_ns = monotonic_ns() + BRISK_FOR_NS
            port.flush()
        for chip in self.chips:
            chip.tick()

    @property
    def _is_running(self) -> bool:
        return any(chip.engine for chip in self.chips)

    def _sleep(self) -> None:
        step_ns = STEP_NS if self._is_running else IDLE_STEP_NS
        if monotonic_ns() < self._brisk_until_ns:
            step_ns = BRISK_STEP_NS
        events = {self._bell.fileno(): selectors.EVENT_READ}
        for port in self.ports:
            readers, writer = port.descriptors()
            events |= dict.fromkeys(readers, selectors.EVENT_READ)
            if port.queued and writer is not None:
                events[writer] = events.get(writer, 0) | selectors.EVENT_WRITE
        with _Selector() as selector:
            for descriptor, mask in events.items():
                selector.register(descriptor, mask)
            ready = selector.select(0 if self._lag_ns > 0 else step_ns / 1e9)
        if any(key.fd == self._bell.fileno() for key, _ in ready):
            self._bell.recv(READ_BYTES)

    def _run(self) -> None:
        circuit, wall_ns = self._circuit, monotonic_ns()
        owed_ns = self._lag_ns + wall_ns - self._paced_at_ns
        self._paced_at_ns, self._lag_ns = wall_ns, 0
        self._slip(max(0, owed_ns - MOST_LAG_NS))
        goal_ns = circuit.now_ns + min(owed_ns, MOST_LAG_NS)
        try:
            # A slow circuit must not keep the ports waiting.
            circuit.run_until(goal_ns, lambda: monotonic_ns() > wall_ns + STEP_NS)
        except SimulatorError as fault:
            self._halt(fault)
        else:
            self._lag_ns = goal_ns - circuit.now_ns

    def _slip(self, lost_ns: int) -> None:
        if self._slip_ns < NOTABLE_SLIP_NS <= self._slip_ns + lost_ns:
            self._note("The simulation cannot keep up with the wall clock, so the board's time runs slow.")
        self._slip_ns += lost_ns

    def _halt(self, fault: SimulatorError) -> None:
        """A crash stops one chip. A fault of the circuit ends the serving."""
        crashed = [chip for chip in self.chips if _has_crashed(chip)]
        if not crashed:
            raise fault
        for chip in crashed:
            chip.crashed(fault)


def _has_crashed(chip: ServedChip) -> bool:
    try:
        if chip.engine:
            chip.engine.run_until(chip.engine.now_ns)
    except SimulatorError:
        return True
    return False
