"""The ports that a conversation has open. They are read all the time, so that no output is missed."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from device_tools.serial.names import canonical_name
from device_tools.serial.port import SerialPort
from device_tools.serial.ports import board_on
from device_tools.serial.speeds import usual_baud
from host_agent.hosts.ports.served import SIMULATED_PORT, ServedBoards, board_at
from host_agent.hosts.ports.session import Station
from simulator.boards.catalog import BOARDS
from simulator.errors import InputError

if TYPE_CHECKING:
    from device_tools.simulate.prepare import Prepared


class Desk:
    """A port is a real one's name, or sim: and a board's."""

    def __init__(self) -> None:
        self.served = ServedBoards()
        self._stations: list[Station] = []
        self._guard = threading.RLock()

    @contextmanager
    def use(self, port: str, board: str | None, baud: int | None) -> Iterator[Station]:
        """Opens the port if need be. One caller at a time."""
        with self._guard, self.served.awake():
            station = self._find(port)
            if station is None:
                self._stations.append(station := self._open(port, board, baud))
            elif baud and baud != station.port.baud:
                station.port.set_baud(baud)
                station.begin_anew()
            station.more_notes = lambda: self.served.take_notes(port)
            try:
                yield station
            finally:
                is_lost = not station.port.is_connected and not station.port.can_return
                if station.is_finished or is_lost or self.served.has_failed(port):
                    self.release(station.name)
                    self.served.raise_if_failed(port)

    def offer_micropython(self, port: str, *, is_needed: bool) -> None:
        """Puts it on a simulated board that is blank. A real one is left as it is."""
        if not port.startswith(SIMULATED_PORT):
            return
        if "micropython" in board_at(port).engines:
            with self._guard, self.served.awake():
                if self.served.is_blank(port):
                    self.replace(port, micropython=True)
        elif is_needed:
            others = ", ".join(SIMULATED_PORT + each.name for each in BOARDS if "micropython" in each.engines)
            raise InputError(f"{port} does not run MicroPython. Use flash or board_exec on one of {others}.")

    def replace(self, port: str, wired_as: "Prepared | None" = None, *, micropython: bool = False) -> None:
        """Puts a new board without a program on a simulated port."""
        with self._guard:
            self.release(port)
            self.served.remove(port)
            self.served.start(port, wired_as, micropython=micropython)

    def lend(self, port: str) -> str:
        """A simulated board's URL, free for another program to open."""
        with self._guard:
            self.release(port)
            return self.served.start(port).url

    def release(self, port: str) -> None:
        with self._guard:
            if station := self._find(port):
                self._stations.remove(station)
                station.port.close()

    def close(self) -> None:
        with self._guard:
            while self._stations:
                self._stations.pop().port.close()
            self.served.close()

    def _open(self, port: str, board: str | None, baud: int | None) -> Station:
        served = self.served.start(port) if port.startswith(SIMULATED_PORT) else None
        facts = served.board if served else board_on(port, board)
        opened = SerialPort(served.url if served else port, baud=baud or usual_baud(facts), board=facts)
        station = Station(opened, port if served else None)
        if served:
            station.is_micropython = served.is_micropython
        return station

    def _find(self, port: str) -> Station | None:
        wanted = canonical_name(port)
        return next((each for each in self._stations if canonical_name(each.name) == wanted), None)
