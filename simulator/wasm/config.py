"""The wasmtime settings that depend on this PC, and the error for a PC that has too little memory."""

import mmap
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import wasmtime

from simulator.errors import MachineError

MOST_MEMORY_BYTES = 64 * 2**20
"""No WebAssembly memory may be larger."""
_GUARD_BYTES = 64 * 2**10
_SPARE_BYTES = 256 * 2**20
"""Enough for one more memory, a thread and a run of wasmtime's compiler."""
_SYSTEM_REFUSAL = re.compile(r"\(os error \d+\)|out of memory")


@cache
def address_limit_bytes() -> int | None:
    """The limit that `ulimit -v` puts on this process's address space, if there is one."""
    if sys.platform == "win32":
        return None
    import resource

    limit, _ = resource.getrlimit(resource.RLIMIT_AS)
    return None if limit == resource.RLIM_INFINITY else limit


def new_config() -> wasmtime.Config:
    """The settings that every wasmtime engine starts from."""
    config = wasmtime.Config()
    # Only native debuggers read it, and registering it slows the loading of each module.
    # Windows' ABI requires it, and wasmtime makes no engine there without it.
    config.native_unwind_info = sys.platform == "win32"
    if address_limit_bytes():
        # wasmtime's default reserves over 4 GiB for each memory, which spares the code its bounds checks.
        config.memory_reservation = MOST_MEMORY_BYTES
        config.memory_guard_size = _GUARD_BYTES
        config.memory_may_move = False
        # Each thread of the pool would take a stack and a heap of its own.
        config.parallel_compilation = False
    return config


@contextmanager
def allocating() -> Iterator[None]:
    """Wraps a call in which wasmtime takes memory, and raises MachineError if the system has none to give."""
    if sys.platform != "win32" and address_limit_bytes():
        # wasmtime aborts the process if its own heap cannot grow, so the room is looked for first.
        try:
            mmap.mmap(-1, _SPARE_BYTES, mmap.MAP_PRIVATE, prot=0).close()
        except OSError:
            raise out_of_memory() from None
    try:
        yield
    except wasmtime.WasmtimeError as error:
        if _SYSTEM_REFUSAL.search(str(error)):
            raise out_of_memory() from error
        raise


def out_of_memory() -> MachineError:
    if limit := address_limit_bytes():
        return MachineError(
            f"The simulator needs more memory than this process's limit of {limit // 2**20} MiB. "
            "Raise the limit, which `ulimit -v` sets."
        )
    return MachineError("This PC has too little free memory for the simulator. Close some programs.")
