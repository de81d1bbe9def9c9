"""The raw REPL and its raw-paste mode, as docs/reference/repl.rst of MicroPython specifies them."""

import ast
import re
import secrets
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from device_tools.errors import DeviceToolsError, PortError
from device_tools.serial.log import SerialLog, serial_text
from simulator.errors import Cancelled
from simulator.support.job import Job

if TYPE_CHECKING:
    from device_tools.serial.port import SerialPort

BAUD = 115_200
ENTERING_S = 10.0
SEEKING_S = 2.0
"""Instead, where the board may well run something else."""
ANSWERING_S = 10.0
STOPPING_S = 3.0
_RAW, _FRIENDLY, _INTERRUPT, _END, _ASK_PASTE = b"\x01", b"\x02", b"\x03", b"\x04", b"\x05A\x01"
_BANNER = rb"raw REPL; CTRL-B to exit\r\n>"
_REBOOT = rb"soft reboot\r\n"
_ENDING = re.compile(rb"\x04([^\x04]*)\x04>")
_ATTEMPT_S = 0.25
_RESET_AFTER_S = 4.0
_PLAIN_BYTES, _PLAIN_PAUSE_S = 256, 0.01
"""Without raw-paste there is no flow control, and the smallest receive buffers hold this much."""
_LONGEST_TRACEBACK = 2**16


class NoRepl(PortError):
    """The board runs something other than MicroPython, or a program that cannot be interrupted."""


class BoardError(DeviceToolsError):
    """Code that was sent raised an exception. The message is the traceback's last line."""


@dataclass(frozen=True)
class ExecResult:
    output: SerialLog
    traceback: str = ""
    timed_out: bool = False
    """It was interrupted at the time limit."""
    restarted: bool = False
    """The board reset, or left the raw REPL, before the code's end."""


class RawRepl:
    """A session in a board's raw REPL, which runs code there.

    Making one stops the board's program. `leave` or `restart` ends it. Failures are PortError. The program's
    timers and IRQs run on until `soft_reset`, so anything may be printed between answers. With `may_reset`, a
    program that ignores Ctrl-C is stopped with the reset line, if there is one.
    """

    def __init__(
        self,
        port: "SerialPort",
        job: Job | None = None,
        *,
        patience_s: float = ENTERING_S,
        may_reset: bool = False,
    ) -> None:
        self.port, self.job = port, job or Job()
        self._cursor, self._can_paste = port.log.end, True
        self.was_running = self._enter(patience_s, may_reset=may_reset)
        """Whether a program had to be interrupted."""

    def run(self, code: str, timeout_s: float) -> ExecResult:
        """Code that outlasts the time, or is cancelled, is interrupted."""
        output, pending = SerialLog(), bytearray()
        traceback, restarted = None, False

        def has_ended() -> bool:
            nonlocal traceback, restarted
            pending.extend(self._take())
            if found := _ENDING.search(pending):
                traceback = serial_text(found[1]).strip()
                del pending[found.start() :]
            restarted = not found and bool(
                re.search(rb"(?:%s|information\.\r\n>>> )\Z" % _BANNER, pending[-64:])
            )
            output.append(bytes(pending[:-_LONGEST_TRACEBACK]))
            del pending[:-_LONGEST_TRACEBACK]
            return bool(found) or restarted

        try:
            self._submit(code.encode())
            timed_out = not self.port.wait(timeout_s, has_ended, self.job)
        except Cancelled:
            with suppress(PortError):
                self.port.write(_INTERRUPT)
            raise
        deadline_s = time.monotonic() + STOPPING_S
        while traceback is None and not restarted and time.monotonic() < deadline_s:
            self.port.write(_INTERRUPT)
            self.port.wait(_ATTEMPT_S, has_ended, self.job)
        output.append(bytes(pending))
        return ExecResult(output, traceback or "", timed_out, restarted)

    def do(self, code: str, timeout_s: float = ANSWERING_S) -> bytes:
        """Gives what it printed. Raises BoardError."""
        ran = self.run(code, timeout_s)
        if ran.restarted:
            raise PortError(f"The board on {self.port.name} restarted. Check its power, and any watchdog.")
        if ran.timed_out:
            raise self._silent()
        if ran.traceback:
            raise BoardError(ran.traceback.splitlines()[-1])
        return ran.output.read()

    def value(self, expression: str, timeout_s: float = ANSWERING_S) -> Any:
        """The result, which must be made of literals."""
        mark = secrets.token_hex(3)
        printed = self.do(f"print('<{mark}%r{mark}>'%(({expression}),))", timeout_s)
        found = re.search(f"<{mark}(.*){mark}>", printed.decode(errors="replace"))
        try:
            return ast.literal_eval(found[1] if found else "")
        except (SyntaxError, ValueError, RecursionError):
            raise PortError(f"The link to {self.port.name} garbled an answer. Check the cable.") from None

    def soft_reset(self) -> None:
        """Ends timers and IRQs and frees the memory. boot.py runs, and main.py does not."""
        self.port.write(_END)
        self._require(_REBOOT)
        if not self._await(_BANNER, _ATTEMPT_S):
            self._enter(ENTERING_S)

    def leave(self) -> None:
        """To the friendly prompt."""
        self.port.write(_INTERRUPT + _FRIENDLY)
        self._require(rb">>> ")

    def restart(self) -> None:
        """Starts boot.py and main.py afresh. Their output begins at the port's `boot_cursor`."""
        self.leave()
        self.port.write(_END)
        self._require(_REBOOT)
        self.port.boot_cursor = self._cursor

    def resume(self) -> None:
        """Leaves the board as it was found, as far as that can be."""
        if self.was_running:
            self.restart()
        else:
            self.leave()

    def _enter(self, patience_s: float, *, may_reset: bool = False) -> bool:
        port, began_s, start = self.port, time.monotonic(), self._cursor
        while (waited_s := time.monotonic() - began_s) < patience_s:
            if may_reset and waited_s > _RESET_AFTER_S:
                may_reset = False
                with suppress(PortError):
                    port.reset()
            # A board drops its unread input at Ctrl-C, so Ctrl-A may need a second attempt.
            port.write(b"\r" + _INTERRUPT + b"\r" + _RAW)
            if self._await(_BANNER, _ATTEMPT_S) and self._is_in_step():
                # At an idle prompt, the first answer to the line end is another prompt.
                said = port.log.read(start)
                return b"KeyboardInterrupt" in said or not said.lstrip().startswith((b">>> ", b"raw REPL"))
        raise NoRepl(
            f"No MicroPython prompt came from {port.name} at {port.baud} baud. Check that MicroPython is "
            "installed on the board. If its program catches KeyboardInterrupt, press RESET and try again."
        )

    def _is_in_step(self) -> bool:
        """Reads past the answers to earlier attempts."""
        mark = secrets.token_hex(3).encode()
        self.port.write(b"print('%s')" % mark + _END)
        return bool(self._await(mark + rb"[^\x04']*\x04\x04>", STOPPING_S))

    def _submit(self, code: bytes) -> None:
        # An empty text would ask for a soft reset.
        code += b"\n"
        if self._can_paste:
            self.port.write(_ASK_PASTE)
            if window := self._require(rb"(?s)R\x01(..)|R\x00|" + _BANNER)[1]:
                self._paste(code, int.from_bytes(window, "little"))
                return
            self._can_paste = False
        for start in range(0, len(code), _PLAIN_BYTES):
            self.port.write(code[start : start + _PLAIN_BYTES], self.job)
            time.sleep(_PLAIN_PAUSE_S)
        self.port.write(_END)
        self._require(b"OK")

    def _paste(self, code: bytes, window_bytes: int) -> None:
        for start in range(0, len(code), max(1, window_bytes)):
            # The board ends the transfer itself at a syntax error.
            if start and self._require(rb"[\x01\x04]")[0] == _END:
                self.port.write(_END)
                return
            self.port.write(code[start : start + window_bytes], self.job)
        self.port.write(_END)
        self._require(_END)

    def _take(self) -> bytes:
        start, data = self.port.log.read_from(self._cursor)
        self._cursor = start + len(data)
        return data

    def _await(self, pattern: bytes, timeout_s: float) -> re.Match[bytes] | None:
        found = None

        def has_come() -> bool:
            nonlocal found
            start, data = self.port.log.read_from(self._cursor)
            if found := re.search(pattern, data):
                self._cursor = start + found.end()
            return bool(found)

        self.port.wait(timeout_s, has_come, self.job)
        return found

    def _require(self, pattern: bytes) -> re.Match[bytes]:
        if found := self._await(pattern, ANSWERING_S):
            return found
        raise self._silent()

    def _silent(self) -> PortError:
        return PortError(f"The board on {self.port.name} stopped answering. Check the cable and its power.")
