"""What boards were given and what they then did, as evidence for a turn's verdict."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from host_agent.hosts.ports.served import SIMULATED_PORT
from host_agent.hosts.results import SerialRead

if TYPE_CHECKING:
    from device_tools.testing.evidence import CheckResult

_CRASH = re.compile(rb"Traceback \(most recent call last\)|Guru Meditation Error|abort\(\) was called")


@dataclass
class _Flashed:
    """A project on a real board, with the fingerprints that its files had."""

    folder: Path
    fingerprints: dict[str, str]
    results: "dict[str, CheckResult]" = field(default_factory=dict)
    """The latest, by the text that was waited for."""
    is_running: bool = True


class BoardRecord:
    def __init__(self) -> None:
        self._flashed: dict[str, _Flashed] = {}
        self._written: dict[str, CheckResult | None] = {}
        """The programs that the turn wrote straight to a board, each with its run since."""

    def begin_turn(self) -> None:
        self._written.clear()

    def forget(self, port: str) -> None:
        """The board's program is being replaced."""
        self._flashed.pop(port, None)

    def forget_program(self, port: str) -> None:
        """Other code is about to run on the board, so what it prints from now on is no evidence."""
        if port in self._flashed:
            self._flashed[port].is_running = False

    def flashed(self, port: str, folder: Path, fingerprints: dict[str, str]) -> None:
        """After a verified upload."""
        if not port.startswith(SIMULATED_PORT):
            self._flashed[port] = _Flashed(folder, fingerprints)

    def wrote(self, path: str) -> None:
        """A file tool changed this file on a board, which then no longer holds a project as it is."""
        self._flashed.clear()
        if path.lower().endswith((".py", ".mpy")):
            self._written[path] = None

    def ran(self, port: str, output: bytes) -> "CheckResult":
        """The board was restarted or ran code, and printed this."""
        result = _judged(port, output)
        self._written = dict.fromkeys(self._written, result)
        return result

    def heard(self, port: str, request: SerialRead, output: bytes, *, is_missing: bool) -> None:
        """A read has ended. `output` is all since the board's last start."""
        result = self.ran(port, output) if request.reset else _judged(port, output)
        if not ((flashed := self._flashed.get(port)) and flashed.is_running):
            return
        if is_missing and result.status == "passed":
            result = replace(
                result, status="failed", detail=f"The board on {port} did not print {request.until!r}."
            )
        elif request.until and result.status == "passed":
            # A bootloader prints too. Text from the project's own sources cannot come from an empty program.
            text = request.until.strip().encode()
            is_own = len(text) > 1 and any(text in _content(file) for file in flashed.fingerprints)
            result = replace(
                result, detail=f"The board on {port} printed {request.until!r}.", is_proof=is_own
            )
        if output or is_missing:
            flashed.results[request.until] = result

    def results_of(self, folder: Path) -> "list[CheckResult]":
        """What real boards did with the project's files as they now are."""
        from device_tools.project.firmware_files import fingerprints

        return [
            replace(result, firmware=f"{folder.name}, on the board on {port}")
            for port, flashed in self._flashed.items()
            if flashed.folder == folder and flashed.fingerprints == fingerprints([folder])
            for result in flashed.results.values()
        ]

    def changed_files(self) -> "dict[str, list[CheckResult]]":
        from device_tools.testing.evidence import CheckResult

        detail = "It has not run since it was written. Use serial_read with reset, or board_exec."
        return {path: [run or CheckResult("board", "not_run", detail)] for path, run in self._written.items()}


def _judged(port: str, output: bytes) -> "CheckResult":
    from device_tools.testing.evidence import CheckResult

    if crash := _CRASH.search(output):
        report = output[crash.start() :][:600].decode(errors="replace")
        return CheckResult("board", "failed", f"The program on {port} crashed:\n{report}")
    return CheckResult("board", "passed", f"It ran on {port} and reported no crash.")


def _content(file: str) -> bytes:
    from device_tools.support.snapshot import read_source

    return read_source(file) or b""
