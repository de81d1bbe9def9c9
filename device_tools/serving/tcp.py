"""A port as a TCP socket on loopback, which carries bytes and nothing else."""

import os
import socket
from collections.abc import Callable
from contextlib import suppress

from device_tools.errors import PortError
from device_tools.serving.chip import ServedChip
from device_tools.serving.port import READ_BYTES, Port

LOOPBACK = "127.0.0.1"
_MOST_LAST_READS = 256


class TcpPort(Port):
    """A port on a TCP socket.

    It takes one connection at a time. One that has finished sending is still sent to, until the next.
    """

    scheme = "socket"

    def __init__(self, chip: ServedChip, note: Callable[[str], None], number: int) -> None:
        super().__init__(chip, note)
        self._listener = _bound(number)
        self._number = self._listener.getsockname()[1]
        self.url = f"{self.scheme}://{LOOPBACK}:{self._number}"
        self._client: socket.socket | None = None
        self._is_listening = self._is_client_sending = False

    def plug(self) -> None:
        try:
            self._listener.listen()
        except OSError as error:
            raise _cannot_serve(self._number, error) from None
        self._is_listening = True

    def unplug(self) -> None:
        self.close()
        # It keeps its number, and refuses connections.
        self._listener = _bound(self._number)

    def close(self) -> None:
        self._hang_up()
        self._listener.close()
        self._is_listening = False

    def descriptors(self) -> tuple[list[int], int | None]:
        readers = [self._listener.fileno()] if self._is_listening else []
        client = self._client.fileno() if self._client else None
        return [*readers, client] if client is not None and self._is_client_sending else readers, client

    def poll(self) -> bool:
        has_read = self._read()
        if self._is_listening:
            with suppress(BlockingIOError, ConnectionError):
                self._admit(self._listener.accept()[0])
        return has_read

    def _admit(self, client: socket.socket) -> None:
        # The last client's goodbye may lie behind bytes that are still unread.
        for _ in range(_MOST_LAST_READS):
            if not self._read():
                break
        if self._is_client_sending:
            client.close()
            self.note(f"A second connection to {self.url} was closed: the port is in use.")
            return
        self._hang_up()
        self._client, self._is_client_sending, self.is_open = client, True, True
        client.setblocking(False)
        with suppress(OSError):
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._connected()

    def _connected(self) -> None:
        self.chip.opened(has_lines=False)

    def _received(self, data: bytes) -> None:
        self.chip.receive(data, None)

    def _read(self) -> bool:
        if not (self._client and self._is_client_sending):
            return False
        try:
            data = self._client.recv(READ_BYTES)
        except BlockingIOError:
            return False
        except OSError:
            self._hang_up()
            self.chip.closed()
            return False
        self._is_client_sending = bool(data)
        if data:
            self._received(data)
        else:
            self.chip.closed()
        return bool(data)

    def _write(self, data: bytearray) -> int:
        assert self._client
        try:
            return self._client.send(data)
        except BlockingIOError:
            return 0
        except OSError:
            self._hang_up()
            return 0

    def _hang_up(self) -> None:
        if self._client:
            self._client.close()
        self._client, self._is_client_sending = None, False
        self._closed()


def _bound(number: int) -> socket.socket:
    listener = socket.socket()
    try:
        # On Windows the option would let two servers share a port.
        if os.name == "posix":
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((LOOPBACK, number))
    except (OSError, OverflowError) as error:
        listener.close()
        raise _cannot_serve(number, error) from None
    listener.setblocking(False)
    return listener


def _cannot_serve(number: int, error: Exception) -> PortError:
    reason = getattr(error, "strerror", None) or "there is no such port"
    return PortError(f"Cannot serve on port {number}: {reason}. Choose another, or 0 for any free one.")
