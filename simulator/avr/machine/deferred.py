"""Rare work that compiled code leaves to Python, to be done right after the instruction."""

from collections.abc import Callable

from simulator.avr.machine.core import Core
from simulator.wasm.compiler import compiled


class Errand:
    def __init__(self, errands: "Errands", run: Callable[[int], None]) -> None:
        self.core = errands.core
        self.run = run
        self.is_due = errands.due.bits(len(errands.all))
        errands.all.append(self)

    @compiled
    def request(self) -> None:
        self.is_due.value = 1
        self.core.stop()


class Note:
    """Something that the user should know, told once. The text may name the program's `{place}`."""

    def __init__(self, errands: "Errands", text: str) -> None:
        self.is_given = errands.core.memory.cell()
        self.telling = Errand(errands, lambda now: errands.tell(text))

    @compiled
    def give(self) -> None:
        if not self.is_given.value:
            self.is_given.value = 1
            self.telling.request()

    @compiled
    def on_instruction(self, unused: int, now: int) -> None:
        self.give()


class Errands:
    def __init__(self, core: Core, tell: Callable[[str], None]) -> None:
        self.core = core
        self.tell = tell
        self.due = core.memory.cell()
        self.all: list[Errand] = []

    def run(self) -> None:
        for errand in self.all:
            if errand.is_due.value:
                errand.is_due.value = 0
                errand.run(self.core.now.value)
