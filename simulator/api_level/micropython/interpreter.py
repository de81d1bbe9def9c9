"""One instance of the interpreter: its memory, and the calls that it makes to the host."""

import ctypes
import struct
from collections.abc import Callable
from typing import Any

import wasmtime
from wasmtime import _ffi

from simulator.api_level.micropython.binary import ROOTS_AT, ROOTS_PAGES, ROOTS_TOP_AT, compiled
from simulator.errors import FirmwareCrash
from simulator.wasm.config import allocating

MOST_MEMORY_BYTES = 16 * 2**20
_ADDRESS = ctypes.c_void_p
_HOST_FUNCTION = ctypes.CFUNCTYPE(ctypes.c_size_t, _ADDRESS, _ADDRESS, _ADDRESS, ctypes.c_size_t)
_EPOCH_CALLBACK = ctypes.CFUNCTYPE(
    ctypes.c_size_t,
    ctypes.POINTER(_ffi.wasmtime_context_t),
    _ADDRESS,
    ctypes.POINTER(ctypes.c_uint64),
    ctypes.POINTER(_ffi.wasmtime_update_deadline_kind_t),
)
_NO_FINALIZER = ctypes.CFUNCTYPE(None, _ADDRESS)()
_SLOT_FORMATS = {"i32": "I12x", "i64": "q8x"}
_SLOT_BYTES = 16
_RESULT = struct.Struct("<i")


def _bad_access() -> FirmwareCrash:
    return FirmwareCrash("The program used memory that does not exist, and the interpreter crashed.")


class Interpreter:
    """`answer` gives the function for each import. `on_nudge` runs in the firmware's thread after `nudge`.

    It uses wasmtime's C interface, which is several times quicker and keeps each board's errors apart.
    """

    @allocating()
    def __init__(self, answer: Callable[[str], Callable[..., int]], on_nudge: Callable[[], None]) -> None:
        self._engine, module = compiled()
        store = self._store = wasmtime.Store(self._engine)
        store.set_limits(memory_size=MOST_MEMORY_BYTES)
        self._error: BaseException | None = None
        self._is_nudged, self._on_nudge = False, on_nudge
        self._callbacks: list[Any] = [_EPOCH_CALLBACK(self._epoch_passed)]
        store.set_epoch_deadline(1)
        _ffi.wasmtime_store_epoch_deadline_callback(store.ptr(), self._callbacks[0], None, _NO_FINALIZER)
        imports = [self._function(each.type, answer(each.name or "")) for each in module.imports]
        exports: Any = wasmtime.Instance(store, module, imports).exports(store)
        self._start, self._linear = exports["_start"], exports["memory"]
        self._linear.grow(store, ROOTS_PAGES)
        self._view = self._whole_memory()
        self.set_word(ROOTS_TOP_AT, ROOTS_AT)

    def run(self) -> None:
        """Raises what a host function raised. The instance is gone afterwards."""
        try:
            with allocating():
                self._start(self._store)
        except (wasmtime.Trap, wasmtime.WasmtimeError) as trap:
            reason = str(trap).rpartition("wasm trap:")[2].strip()
            raise self._error or FirmwareCrash(f"The interpreter crashed: {reason}.") from None

    def close(self) -> None:
        self._view.release()
        self._store.close()
        self._callbacks.clear()

    def nudge(self) -> None:
        """From any thread. It reaches even a loop in the interpreter's C code."""
        self._is_nudged = True
        self._engine.increment_epoch()

    def _epoch_passed(self, context: Any, data: Any, epochs_to_next: Any, kind: Any) -> int:
        epochs_to_next[0] = 1
        try:
            if self._is_nudged:
                self._is_nudged = False
                self._on_nudge()
        except BaseException as error:
            self._error = error
            return ctypes.addressof(_ffi.wasmtime_error_new(b"stopped").contents)
        return 0

    def _function(self, kind: Any, answer: Callable[..., int]) -> wasmtime.Func:
        unpack = struct.Struct("<" + "".join(_SLOT_FORMATS[str(each)] for each in kind.params)).unpack_from
        slots_at = (ctypes.c_char * (_SLOT_BYTES * max(1, len(kind.params)))).from_address
        give = _RESULT.pack_into

        def called(environment: int, caller: int, address: int, count: int) -> int:
            try:
                slots = slots_at(address)
                give(slots, 0, answer(*unpack(slots)))
            except BaseException as error:
                self._error = error
                return ctypes.addressof(wasmtime.Trap("stopped")._consume().contents)
            return 0

        self._callbacks.append(callback := _HOST_FUNCTION(called))
        handle = _ffi.wasmtime_func_t()
        typed = ctypes.cast(callback, _ffi.wasmtime_func_unchecked_callback_t)
        context = self._store._context()
        _ffi.wasmtime_func_new_unchecked(
            context, kind.ptr(), typed, None, _NO_FINALIZER, ctypes.byref(handle)
        )
        return wasmtime.Func._from_raw(handle)

    # Memory

    def _whole_memory(self) -> memoryview:
        return memoryview(self._linear.get_buffer_ptr(self._store)).cast("B")

    def span(self, address: int, length: int) -> memoryview:
        """The memory may grow, but it never moves."""
        if address + length > len(self._view):
            self._view = self._whole_memory()
            if address + length > len(self._view):
                raise _bad_access()
        if address < 0 or length < 0:
            raise _bad_access()
        return self._view[address : address + length]

    def write(self, address: int, data: bytes | bytearray) -> None:
        self.span(address, len(data))[:] = data

    def word(self, address: int) -> int:
        return int.from_bytes(self.span(address, 4), "little")

    def set_word(self, address: int, value: int) -> None:
        self.write(address, value.to_bytes(4, "little"))
