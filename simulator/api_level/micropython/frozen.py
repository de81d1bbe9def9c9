"""The modules that are part of the firmware. A program finds them in a folder that no listing shows."""

import json
from functools import cache
from pathlib import Path

import firmware_stubs
from simulator.api_level.micropython.unsimulated import MODULES

FOLDER = ".frozen"
_STUBS = Path(firmware_stubs.__file__).parent / "micropython"
_ALSO_WITH_U = ("socket", "bluetooth", "cryptolib", "websocket")
"""_boot.py sees to the names that would find a built-in module."""


def _last_line(path: str) -> bytes:
    """Tells the host that the module has loaded. It has no jump, so it takes no virtual time."""
    request = json.dumps(["core.end_loading", [path], 0])
    return f"\n__import__('host').call({request!r}, '')\n".encode()


@cache
def frozen_entries(port: str, absent_modules: tuple[str, ...]) -> dict[str, bytes | None]:
    """As a Disk's. `ports/<port>/` holds what only that port has."""
    sources = {
        f"{name}.py": f"from _host import refusing\n__getattr__ = refusing('{name}')\n".encode()
        for name in MODULES
    }
    for folder in (_STUBS, _STUBS / "ports" / port):
        for file in folder.rglob("*.py"):
            if not (path := file.relative_to(folder).as_posix()).startswith("ports/"):
                sources[path] = file.read_bytes()
    sources = {
        path: source
        for path, source in sources.items()
        if path.partition("/")[0].removesuffix(".py") not in absent_modules
    }
    for name in _ALSO_WITH_U:
        if f"{name}.py" in sources or f"{name}/__init__.py" in sources:
            alias = (
                f"import {name} as _real\nfrom {name} import *\n__getattr__ = lambda n: getattr(_real, n)\n"
            )
            sources.setdefault(f"u{name}.py", alias.encode())
    entries: dict[str, bytes | None] = {
        f"{FOLDER}/{path}": source + _last_line(f"{FOLDER}/{path}") for path, source in sources.items()
    }
    return entries | {parent.as_posix(): None for path in entries for parent in Path(path).parents[:-1]}
