"""Runs the compiled code of a custom chip, which can reach nothing but the calls that it is given."""

import struct
from collections.abc import Callable
from functools import cache, partial
from typing import Any, cast

import wasmtime

from simulator.errors import FirmwareCrash, NotSimulated, SimulatorError
from simulator.wasm.config import allocating, new_config

MOST_MEMORY_BYTES = 64 * 2**20
MOST_INSTRUCTIONS = 200_000_000
"""In one callback."""
MOST_DEPTH = 20
_LONGEST_NAME_BYTES = 256
_BAD_FILE = 8
_IDLE_SYSTEM_CALLS = ("fd_close", "fd_seek", "fd_fdstat_get")


@cache
def _engine() -> wasmtime.Engine:
    config = new_config()
    config.consume_fuel = True
    return wasmtime.Engine(config)


class ChipSandbox:
    """The methods of `host` answer the imports of their names."""

    @allocating()
    def __init__(self, name: str, code: bytes, host: object) -> None:
        self._name = name
        self._error: Exception | None = None
        self._depth = 0
        self._store = wasmtime.Store(_engine())
        self._store.set_limits(memory_size=MOST_MEMORY_BYTES)
        module = wasmtime.Module(_engine(), code)
        calls = []
        for each in module.imports:
            if each.module == "chip":
                answer = getattr(host, each.name or "")
            elif each.name == "fd_write":
                answer = self._discard_output
            elif each.name in _IDLE_SYSTEM_CALLS:
                answer = _bad_file
            else:
                raise NotSimulated(
                    f"The code of {name} needs the system call {each.name}, which is not simulated."
                )
            kind = cast(wasmtime.FuncType, each.type)
            calls.append(wasmtime.Func(self._store, kind, partial(self._answer, answer, kind)))
        self._exports = wasmtime.Instance(self._store, module, calls).exports(self._store)
        self._memory = cast(wasmtime.Memory, self._exports["memory"])

    def start(self) -> None:
        self._run(self._exports["chip_init"])

    def call(self, pointer: int, *arguments: int) -> Any:
        table = cast(wasmtime.Table, self._exports["__indirect_function_table"])
        return self._run(table.get(self._store, pointer), *arguments)

    def words(self, address: int, count: int) -> tuple[int, ...]:
        return struct.unpack(f"<{count}I", self._memory.read(self._store, address, address + 4 * count))

    def text(self, address: int) -> str:
        data = self._memory.read(self._store, address, address + _LONGEST_NAME_BYTES)
        return data.partition(b"\0")[0].decode(errors="replace")

    def _run(self, function: Any, *arguments: int) -> Any:
        if self._depth == MOST_DEPTH:
            raise FirmwareCrash(f"The callbacks of {self._name} keep calling each other.")
        if not self._depth:
            self._store.set_fuel(MOST_INSTRUCTIONS)
        self._depth += 1
        try:
            result = function(self._store, *arguments)
        except (wasmtime.Trap, wasmtime.WasmtimeError, TypeError):
            what = "crashed" if self._store.get_fuel() else "does not return"
            self._error = self._error or FirmwareCrash(f"The code of {self._name} {what}.")
        finally:
            self._depth -= 1
        if self._error:
            raise self._error
        return result

    def _answer(self, answer: Callable[..., Any], kind: wasmtime.FuncType, *arguments: Any) -> Any:
        """No exception may pass through wasmtime, which keeps one for the whole process."""
        try:
            return answer(*arguments)
        except SimulatorError as error:
            self._error = error
        except (LookupError, struct.error):
            self._error = FirmwareCrash(f"The code of {self._name} gave {answer.__name__} a bad argument.")
        self._store.set_fuel(0)
        return (0.0 if str(kind.results[0]).startswith("f") else 0) if kind.results else None

    def _discard_output(self, _file: int, parts: int, count: int, written: int) -> int:
        size = sum(self.words(parts, 2 * count)[1::2])
        self._memory.write(self._store, struct.pack("<I", size), written)
        return 0


def _bad_file(*_arguments: int) -> int:
    return _BAD_FILE
