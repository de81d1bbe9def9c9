"""The ports that a conversation has open. They are read all the time, so that no output is missed."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from device_tools.serial.names import canonical_name
from device_tools.serial.port import SerialPort
from device_tools.serial.ports import board_on
from device_tools.serial.speeds import usual_baud
from host_agent.hosts.ports.connection import Connection
from host_agent.hosts.ports.served import SIMULATED_PORT, ServedBoards, board_at
from simulator.boards.catalog import BOARDS
from simulator.errors import InputError

if TYPE_CHECKING:
    from device_tools.simulate.prepare import Prepared


class ConnectionPool:
    """The open connections by port: a real port's name, or `sim:` and a board's name."""

    def __init__(self) -> None:
        self.served = ServedBoards()
        self._connections: list[Connection] = []
        self._lock = threading.RLock()

    @contextmanager
    def use(self, port: str, board: str | None, baud: int | None) -> Iterator[Connection]:
        """Hold the port's connection, which is opened if need be. One caller at a time."""
        with self._lock, self.served.kept_running():
            connection = self._find(port)
            if connection is None:
                self._connections.append(connection := self._open(port, board, baud))
            elif baud and baud != connection.port.baud:
                connection.port.set_baud(baud)
                connection.drop_old_output()
            connection.more_notes = lambda: self.served.take_notes(port)
            try:
                yield connection
            finally:
                is_lost = not connection.port.is_connected and not connection.port.can_return
                if connection.is_finished or is_lost or self.served.has_failed(port):
                    self.release(connection.name)
                    self.served.raise_if_failed(port)

    def offer_micropython(self, port: str, *, is_needed: bool) -> None:
        """Put MicroPython on a simulated board that is blank. A real one is left as it is."""
        if not port.startswith(SIMULATED_PORT):
            return
        if "micropython" in board_at(port).engines:
            with self._lock, self.served.kept_running():
                if self.served.is_blank(port):
                    self.replace(port, micropython=True)
        elif is_needed:
            others = ", ".join(SIMULATED_PORT + each.name for each in BOARDS if "micropython" in each.engines)
            raise InputError(f"{port} does not run MicroPython. Use flash or board_exec on one of {others}.")

    def replace(self, port: str, wired_as: "Prepared | None" = None, *, micropython: bool = False) -> None:
        """Put a new board without a program on a simulated port."""
        with self._lock:
            self.release(port)
            self.served.remove(port)
            self.served.start(port, wired_as, micropython=micropython)

    def hand_over(self, port: str) -> str:
        """A simulated board's URL, free for another program to open."""
        with self._lock:
            self.release(port)
            return self.served.start(port).url

    def release(self, port: str) -> None:
        with self._lock:
            if connection := self._find(port):
                self._connections.remove(connection)
                connection.port.close()

    def close(self) -> None:
        with self._lock:
            while self._connections:
                self._connections.pop().port.close()
            self.served.close()

    def _open(self, port: str, board: str | None, baud: int | None) -> Connection:
        served = self.served.start(port) if port.startswith(SIMULATED_PORT) else None
        facts = served.board if served else board_on(port, board)
        opened = SerialPort(served.url if served else port, baud=baud or usual_baud(facts), board=facts)
        connection = Connection(opened, port if served else None)
        if served:
            connection.is_micropython = served.is_micropython
        return connection

    def _find(self, port: str) -> Connection | None:
        wanted = canonical_name(port)
        return next((each for each in self._connections if canonical_name(each.name) == wanted), None)
