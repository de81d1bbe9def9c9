"""One opening of a port, with the differences between pyserial's back ends evened out."""

import errno
import select
import sys
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from device_tools.errors import PortError
from device_tools.serial.failures import explain
from device_tools.serial.names import is_url
from simulator.boards.link import Lines

POLL_S = 0.02
_READ_BYTES = 65536
_WRITE_TIMEOUT_S = 2.0
_WINDOWS_BUFFER_BYTES = 2**20
_RESET_PULSE_S = 0.1


def _keep() -> None:
    """Stands in for discarding the input."""


class Connection:
    """An open pyserial port.

    Opening raises PortError. The other methods raise OSError once the port is gone.
    """

    def __init__(self, port: str, baud: int, lines: Lines, *, keep_input: bool) -> None:
        import serial

        self._port, self._lines = port, lines
        self._scheme = port.partition("://")[0].lower() if is_url(port) else ""
        # A read that waits drops what it has gathered if the port then goes, so wait in `select` instead.
        self._can_select = self._scheme == "socket" or (not self._scheme and sys.platform != "win32")
        try:
            self._serial: Any = serial.serial_for_url(
                port,
                baud,
                do_not_open=True,
                exclusive=True,
                timeout=0 if self._can_select else POLL_S,
                write_timeout=None if self._scheme == "rfc2217" else _WRITE_TIMEOUT_S,
            )
            self._serial.dtr, self._serial.rts = lines.dtr, lines.rts
            if keep_input or self._scheme:
                # `open` ends by discarding the input, which by then may hold the board's first words.
                vars(self._serial).update(reset_input_buffer=_keep, _reset_input_buffer=_keep)
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                self._serial.open()
        except (OSError, ValueError, TypeError, OverflowError) as error:
            raise explain(port, error) from None
        if hasattr(self._serial, "set_buffer_size"):
            self._serial.set_buffer_size(rx_size=_WINDOWS_BUFFER_BYTES)

    @property
    def is_socket(self) -> bool:
        return self._scheme == "socket"

    def read(self) -> bytes:
        """What has come, after waiting POLL_S at most."""
        if self._scheme == "rfc2217":
            return self._read_queue()
        if not self._can_select:
            return bytes(self._serial.read(self._serial.in_waiting or 1))
        select.select([self._serial], [], [], POLL_S)
        return bytes(self._serial.read(_READ_BYTES))

    def _read_queue(self) -> bytes:
        """pyserial's own `read` gives up the queued bytes as soon as the server has hung up."""
        queue, is_alive = self._serial._read_buffer, self._serial._thread.is_alive()
        data = b"".join(queue.get() or b"" for _ in range(min(queue.qsize(), _READ_BYTES)))
        if not data:
            if not is_alive:
                raise ConnectionResetError("disconnected")
            time.sleep(POLL_S / 4)
        return data

    def write(self, data: bytes) -> None:
        import serial

        try:
            self._serial.write(data)
        except serial.SerialTimeoutException:
            raise PortError(f"The board on {self._port} takes no more input, so not all was sent.") from None

    def pulse(self, dtr: bool = False, rts: bool = False, *, before_release: Callable[[], None]) -> bool:
        """Holds the lines so for a moment. False if the port has no lines, as a socket or a pty."""
        if self.is_socket:
            return False
        try:
            self._set(dtr=dtr, rts=rts)
            try:
                time.sleep(_RESET_PULSE_S)
                before_release()
            finally:
                self._set(dtr=self._lines.dtr or self._lines.reset == "dtr", rts=self._lines.rts)
                self._serial.dtr = self._lines.dtr
        except OSError as error:
            if error.errno in (errno.ENOTTY, errno.EINVAL):
                return False
            raise
        return True

    def _set(self, *, dtr: bool, rts: bool) -> None:
        self._serial.dtr = dtr
        self._serial.rts = rts
        # Windows' usbser.sys sends a change of RTS only along with DTR.
        self._serial.dtr = dtr

    def close(self) -> None:
        # pyserial leaks the socket of a peer that has gone.
        socket = getattr(self._serial, "_socket", None)
        if self.is_socket:
            # Its `close` would only add a sleep of 0.3 s.
            self._serial.is_open = False
        with suppress(OSError):
            self._serial.close()
        if socket:
            socket.close()
