"""Finds the syntax tree of a function that is to be compiled."""

import ast
import inspect
import linecache
from collections.abc import Callable
from functools import cache
from types import CodeType
from typing import Any

from simulator.wasm.integers import Unsupported
from simulator.wasm.marking import MARKED

_NOT_PLAIN = inspect.CO_VARARGS | inspect.CO_VARKEYWORDS | inspect.CO_GENERATOR


def definition_of(function: Callable[..., Any]) -> ast.FunctionDef:
    if getattr(function, "__code__", None) not in MARKED:
        raise Unsupported(f"{getattr(function, '__qualname__', function)}, which is not marked @compiled")
    code = function.__code__
    definition = _parse(code)
    if not isinstance(definition, ast.FunctionDef) or code.co_kwonlyargcount or code.co_flags & _NOT_PLAIN:
        raise Unsupported(f"{code.co_qualname}, which is no plain `def` with positional parameters")
    return definition


def returns_integer(function: Callable[..., Any]) -> bool:
    return function.__annotations__.get("return") in (int, bool, "int", "bool")


@cache
def _parse(code: CodeType) -> ast.stmt:
    """Parses one function's source, in a fraction of the time that `inspect.getsource` takes to find it."""
    lines, start = linecache.getlines(code.co_filename), code.co_firstlineno - 1
    # The first line is the decorator's, and a function with only a docstring has code on no other.
    end = max(start + 2, *(line or 0 for _, _, line in code.co_lines()))
    indent = lines[start].removesuffix(lines[start].lstrip())
    while end < len(lines) and (lines[end].startswith(indent + " ") or lines[end].strip()[:1] in "#)"):
        end += 1
    # Blank lines keep the numbering, and the `if` lets a method keep its indentation.
    before = "if True:" * bool(indent) + "\n" * start
    parsed = ast.parse(before + "".join(lines[start:end])).body[0]
    return parsed.body[0] if isinstance(parsed, ast.If) else parsed
