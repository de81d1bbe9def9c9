"""`Connection`: an open serial port, and how far the conversation has read it."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from device_tools.errors import PortError
from device_tools.repl.restart import may_run_micropython, restart
from device_tools.serial.log import SerialLog, describe_serial
from device_tools.serial.monitor import Monitor
from device_tools.serial.port import SerialPort
from device_tools.serial.ports import board_on
from device_tools.serial.views import View, finished_bytes
from host_agent.hosts.results import SerialChunk
from simulator.support.job import Job

if TYPE_CHECKING:
    from device_tools.probe import Pins
    from device_tools.repl.files import BoardFiles

_BOOTLOADER_S = 2.0
_LINE_END_S = 0.2
_TAIL_BYTES = 32
_MOST_HELD_BYTES = 4096


class Connection:
    def __init__(self, port: SerialPort, label: str | None) -> None:
        self.port = port
        self.monitor = Monitor(port)
        self.notes: list[str] = []
        """What to say with the next output."""
        self.more_notes: Callable[[], list[str]] = list
        self.is_finished = False
        """Set to have the port closed after this call."""
        self.is_micropython: bool | None = None
        """None until it is known."""
        self._label = label
        self._stream: Monitor | None = None
        self._told_losses = 0
        self._earlier = SerialLog()
        self._started_s = time.monotonic()

    @property
    def name(self) -> str:
        """The port's name as the model knows it."""
        return self._label or self.port.name

    def drop_old_output(self) -> None:
        """Drop the output from before a reset or an upload, so that it cannot pass for the new program's."""
        unread = max(0, self.port.boot_cursor - self.monitor.cursor) + self._earlier.end
        self._earlier = SerialLog()
        if unread:
            self.notes.append(f"{unread} unread bytes from before the restart are left out.")
        self.monitor = Monitor(self.port, self.port.boot_cursor)
        self._started_s = time.monotonic()

    def restart(self, job: Job) -> None:
        restart(self.port, job, is_micropython=self.is_micropython)
        self.drop_old_output()

    @contextmanager
    def hiding_repl(self) -> Iterator[None]:
        """Keeps the REPL's traffic out of the output. What was unread until then comes with the next."""
        from device_tools.repl.raw import BAUD

        port = self.port
        if self.monitor.cursor < port.log.end:
            self._earlier.append(port.log.read(self.monitor.cursor))
        if not self.is_micropython:
            port.set_baud(BAUD)
        boot_cursor = port.boot_cursor
        try:
            yield
            self.is_micropython = True
        finally:
            self.monitor = Monitor(
                port, port.log.end if port.boot_cursor == boot_cursor else port.boot_cursor
            )

    @contextmanager
    def files(self, job: Job) -> Iterator["BoardFiles"]:
        """Open a MicroPython board's files. A program that is stopped for that is started again."""
        from device_tools.repl.files import BoardFiles
        from device_tools.repl.raw import RawRepl

        with self.hiding_repl():
            repl = RawRepl(self.port, job)
            try:
                yield BoardFiles(repl)
            except PortError:
                raise
            except Exception:
                with suppress(PortError):
                    repl.resume()
                raise
            repl.resume()

    def await_start(self, job: Job) -> None:
        """Wait until the program runs, since a bootloader would swallow what is sent before."""
        port = self.port
        left_s = self._started_s + _BOOTLOADER_S - time.monotonic()
        port.wait(left_s, lambda: port.log.end > port.boot_cursor, job)

    def await_line_end(self, job: Job) -> None:
        log = self.port.log
        with suppress(PortError):
            self.port.wait(_LINE_END_S, lambda: log.read(log.end - 1) in (b"", b"\n"), job)

    def news(self) -> str:
        """The output since the last call, and what is wrong with it."""
        port = self.port
        start, tail = port.log.read_from(port.log.end - _TAIL_BYTES)
        news = self.monitor.take(start + finished_bytes(tail))
        shown, self._earlier = self._earlier, SerialLog()
        if shown.end and news.data:
            self.notes.append(f"The first {shown.end} bytes came before the program was last stopped.")
        shown.append(news.data)
        if port.losses > self._told_losses:
            self._told_losses = port.losses
            self.notes.append("The port went away since the last read, so output may be missing.")
        notes, self.notes = self.notes + self.more_notes(), []
        return "\n".join(
            [f"{self.name} at {port.baud} baud. {describe_serial(shown)}", *news.notices, *notes]
        )

    def next_chunk(self, *, is_last: bool) -> SerialChunk:
        """The output since the last chunk. It has its own cursor, so that `news` misses nothing."""
        port = self.port
        monitor = self._stream = self._stream or Monitor(port)
        # Neither the old program's output nor an upload's traffic may pass for the new program's.
        monitor.cursor = max(monitor.cursor, port.boot_cursor)
        start, data = port.log.read_from(monitor.cursor)
        if not data:
            port.wait(0)
        size = finished_bytes(data)
        # A line that is still coming is held back, since half a key could not be redacted.
        whole = data.rfind(b"\n") + 1
        is_fresh = time.time() - (port.log.time_of(start + whole) or 0) < _LINE_END_S
        if is_fresh and not is_last and size - whole < _MOST_HELD_BYTES:
            size = whole
        news = monitor.take(start + size)
        return SerialChunk(self.name, port.baud, View().render(news.data, news.at_s), news.notices)

    @contextmanager
    def probing(self, board: str | None, job: Job, *, may_install: bool) -> Iterator["Pins"]:
        """Reach the pins through the REPL or the probe. On NoProbe, the port's speed stays as it was."""
        from device_tools.probe import NoProbe, Probe, ensure_probe
        from device_tools.probe.micropython import ReplPins, find_repl_pins

        port, baud = self.port, self.port.baud
        named = (board_on(port.name, board) or board) if board else port.board
        if self.is_micropython is not False and may_run_micropython(named):
            is_known = self.is_micropython
            with self.hiding_repl():
                pins = ReplPins(port, job) if is_known else find_repl_pins(port, named, job)
            self.is_micropython = True if pins else None
            if pins:
                try:
                    yield pins
                finally:
                    with suppress(PortError):
                        pins.repl.leave()
                    self.monitor.cursor = port.log.end
                return
        try:
            yield (ensure_probe if may_install else Probe)(port, named, job)
        except NoProbe:
            port.set_baud(baud)
            self.drop_old_output()
            raise
        self.is_micropython = False
        self.monitor.cursor = port.log.end
