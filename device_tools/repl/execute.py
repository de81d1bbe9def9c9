"""Runs a piece of code on a board, and puts what came of it into words."""

import re
from contextlib import suppress
from typing import TYPE_CHECKING

from device_tools.errors import PortError
from device_tools.repl.raw import ExecResult, RawRepl
from device_tools.serial.log import describe_serial
from simulator.errors import InputError
from simulator.support.job import Job

if TYPE_CHECKING:
    from device_tools.serial.port import SerialPort

MOST_CODE_BYTES = 2**16
_MOST_TRACEBACK_CHARS = 2000


def execute(
    port: "SerialPort", code: str, timeout_s: float, job: Job | None = None
) -> tuple[ExecResult, bool]:
    """Also tells whether a program was stopped for it. Globals last from one call to the next."""
    code = code.removeprefix("\N{BYTE ORDER MARK}")
    if not code.strip():
        raise InputError("There is no code to run.")
    if len(code.encode()) > MOST_CODE_BYTES:
        raise InputError("The code is longer than 64 KiB. Put it in a file on the board, and import that.")
    if re.search(r"[\x00-\x05]", code):
        raise InputError("The code holds a control character that the REPL would obey. Write it as \\x04.")
    repl = RawRepl(port, job)
    ran = repl.run(_printing(code), timeout_s)
    if not ran.restarted and (ran.traceback or not ran.timed_out):
        with suppress(PortError):
            repl.leave()
    return ran, repl.was_running


def _printing(code: str) -> str:
    """A lone expression shows its value, as at the prompt."""
    try:
        compile(code, "", "eval", dont_inherit=True)
    except (SyntaxError, RecursionError, MemoryError):
        return code
    return f"(lambda value: value is None or print(repr(value)))(({code}\n))"


def describe(ran: ExecResult, timeout_s: float, *, was_running: bool) -> str:
    lines = [describe_serial(ran.output) if ran.output.end else "It printed nothing."]
    if ran.traceback:
        lines.append(ran.traceback[-_MOST_TRACEBACK_CHARS:])
    if ran.restarted:
        lines.append("The board restarted.")
    elif ran.timed_out:
        state = "was interrupted" if ran.traceback else "was sent Ctrl-C, but may still run"
        lines.append(f"It did not end in {timeout_s:g} s, and {state}.")
    if was_running and not ran.restarted:
        lines.append("The board's program was stopped. serial_read with reset=true starts it again.")
    return "\n".join(lines)
