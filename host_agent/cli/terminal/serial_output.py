"""The monitor's output, and the monitor for pipes and files."""

import os
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import BinaryIO

from device_tools.errors import PortError
from device_tools.serial.connection import POLL_S
from device_tools.serial.monitor import Monitor
from device_tools.serial.port import SerialPort
from device_tools.serial.views import View
from host_agent.cli import console
from simulator.errors import write_error


@dataclass(frozen=True)
class Piece:
    text: str
    """For a terminal."""
    data: bytes
    """For a pipe or a file: the board's own bytes, unless a view was asked for."""
    notices: list[str]


class SerialOutput:
    """`notices` is a list to which other threads add."""

    def __init__(
        self, port: SerialPort, view: View, notices: list[str], log: BinaryIO | None, duration_s: float | None
    ) -> None:
        self.port, self.view, self.notices = port, view, notices
        self._monitor = Monitor(port)
        self._log = log
        self._deadline_s = None if duration_s is None else time.monotonic() + duration_s

    @property
    def is_over(self) -> bool:
        if not self.port.is_connected and not self.port.can_return:
            return True
        return self._deadline_s is not None and time.monotonic() >= self._deadline_s

    def take(self) -> Piece:
        notices = [self.notices.pop(0) for _ in range(len(self.notices))]
        news = self._monitor.take()
        text = self.view.render(news.data, news.at_s) if news.data else ""
        data = text.encode() if self.view.as_hex or self.view.timestamps else news.data
        if self._log and data:
            try:
                self._log.write(data)
            except OSError as error:
                raise write_error(self._log.name, error) from None
        return Piece(text, data, news.notices + notices)

    def require_connected(self) -> None:
        self.port.wait(0)


def run_piped(output: SerialOutput) -> None:
    threading.Thread(target=_forward_stdin, args=(output,), daemon=True).start()
    with console.foreground_job(quiet=True) as job:
        is_last = False
        while not is_last:
            is_last = job.cancel.wait(POLL_S) or output.is_over
            piece = output.take()
            console.write_bytes(piece.text.encode() if sys.stdout.isatty() else piece.data)
            for notice in piece.notices:
                console.status(notice)
    output.require_connected()


def _forward_stdin(output: SerialOutput) -> None:
    # Not through sys.stdin, whose lock a waiting thread would hold while Python exits.
    with suppress(OSError):
        while data := os.read(sys.stdin.fileno(), 4096):
            try:
                output.port.write(data)
            except PortError as error:
                output.notices.append(f"Input was not sent. {error}")
