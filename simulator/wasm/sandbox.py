"""A WebAssembly store with a linear memory that Python can see."""

from collections.abc import Callable
from ctypes import POINTER, byref

import wasmtime
from wasmtime import _ffi

from simulator.wasm.config import allocating
from simulator.wasm.memory import Memory
from simulator.wasm.modules import wasm_engine


class Sandbox:
    @allocating()
    def __init__(self, pages: int) -> None:
        self.store = wasmtime.Store(wasm_engine())
        # Each translation is an instance, and a program that rewrites its flash goes through many.
        self.store.set_limits(instances=2**31 - 1, tables=2**31 - 1, memories=2**31 - 1)
        self.linear = wasmtime.Memory(self.store, wasmtime.MemoryType(wasmtime.Limits(pages, pages)))
        buffer = self.linear.get_buffer_ptr(self.store)
        # Whatever holds a view of the memory then keeps the store, which owns it, alive.
        vars(buffer)["owner"] = self.store
        self.memory = Memory(memoryview(buffer).cast("B"))

    def caller(self, function: wasmtime.Func) -> Callable[[], None]:
        """For a function with no arguments or results, without the 10 µs that `function(store)` takes.

        This uses wasmtime's C interface, which is why its version is pinned.
        """
        call, context, handle = (
            _ffi.wasmtime_func_call_unchecked,
            self.store._context(),
            byref(function._func),
        )

        def run() -> None:
            trap = POINTER(_ffi.wasm_trap_t)()
            error = call(context, handle, None, 0, byref(trap))
            if trap:
                raise wasmtime.Trap._from_ptr(trap)
            if error:
                raise wasmtime.WasmtimeError._from_ptr(error)

        return run
