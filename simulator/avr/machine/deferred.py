"""Rare work that compiled code leaves to Python, to be done right after the instruction."""

from collections.abc import Callable

from simulator.avr.machine.core import Core
from simulator.wasm.marking import compiled


class DeferredCall:
    """A Python function that compiled code can ask to have called."""

    def __init__(self, deferred: "DeferredCalls", run: Callable[[int], None]) -> None:
        self.core = deferred.core
        self.run = run
        self.is_due = deferred.due.bits(len(deferred.all))
        deferred.all.append(self)

    @compiled
    def request(self) -> None:
        self.is_due.value = 1
        self.core.stop()


class Note:
    """Something that the user should know, told once. The text may name the program's `{place}`."""

    def __init__(self, deferred: "DeferredCalls", text: str) -> None:
        self.is_given = deferred.core.memory.cell()
        self.telling = DeferredCall(deferred, lambda now: deferred.tell(text))

    @compiled
    def give(self) -> None:
        if not self.is_given.value:
            self.is_given.value = 1
            self.telling.request()

    @compiled
    def on_instruction(self, unused: int, now: int) -> None:
        self.give()


class DeferredCalls:
    """A chip's deferred calls, with a bit for each that is due."""

    def __init__(self, core: Core, tell: Callable[[str], None]) -> None:
        self.core = core
        self.tell = tell
        self.due = core.memory.cell()
        self.all: list[DeferredCall] = []

    def run(self) -> None:
        for call in self.all:
            if call.is_due.value:
                call.is_due.value = 0
                call.run(self.core.now.value)
