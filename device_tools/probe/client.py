"""Speaks the probe firmware's protocol, which the head of firmware_stubs/probe/probe.ino describes."""

import re
import secrets
import time
from pathlib import Path
from typing import TYPE_CHECKING, get_args

import firmware_stubs
from device_tools.errors import PortError
from device_tools.probe import limits
from device_tools.probe.pins import Pull
from device_tools.support.durations import NS_PER_S
from simulator.boards.catalog import Board
from simulator.circuit.waveform import Pulses
from simulator.errors import InputError
from simulator.support.job import Job

if TYPE_CHECKING:
    from device_tools.serial.port import SerialPort

SKETCH = Path(firmware_stubs.__file__).parent / "probe"
BAUD = 115_200
VERSION = 1
STARTING_S = 4.0
"""Enough for a bootloader to give way, after opening the port has reset the board."""
ANSWERING_S = 5.0
_GREETING_S = 1.2
"""Longer than a bootloader waits, since bytes that keep coming can hold it there."""
_STARTED = b"\n0 ok started\n"
_FLOATING = 2
_FULL_DUTY = 255
_PIN = re.compile(r"(?:D|GPIO|GP|IO)?([0-9]{1,3})|(A[0-9]{1,2})")


class NoProbe(PortError):
    """The board runs something other than this version of the probe."""


class Probe:
    """The Pins of a board that runs the probe. It sets the port to the probe's speed. Raises NoProbe."""

    def __init__(self, serial_port: "SerialPort", board: Board | str | None = None, job: Job | None = None):
        self._port, self._job = serial_port, job
        self._aliases = board.aliases if isinstance(board, Board) else {}
        # An answer to an earlier client must not pass for one to this.
        self._tag = 1 + secrets.randbelow(10**5)
        serial_port.set_baud(BAUD)
        self._cursor, self._losses = serial_port.log.end, serial_port.losses
        self.volts = self._greet()

    def read(self, pin: str, pull: Pull = "none") -> int:
        return self._on_pin("read", pin, get_args(Pull).index(pull))[0]

    def sense(self, pin: str, *, discharge: bool = False) -> int | None:
        level = self._on_pin("sense", pin, int(discharge))[0]
        return None if level == _FLOATING else level

    def write(self, pin: str, level: int) -> None:
        self._on_pin("write", pin, limits.level(level))

    def read_analog(self, pin: str) -> float:
        reading, full_scale = self._on_pin("analog", pin)
        return reading / full_scale

    def write_pwm(self, pin: str, duty: float) -> None:
        self._on_pin("pwm", pin, limits.duty(duty, _FULL_DUTY))

    def send_pulse(self, pin: str, level: int, width_ns: int) -> None:
        self._on_pin("pulse", pin, limits.level(level), limits.count(width_ns, 1000), takes_ns=width_ns)

    def measure(self, pin: str, patience_ns: int) -> Pulses | None:
        limit_ms = limits.count(patience_ns, 10**6)
        periods, total_us, high_us = self._on_pin("measure", pin, limit_ms, takes_ns=patience_ns)
        return Pulses(1000 * total_us / periods, high_us / total_us) if periods else None

    def scan_i2c(self) -> list[int]:
        return self._ask("scan")

    def transfer_i2c(self, address: int, data: bytes, count: int) -> bytes:
        limits.check_transfer(address, data, count)
        return bytes(self._ask("i2c", address, count, *data, subject=f"0x{address:02X}"))

    def release_all(self) -> None:
        """It works after a cancel too."""
        job, self._job = self._job, None
        try:
            self._ask("clear")
        finally:
            self._job = job

    def require_alive(self) -> None:
        """Raises PortError if the pins may no longer be as they were set."""
        self._port.wait(0)
        if self._port.losses > self._losses or _STARTED in self._port.log.read(self._cursor):
            raise PortError(
                f"The probe on {self._port.name} restarted and let go of its pins. Check its power and cable."
            )

    def _greet(self) -> float:
        port, deadline_s = self._port, time.monotonic() + STARTING_S
        answer = None

        def has_spoken() -> bool:
            return bool(self._answer()) or _STARTED in port.log.read(self._cursor)

        while answer is None and time.monotonic() < deadline_s:
            self._cursor = port.log.end
            self._send("hello")
            port.wait(_GREETING_S, has_spoken, self._job)
            answer = self._answer()
        match answer:
            case ["ok", "aily-probe", version, millivolts] if version == str(VERSION):
                self._cursor = port.log.end
                return int(millivolts) / 1000
            case ["ok", "aily-probe", *_]:
                raise NoProbe(f"The board on {port.name} runs another version of the probe firmware.")
        raise NoProbe(f"The board on {port.name} does not run the probe firmware.")

    def _on_pin(self, operation: str, pin: str, *numbers: int, takes_ns: int = 0) -> list[int]:
        name = pin.strip().upper()
        match = _PIN.fullmatch(self._aliases.get(name, name))
        if not match:
            raise InputError(f"'{pin[:40]}' is no pin. Write a number, as in 13, or an analog pin, as in A0.")
        return self._ask(operation, match[1] or match[2], *numbers, subject=pin, takes_ns=takes_ns)

    def _ask(self, *words: object, subject: str = "", takes_ns: int = 0) -> list[int]:
        def is_answered() -> bool:
            self.require_alive()
            return bool(self._answer())

        self.require_alive()
        self._send(*words)
        self._port.wait(ANSWERING_S + 2 * takes_ns / NS_PER_S, is_answered, self._job)
        answer, end = self._answer(), self._port.log.end
        self.require_alive()
        self._cursor = end
        match answer:
            case ["ok", *values] if all(map(str.isdecimal, values)):
                return [int(each) for each in values]
            case ["error", word] if word in limits.PROBLEMS:
                raise limits.problem(word, subject)
            case None:
                raise PortError(
                    f"The probe on {self._port.name} no longer answers. Check its power and cable."
                )
        raise PortError(f"The link to the probe on {self._port.name} garbled a message. Check the cable.")

    def _send(self, *words: object) -> None:
        self._tag += 1
        # The first line end finishes whatever else the board has been sent.
        self._port.write(f"\n{self._tag} {' '.join(map(str, words))}\n".encode())

    def _answer(self) -> list[str] | None:
        found = re.search(rb"(?m)^%d ((?:ok|error)\b.*)\n" % self._tag, self._port.log.read(self._cursor))
        return found[1].decode("ascii", "replace").split() if found else None


def ensure_probe(serial_port: "SerialPort", board: Board | str | None, job: Job | None = None) -> Probe:
    """Flashes the probe unless it runs already. That replaces the board's program, so ask the user first."""
    from device_tools.flash import flash

    try:
        return Probe(serial_port, board, job)
    except NoProbe:
        name = board.name if isinstance(board, Board) else board
        # Where a recipe reads nothing back, the greeting below shows that the probe runs.
        flash(SKETCH, serial_port, board=name, accept_unverified=True, job=job)
    return Probe(serial_port, board, job)
