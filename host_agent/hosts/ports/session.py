"""An open port, and how far the conversation has read it."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from device_tools.errors import PortError
from device_tools.repl.restart import may_run_micropython, restart
from device_tools.serial.log import SerialLog
from device_tools.serial.monitor import Monitor
from device_tools.serial.port import SerialPort
from device_tools.serial.ports import board_on
from device_tools.serial.views import finished_bytes
from simulator.support.job import Job

if TYPE_CHECKING:
    from device_tools.probe import Pins
    from device_tools.repl.files import BoardFiles

_BOOTLOADER_S = 2.0
_LINE_END_S = 0.2
_TAIL_BYTES = 32


class Station:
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
        self._told_losses = 0
        self._earlier = SerialLog()
        self._started_s = time.monotonic()

    @property
    def name(self) -> str:
        """What the model calls it."""
        return self._label or self.port.name

    def begin_anew(self) -> None:
        """After a reset or an upload, so that the old program's output cannot pass for the new one's."""
        unread = max(0, self.port.boot_cursor - self.monitor.cursor) + self._earlier.end
        self._earlier = SerialLog()
        if unread:
            self.notes.append(f"{unread} unread bytes from before the restart are left out.")
        self.monitor = Monitor(self.port, self.port.boot_cursor)
        self._started_s = time.monotonic()

    def restart(self, job: Job) -> None:
        restart(self.port, job, is_micropython=self.is_micropython)
        self.begin_anew()

    @contextmanager
    def unheard(self) -> Iterator[None]:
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
        """A program that had to be stopped for them is started again."""
        from device_tools.repl.files import BoardFiles
        from device_tools.repl.raw import RawRepl

        with self.unheard():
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
        """A bootloader would swallow what is sent before the program runs."""
        port = self.port
        left_s = self._started_s + _BOOTLOADER_S - time.monotonic()
        port.wait(left_s, lambda: port.log.end > port.boot_cursor, job)

    def await_line_end(self, job: Job) -> None:
        log = self.port.log
        with suppress(PortError):
            self.port.wait(_LINE_END_S, lambda: log.read(log.end - 1) in (b"", b"\n"), job)

    def news(self) -> str:
        """The output since the last call, and what is wrong with it."""
        from device_tools.reports.simulation import describe_serial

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

    @contextmanager
    def probing(self, board: str | None, job: Job, *, may_install: bool) -> Iterator["Pins"]:
        """Raises NoProbe, and then leaves the port's speed as it was."""
        from device_tools.probe import NoProbe, Probe, ensure_probe
        from device_tools.repl.pins import ReplPins, find_repl_pins

        port, baud = self.port, self.port.baud
        named = (board_on(port.name, board) or board) if board else port.board
        if self.is_micropython is not False and may_run_micropython(named):
            is_known = self.is_micropython
            with self.unheard():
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
            self.begin_anew()
            raise
        self.is_micropython = False
        self.monitor.cursor = port.log.end
