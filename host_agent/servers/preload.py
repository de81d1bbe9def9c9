"""Loads the compiler's driver and the simulator while the client is idle, ahead of its first call."""

import asyncio
from functools import cache
from importlib import import_module

_MODULES = (
    "device_tools.testing.case",
    "device_tools.build.pipeline",
    "device_tools.blocks.generate",
    "simulator.avr.engine",
)


@cache
def preload() -> asyncio.Future[object]:
    return asyncio.get_running_loop().run_in_executor(None, lambda: list(map(import_module, _MODULES)))


async def preloaded() -> None:
    """A call waits for it, because two threads that import the same packages can deadlock."""
    await asyncio.shield(preload())
