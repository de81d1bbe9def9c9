"""Gets a port ready for an upload tool: free of other users, and with the bootloader on it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from device_tools.flash.result import FlashFailed
from device_tools.serial import ports
from device_tools.serial.connection import Connection
from device_tools.serial.failures import busy, holders
from device_tools.serial.lock import PortLock
from device_tools.serial.names import canonical_name, is_url
from simulator.boards.link import Lines
from simulator.support.job import Job

BOOTLOADER_APPEARS_S = 10.0
SAME_PORT_AFTER_S = 3.0
_TOUCH_BAUD = 1200
_LOOK_PERIOD_S = 0.1
_RELEASED = Lines(dtr=False, rts=False, reset="none")


def require_free(port: str) -> None:
    """Outside Windows a second program can open a port, and would take the bootloader's answers."""
    if is_url(port):
        return
    # Whoever serves a pty holds it open too.
    if not canonical_name(port).startswith("/dev/pts/") and holders(port):
        raise busy(port)
    Connection(port, 115_200, _RELEASED, keep_input=False).close()


def has_vanished(port: str) -> bool:
    return port.startswith("/") and not Path(port).exists()


@contextmanager
def touched(port: str, job: Job) -> Iterator[str]:
    """Starts the bootloader of a board with USB of its own, and gives the port on which that appears."""
    before, was = {each.port for each in ports.list_ports()}, ports.port_info(port)
    touch(port, job)
    found = _await_bootloader(was, before, job) if was else port
    with PortLock(found) if canonical_name(found) != canonical_name(port) else nullcontext():
        yield found


def touch(port: str, job: Job) -> None:
    job.progress(f"Starting the bootloader with a {_TOUCH_BAUD}-baud touch")
    Connection(port, _TOUCH_BAUD, Lines(dtr=False, rts=True, reset="none"), keep_input=False).close()


def _await_bootloader(was: ports.PortInfo, before: set[str], job: Job) -> str:
    started_s = time.monotonic()
    while (waited_s := time.monotonic() - started_s) < BOOTLOADER_APPEARS_S:
        job.cancel.wait(_LOOK_PERIOD_S)
        job.raise_if_cancelled()
        now = ports.list_ports()
        before &= {each.port for each in now}
        new = [each.port for each in now if each.port not in before and _socket(each) in ("", _socket(was))]
        if len(new) == 1:
            # udev sets a new port's permissions a moment after it appears.
            job.cancel.wait(_LOOK_PERIOD_S * 3)
            return new[0]
        if was.port in before and waited_s > SAME_PORT_AFTER_S:
            return was.port
    raise FlashFailed(
        f"The bootloader of the board on {was.port} did not appear as one new port. Nothing was written. "
        "Press RESET twice, and flash the port that `aily-lex ports` then lists."
    )


def _socket(info: ports.PortInfo) -> str:
    """The USB socket, without the interface, which differs between a sketch and the bootloader."""
    return (info.location or "").partition(":")[0]
