"""Calls from compiled code to plain Python. One costs about 7 µs, and compiles to almost nothing."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar, cast

from simulator.errors import SimulatorError
from simulator.wasm.marking import MARKED, compiled

_Function = TypeVar("_Function", bound=Callable[..., Any])


def is_compiled(function: Callable[..., Any]) -> bool:
    return getattr(function, "__code__", None) in MARKED


class Host:
    """The plain Python functions of one machine, by number."""

    def __init__(self) -> None:
        self.functions: list[tuple[Callable[..., Any], int]] = []
        """Each with how many arguments it takes."""

    def number_of(self, function: Callable[..., Any], arguments: int) -> int:
        self.functions.append((function, arguments))
        return len(self.functions) - 1

    def wrap(self, function: _Function) -> _Function:
        """A function of up to four integers, in a form that compiled code can call."""
        if is_compiled(function):
            return function
        count = len(inspect.signature(function).parameters)
        call = _Call(self, self.number_of(function, count))
        return cast(_Function, (call.with_0, call.with_1, call.with_2, call.with_3, call.with_4)[count])

    @compiled
    def call(self, number: int, a: int, b: int, c: int, d: int) -> int:
        """The module imports this, and does not compile it."""
        function, count = self.functions[number]
        return int(function(*(a, b, c, d)[:count]) or 0)


@dataclass(frozen=True, eq=False)
class _Call:
    host: Host
    number: int

    @compiled
    def with_0(self) -> int:
        return self.host.call(self.number, 0, 0, 0, 0)

    @compiled
    def with_1(self, a: int) -> int:
        return self.host.call(self.number, a, 0, 0, 0)

    @compiled
    def with_2(self, a: int, b: int) -> int:
        return self.host.call(self.number, a, b, 0, 0)

    @compiled
    def with_3(self, a: int, b: int, c: int) -> int:
        return self.host.call(self.number, a, b, c, 0)

    @compiled
    def with_4(self, a: int, b: int, c: int, d: int) -> int:
        return self.host.call(self.number, a, b, c, d)


class Fault:
    """A reason for the run to end at once. `message` formats the number that `trip` is given."""

    def __init__(self, host: Host, error: type[SimulatorError], message: str) -> None:
        self._error, self._message = error, message
        self.trip = host.wrap(self._raise)

    def _raise(self, detail: int) -> None:
        raise self._error(self._message.format(detail))
