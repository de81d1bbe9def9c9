"""Imports httpx without its command line, which would load rich and pygments before the first request.

Import this ahead of httpx. `httpx.main` still works: it is loaded when it is first used.
"""

import sys
from importlib import import_module

_COMMAND = "httpx._main"


def _load_command(name: str) -> object:
    if name != "main":
        raise AttributeError(f"module 'httpx' has no attribute {name!r}")
    return import_module(_COMMAND).main


if "httpx" not in sys.modules and _COMMAND not in sys.modules:
    # An entry of None makes the import fail, which httpx allows for.
    sys.modules[_COMMAND] = None  # type: ignore[assignment]
    try:
        import httpx
    finally:
        del sys.modules[_COMMAND]
    del httpx.main
    vars(httpx)["__getattr__"] = _load_command
