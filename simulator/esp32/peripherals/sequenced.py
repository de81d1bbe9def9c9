"""The base of a peripheral whose work is written as a generator that yields the ticks to wait."""

from collections.abc import Callable, Generator
from typing import TypeAlias, TypeVar

from simulator.cpu32.timeline import NEVER, Event
from simulator.esp32.peripheral import Peripheral
from simulator.esp32.soc import Soc
from simulator.esp32.spec import Placement
from simulator.wasm.marking import compiled

_Result = TypeVar("_Result")
Steps: TypeAlias = Generator[int, None, _Result]


class Sequenced(Peripheral):
    """Its work stands still in a light sleep, and is dropped at a reset."""

    def __init__(self, soc: Soc, place: Placement) -> None:
        super().__init__(soc, place)
        self.now = 0
        """The time of the running step."""
        self.steps: Steps[None] | None = None
        self._timers: list[Event] = []
        self._timer, self._is_waiting = self.event(self._step), self.state()
        self._paused: dict[Event, int] = {}

    def event(self, fire: Callable[[int], None]) -> Event:
        self._timers.append(super().event(fire))
        return self._timers[-1]

    def begin(self, steps: Steps[None], now: int) -> None:
        self.steps = steps
        self._step(now)

    def abandon(self) -> None:
        self.steps, self._is_waiting.value, self._timer.due.value = None, 0, NEVER

    def until(self, condition: Callable[[], object], timeout: int = NEVER) -> Steps[bool]:
        """Waits for a condition, which is looked at again after each `wake`. False if time ran out."""
        deadline = min(self.now + timeout, NEVER)
        while not condition():
            if self.now >= deadline:
                return False
            self._is_waiting.value = 1
            yield deadline - self.now
            self._is_waiting.value = 0
        return True

    @compiled
    def wake(self, now: int) -> None:
        if self._is_waiting.value:
            self._timer.schedule(now)

    def reset(self, now: int) -> None:
        self.abandon()
        self._paused = {}

    def pause(self, now: int) -> None:
        self._paused = {each: each.due.value - now for each in self._timers if each.due.value != NEVER}
        for each in self._paused:
            each.schedule(NEVER)

    def resume(self, now: int) -> None:
        for each, left in self._paused.items():
            each.schedule(now + left)

    def _step(self, now: int) -> None:
        assert self.steps
        self.now = now
        ticks = next(self.steps, None)
        if ticks is None:
            self.steps = None
        else:
            self._timer.schedule(now + ticks)
