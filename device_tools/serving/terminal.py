"""A port as a pseudo-terminal, which carries a baud rate but neither DTR nor RTS. POSIX only."""

# ruff: noqa: E402
import sys

assert sys.platform != "win32"

import ctypes
import os
import struct
import termios
import tty
from contextlib import suppress

from device_tools.errors import PortError
from device_tools.serving.port import READ_BYTES, Port

_BAUDS = {
    code: int(name[1:]) for name, code in vars(termios).items() if name[0] == "B" and name[1:].isdigit()
}
_ISPEED, _OSPEED = 4, 5
_IN_CLOSE, _IN_OPEN = 0x18, 0x20
_EVENT = struct.Struct("iIII")


class TerminalPort(Port):
    """A port on a pseudo-terminal.

    Its path may be another after it is plugged in again, as a USB port's may.
    """

    _master: int | None = None
    _watch: int | None = None
    _openers = 0
    _was_left = False

    def plug(self) -> None:
        try:
            self._master, slave = os.openpty()
        except OSError as error:
            raise PortError(f"Cannot make a pseudo-terminal: {error.strerror}.") from None
        self.url = os.ttyname(slave)
        tty.setraw(slave)
        settings = termios.tcgetattr(slave)
        settings[_ISPEED] = settings[_OSPEED] = termios.B115200
        termios.tcsetattr(slave, termios.TCSANOW, settings)
        os.close(slave)
        os.set_blocking(self._master, False)
        self._watch = _watch(self.url)

    def unplug(self) -> None:
        for descriptor in (self._master, self._watch):
            if descriptor is not None:
                os.close(descriptor)
        self._master = self._watch = None
        self._closed()

    def descriptors(self) -> tuple[list[int], int | None]:
        # While nobody has it open, the master is always readable.
        master = self._master if self.is_open else None
        return [each for each in (master, self._watch) if each is not None], master

    def poll(self) -> bool:
        if self._master is None:
            return False
        try:
            data = os.read(self._master, READ_BYTES)
            is_open = bool(data)
        except OSError as error:
            data, is_open = b"", isinstance(error, BlockingIOError)
        # After the read, so that the opening of whoever sent these bytes is among the events.
        if self._was_reopened() and self.is_open:
            self._hang_up()
        if not is_open:
            # Like events are merged, so the count can be off.
            self._openers = 0
        if is_open and not self.is_open:
            self.is_open, self._was_left = True, False
            self.chip.opened(has_lines=False)
        elif self.is_open and not is_open:
            self._hang_up()
        if data:
            self.chip.receive(data, _BAUDS.get(termios.tcgetattr(self._master)[_OSPEED]))
        return bool(data)

    def _hang_up(self) -> None:
        self._closed()
        self.chip.closed()
        # What the last reader left is not for the next.
        with suppress(OSError, termios.error), open(self.url, "rb", 0, opener=_open_quietly) as slave:
            termios.tcflush(slave, termios.TCIFLUSH)
        self._was_reopened()

    def _was_reopened(self) -> bool:
        """Whether it has been opened again after its last closing, which the master may not have shown."""
        if self._watch is None:
            return False
        try:
            masks = [event[1] for event in _EVENT.iter_unpack(os.read(self._watch, READ_BYTES))]
        except BlockingIOError:
            return False
        was_reopened = False
        for mask in masks:
            was_reopened |= self._was_left and bool(mask & _IN_OPEN)
            self._openers = max(0, self._openers + (1 if mask & _IN_OPEN else -1))
            self._was_left = not self._openers
        return was_reopened

    def _write(self, data: bytearray) -> int:
        assert self._master is not None
        try:
            return os.write(self._master, data)
        except OSError:
            return 0


def _open_quietly(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NOCTTY | os.O_NONBLOCK)


def _watch(path: str) -> int | None:
    """An inotify descriptor for the openings and closings of a file, where the system has one to give."""
    libc = ctypes.CDLL(None)
    if not hasattr(libc, "inotify_init1") or (watch := libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)) < 0:
        return None
    libc.inotify_add_watch(watch, os.fsencode(path), _IN_OPEN | _IN_CLOSE)
    return int(watch)
