"""Instances of a sketch on one shared memory, through wasmtime's C interface, whose version is pinned.

Its Python interface cannot import a shared memory, takes three times as long for a host call, and keeps one
pending exception for the whole process.
"""

import ctypes
import struct
import sys
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import wasmtime
from wasmtime import _bindings, _ffi

from simulator.api_level.sketch import metering
from simulator.api_level.sketch.image import MEMORY_PAGES, Image
from simulator.api_level.sketch.memory import NULL_BYTES
from simulator.errors import InputError
from simulator.wasm.config import allocating, new_config, out_of_memory
from simulator.wasm.modules import ModuleCache

HostCall = Callable[[int], None]
"""It is given the address of its arguments, where it leaves its result."""
SLOT_BYTES = 16

_Callback = ctypes.CFUNCTYPE(ctypes.c_size_t, *[ctypes.c_size_t] * 4)
_NO_FINALIZER = ctypes.cast(0, ctypes.CFUNCTYPE(None, ctypes.c_void_p))
_PAGE_NOACCESS = 1


@cache
def sketch_engine() -> wasmtime.Engine:
    config = new_config()
    config.wasm_threads = True
    config.shared_memory = True
    config.epoch_interruption = True
    config.cranelift_nan_canonicalization = True
    return wasmtime.Engine(config)


def compile_image(image: Image, block_ns: int) -> wasmtime.Module:
    key = b"%d %b %b" % (block_ns, Path(metering.__file__).read_bytes(), image.code)
    try:
        return ModuleCache(sketch_engine()).get(key, lambda: metering.Metered(image, block_ns).code)
    except (wasmtime.WasmtimeError, ValueError, LookupError):
        raise InputError("The firmware is damaged. Build it again.") from None


class GuardedMemory(wasmtime.SharedMemory):
    """The system guards its first page, so a null pointer traps and costs no check."""

    @allocating()
    def __init__(self) -> None:
        limits = wasmtime.Limits(MEMORY_PAGES, MEMORY_PAGES)
        super().__init__(sketch_engine(), wasmtime.MemoryType(limits, shared=True))
        address = ctypes.addressof(self.data_ptr().contents)
        start, size = ctypes.c_void_p(address), ctypes.c_size_t(NULL_BYTES)
        if sys.platform == "win32":
            before = ctypes.c_ulong()
            is_guarded = ctypes.windll.kernel32.VirtualProtect(
                start, size, _PAGE_NOACCESS, ctypes.byref(before)
            )
        else:
            is_guarded = not ctypes.CDLL(None).mprotect(start, size, 0)
        if not is_guarded:
            raise out_of_memory()
        self._address = address

    def view(self) -> memoryview:
        buffer = (ctypes.c_ubyte * self.data_len()).from_address(self._address)
        vars(buffer)["owner"] = self
        return memoryview(buffer).cast("B")

    def _as_extern(self) -> _ffi.wasmtime_extern_t:
        union = _ffi.wasmtime_extern_union(sharedmemory=self.ptr())
        return _ffi.wasmtime_extern_t(_ffi.WASMTIME_EXTERN_SHAREDMEMORY, union)


class Instance:
    """It is used by one thread. `on_nudge` is called when the engine's epoch moves while it runs."""

    @allocating()
    def __init__(
        self,
        module: wasmtime.Module,
        memory: GuardedMemory,
        calls: Sequence[tuple[wasmtime.FuncType, HostCall]],
        on_nudge: HostCall,
    ) -> None:
        self._error: BaseException | None = None
        self._store = store = wasmtime.Store(sketch_engine())
        self._callbacks: list[Any] = []
        functions = []
        for kind, call in calls:
            function = _ffi.wasmtime_func_t()
            callback = self._as_callback(call, _new_trap, _ffi.wasmtime_func_unchecked_callback_t)
            _ffi.wasmtime_func_new_unchecked(
                store._context(), kind.ptr(), callback, None, _NO_FINALIZER, ctypes.byref(function)
            )
            functions.append(wasmtime.Func._from_raw(function))

        def nudged(ticks_address: int) -> None:
            ctypes.c_uint64.from_address(ticks_address).value = 1
            on_nudge(0)

        set_callback = _bindings._wasmtime_store_epoch_deadline_callback
        callback = self._as_callback(nudged, _new_error, set_callback.argtypes[1])
        set_callback(store.ptr(), callback, None, _NO_FINALIZER)
        store.set_epoch_deadline(1)
        self._exports = wasmtime.Instance(store, module, [memory, *functions]).exports(store)

    def _as_callback(self, call: HostCall, fail: Callable[[], int], kind: Any) -> Any:
        def callback(_first: int, _second: int, address: int, _fourth: int) -> int:
            try:
                call(address)
            except BaseException as error:
                self._error = error
                return fail()
            return 0

        self._callbacks.append(_Callback(callback))
        return ctypes.cast(self._callbacks[-1], kind)

    def call(self, name: str, argument: int | None = None) -> int:
        """Raises what a host call raised, or else Trap."""
        function = self._exports[name]
        assert isinstance(function, wasmtime.Func)
        slot = _ffi.wasmtime_val_raw(i64=argument or 0)
        trap = ctypes.POINTER(_ffi.wasm_trap_t)()
        handle, count = ctypes.byref(function._func), int(argument is not None)
        error = _ffi.wasmtime_func_call_unchecked(
            self._store._context(), handle, ctypes.byref(slot), count, ctypes.byref(trap)
        )
        if trap or error:
            failure = wasmtime.Trap._from_ptr(trap) if trap else wasmtime.WasmtimeError._from_ptr(error)
            raised, self._error = self._error, None
            raise raised or failure
        return int(slot.i32)

    def calls_in_progress(self) -> list[int]:
        """Their offsets in the module, the innermost first. Only for a host call, in its own thread."""
        try:
            self.call("trap")
        except wasmtime.Trap as trap:
            return offsets_of(trap)[1:]
        return []

    def parameter_count(self, pointer: int) -> int | None:
        table = self._exports["__indirect_function_table"]
        assert isinstance(table, wasmtime.Table)
        function = table.get(self._store, pointer)
        return len(function.type(self._store).params) if isinstance(function, wasmtime.Func) else None

    def close(self) -> None:
        self._store.close()
        self._callbacks.clear()


def offsets_of(trap: wasmtime.Trap) -> list[int]:
    return [frame.module_offset for frame in trap.frames]


def slots_layout(types: Sequence[str]) -> struct.Struct:
    """For values of these `struct` types, each in a slot of its own."""
    return struct.Struct(
        "<" + "".join(f"{each}{SLOT_BYTES - struct.calcsize('<' + each)}x" for each in types)
    )


def _new_trap() -> int:
    return ctypes.addressof(wasmtime.Trap("host call")._consume().contents)


def _new_error() -> int:
    return ctypes.addressof(_ffi.wasmtime_error_new(b"host call").contents)
