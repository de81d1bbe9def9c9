"""Carries a stub's call to its method in `calls`, and the result or the exception back."""

import json
from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeVar, cast

from simulator.api_level.micropython.host_calls import ErrnoError, HostCalls

if TYPE_CHECKING:
    from simulator.api_level.micropython.runtime import Runtime

REPLY_BYTES = 512
"""A longer reply is fetched by a second call."""
_MOST_HELD = 8
_PASSED_ON = (ValueError, TypeError, NotImplementedError, RuntimeError, OverflowError, OSError)
_WHOLE_NUMBERS = {int: (int, bool), int | None: (int, bool, type(None))}
_decode = json.JSONDecoder(strict=False).raw_decode
_Calls = TypeVar("_Calls", bound=HostCalls)
_Checks = list[tuple[int, tuple[type, ...]]]


class Bridge:
    def __init__(self, runtime: "Runtime") -> None:
        self.held: dict[int, bytes] = {}
        """Long replies by number. A callback may make calls before the program has fetched one."""
        self._count = 0
        self._runtime = runtime
        self._made: dict[type[HostCalls], HostCalls] = {}
        self._methods: dict[str, tuple[Callable[..., Any], _Checks]] = {}

    def calls(self, kind: type[_Calls]) -> _Calls:
        if kind not in self._made:
            self._made[kind] = kind(self._runtime)
        return cast(_Calls, self._made[kind])

    def close(self) -> None:
        for each in self._made.values():
            each.close()

    def answer(self, request: memoryview, data: memoryview) -> bytes:
        """The reply is empty, a number, or a list that `_host._unpack` reads."""
        try:
            result = self._run(request, data)
        except ErrnoError as error:
            return b'["raise","OSError",[%d]]' % self._runtime.port.errors[error.name]
        except _PASSED_ON as error:
            kind = next(each for each in _PASSED_ON if isinstance(error, each))
            values = [each if isinstance(each, int) else str(each)[:100] for each in error.args[:2]]
            return json.dumps(["raise", kind.__name__, values], ensure_ascii=False).encode()
        if result is None:
            return b""
        if type(result) is int:
            return b"%d" % result
        if isinstance(result, bytes | bytearray):
            return self._hold(b"bytes", bytes(result))
        reply = json.dumps(["value", result], ensure_ascii=False).encode(errors="replace")
        return reply if len(reply) <= REPLY_BYTES else self._hold(b"long", reply)

    def _hold(self, kind: bytes, data: bytes) -> bytes:
        self._count += 1
        self.held[self._count] = data
        if len(self.held) > _MOST_HELD:
            del self.held[next(iter(self.held))]
        return b'["%b",%d,%d]' % (kind, len(data), self._count)

    def _run(self, request: memoryview, data: memoryview) -> Any:
        try:
            name, arguments, has_data = _decode(str(request, "utf-8"))[0]
        except ValueError:
            raise TypeError("can't convert an argument of this type") from None
        if has_data:
            arguments.insert(0, bytes(data))
        method, checks = self._methods.get(name) or self._find(name)
        for place, kinds in checks:
            if place < len(arguments) and type(arguments[place]) not in kinds:
                raise TypeError(f"can't convert {type(arguments[place]).__name__} to int")
        return method(*arguments)

    def _find(self, name: str) -> tuple[Callable[..., Any], _Checks]:
        module, _, method_name = name.partition(".")
        try:
            kind = import_module(f"simulator.api_level.micropython.calls.{module}").Calls
        except ModuleNotFoundError:
            kind = HostCalls
        if method_name.startswith("_") or hasattr(HostCalls, method_name) or not hasattr(kind, method_name):
            raise ValueError(f"no host call {name}")
        method = getattr(self.calls(kind), method_name)
        checks = [
            (place, _WHOLE_NUMBERS[annotation])
            for place, (parameter, annotation) in enumerate(method.__annotations__.items())
            if parameter != "return" and annotation in _WHOLE_NUMBERS
        ]
        self._methods[name] = method, checks
        return method, checks
