"""Offers any pyserial URL to avrdude, which knows only devices and plain TCP and misses a hang-up."""

import select
import socket
import threading
from contextlib import suppress
from typing import Self

from device_tools.errors import PortError
from device_tools.serial.connection import POLL_S, Connection
from simulator.boards.link import RESET_BY_DTR


class Bridge:
    """A context manager that serves one client. The port is opened, and so reset, when that connects."""

    def __init__(self, url: str, baud: int) -> None:
        self._url, self._baud = url, baud
        self._server = socket.create_server(("127.0.0.1", 0))
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._serve, name=f"bridge {url}", daemon=True)
        self.address = f"net:127.0.0.1:{self._server.getsockname()[1]}"
        self.refusal: PortError | None = None
        self.is_broken = False

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._stop.set()
        self._thread.join()
        self._server.close()

    def _is_readable(self, end: socket.socket) -> bool:
        while not self._stop.is_set():
            if select.select([end], [], [], POLL_S)[0]:
                return True
        return False

    def _serve(self) -> None:
        if not self._is_readable(self._server):
            return
        with self._server.accept()[0] as client:
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            try:
                board = Connection(self._url, self._baud, RESET_BY_DTR, keep_input=False)
            except PortError as error:
                self.refusal, self.is_broken = error, True
                return
            answers = threading.Thread(target=self._to_client, args=(board, client), daemon=True)
            answers.start()
            with suppress(OSError, PortError):
                board.pulse(rts=False, before_release=lambda: None)
                while self._is_readable(client) and (data := client.recv(4096)):
                    board.write(data)
            self._stop.set()
            answers.join()
            board.close()

    def _to_client(self, board: Connection, client: socket.socket) -> None:
        while not self._stop.is_set():
            try:
                data = board.read()
            except OSError:
                self.is_broken = True
                return
            with suppress(OSError):
                client.sendall(data)
