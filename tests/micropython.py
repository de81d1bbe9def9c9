"""Runs a MicroPython program of the test's own in a circuit."""

from contextlib import ExitStack, closing
from textwrap import dedent

from simulator.api_level.micropython.program import Program
from simulator.boards.catalog import find_board
from simulator.boards.pico import PICO
from simulator.circuit.diagram import parse_diagram
from simulator.engines import install_micropython
from simulator.parts.assemble import assemble
from tests.circuits import Running, diagram_text


class Board(Running):
    @property
    def engine(self):
        return self.board.engine

    def said(self, after_ms: float = 100) -> list[str]:
        """The lines that the program has printed by then, without the REPL's greeting."""
        text = self.run_ms(after_ms).serial.read().decode()
        return text.partition("MicroPython v1")[0].splitlines()

    def type(self, keys: bytes, after_ms: float = 100) -> bytes:
        """Gives the answer."""
        cursor = self.serial.end
        self.write_serial(keys)
        return self.run_ms(after_ms).serial.read(cursor)


class Boards(ExitStack):
    """The `micropython` fixture. `parts` and `wires` are as for `diagram_text`."""

    def start(self, main: str, parts=None, wires="", *, board="esp32", files=None) -> Board:
        """`board` is a board's name, or one of the Pico's part types."""
        name = "pico" if board in PICO.part_types else board
        text = diagram_text(parts or {}, wires, name)
        if name != board:
            text = text.replace(PICO.part_types[0], board)
        device = self.enter_context(closing(Board(assemble(parse_diagram(text), find_board(name)))))
        sources = {"main.py": main, **(files or {})}
        install_micropython(
            device.board, Program({name: dedent(text).encode() for name, text in sources.items()})
        )
        return device
