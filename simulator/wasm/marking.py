"""Marks the functions that `simulator.wasm.compiler` may compile. It is light, so all can import it."""

from collections.abc import Callable
from types import CodeType
from typing import Any, TypeVar

_Marked = TypeVar("_Marked", bound=Callable[..., Any])
MARKED: set[CodeType] = set()


def compiled(function: _Marked) -> _Marked:
    """Marks a function or a method as written in the subset. Python calls it as before."""
    MARKED.add(function.__code__)
    return function
