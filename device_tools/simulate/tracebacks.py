"""Finds the uncaught exceptions of a real MicroPython image in what it prints."""

import re

from simulator.api_level.micropython.frames import traceback_frames
from simulator.api_level.micropython.program import Program
from simulator.errors import FirmwareCrash
from simulator.position import Location, Position

_TRACEBACK = rb"Traceback \(most recent call last\):\r\n(?P<frames>(?:  File .*\n)+)(?P<error>\S.*)\r\n"
_ENDS_THE_PROGRAM = re.compile(_TRACEBACK + rb"MicroPython v")
_ANY = re.compile(_TRACEBACK)
_KEPT_BYTES = 8192


class TracebackWatch:
    """Reads a board's serial bytes. A real board would go on to its prompt, but the run has failed."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._text = b""
        # One that the program prints itself looks like one from a callback, which nothing caught.
        prints_own = any(b"print_exception" in content for content in program.files.values())
        self._pattern = _ENDS_THE_PROGRAM if prints_own else _ANY
        self._crash: FirmwareCrash | None = None

    def feed(self, data: bytes) -> None:
        text, end = self._text + data, 0
        for found in self._pattern.finditer(text) if b"Traceback" in text else ():
            end = found.end()
            self._crash = self._crash or self._crash_of(found)
        self._text = text[end:][-_KEPT_BYTES:]

    def raise_if_crashed(self) -> None:
        if self._crash:
            raise self._crash

    def forget(self) -> None:
        """After a reset."""
        self._text, self._crash = b"", None

    def _crash_of(self, found: re.Match[bytes]) -> FirmwareCrash | None:
        """None for Ctrl-C, and for what was typed at the prompt."""
        error = found["error"].decode(errors="replace")
        frames = traceback_frames(found["frames"].decode(errors="replace").replace("\r", ""))
        if not frames or frames[-1][0] == "<stdin>" or error.startswith("KeyboardInterrupt"):
            return None
        position = Position(tuple(self._location(*each) for each in frames))
        crash = FirmwareCrash(f"The program did not catch {error}\n{position}")
        crash.position = position
        return crash

    def _location(self, file: str, line: int, function: str) -> Location:
        program, path = self._program, file.removeprefix("/")
        return Location(
            0,
            None if function == "<module>" else function,
            program.shown_as.get(path, path),
            line,
            is_own=path in program.files,
            origin=program.origins.get(line) if path == "main.py" else None,
        )
