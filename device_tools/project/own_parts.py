"""Loads the parts that a project defines in `parts/*.py`."""

import functools
import hashlib
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from device_tools.errors import ProjectError
from device_tools.support.project_files import read_settings, require_inside
from device_tools.support.sources import entries
from simulator.boards.catalog import board_of_part
from simulator.circuit.diagram import Diagram
from simulator.errors import SimulatorError
from simulator.parts.catalog import DECORATIONS, PART_TYPES
from simulator.parts.part import Part
from simulator.support.job import Job

_TAKE_CALLBACKS = ("watch", "listen", "after")


@dataclass(frozen=True)
class OwnParts:
    """The approved source of a project's Python parts. This text runs, even if the files change."""

    files: tuple[tuple[str, str], ...] = ()

    def classes(self) -> dict[str, type[Part]]:
        """By type. Each call runs the text afresh, so no state passes from one run to the next."""
        found: dict[str, type[Part]] = {}
        for file, text in self.files:
            for kind in _run(file, text):
                types = vars(kind).get("types", ())
                if not isinstance(types, tuple | list) or not all(isinstance(each, str) for each in types):
                    raise ProjectError(f'{file}: {kind.__name__}.types must be a tuple, as in ("my-part",).')
                for name in types:
                    if found.setdefault(name, kind) is not kind:
                        raise ProjectError(f"{file}: a second class, {kind.__name__}, has the type '{name}'.")
        return {name: kind for name, kind in found.items() if not _is_built_in(name)}


def find_own_parts(folder: Path, diagram: Diagram | None, job: Job) -> OwnParts:
    """Asks `job.permit_code`, unless the diagram needs only built-in parts."""
    unknown = (
        sorted({entry.type for entry in diagram.parts if not _is_built_in(entry.type)}) if diagram else []
    )
    if not unknown:
        return OwnParts()
    listed = entries(require_inside(folder / "parts", job))
    paths = [require_inside(Path(entry.path), job) for entry in listed if entry.name.lower().endswith(".py")]
    own = OwnParts(tuple((str(path), read_settings(path)) for path in paths))
    if own.files:
        digest = hashlib.sha256(ascii(own.files).encode()).hexdigest()
        names = ", ".join(each.name for each in paths)
        job.permit_code(
            f"load the Python files in {folder / 'parts'} with SHA-256 {digest}",
            f"the diagram names {', '.join(unknown)}, which {names} may define",
        )
        own.classes()
    return own


def _is_built_in(part_type: str) -> bool:
    return part_type in PART_TYPES or part_type in DECORATIONS or board_of_part(part_type) is not None


def _run(file: str, text: str) -> list[type[Part]]:
    module = ModuleType(f"aily_lex_parts_{Path(file).stem}")
    module.__file__ = file
    # dataclasses looks a class's module up by name.
    sys.modules[module.__name__] = module
    _guarded(lambda: exec(compile(text, file, "exec", dont_inherit=True), vars(module)), file)()
    classes = dict.fromkeys(each for each in vars(module).values() if isinstance(each, type))
    own = [kind for kind in classes if kind.__module__ == module.__name__]
    for kind in own:
        for name, member in list(vars(kind).items()):
            if isinstance(member, FunctionType) and (name == "__init__" or not name.startswith("__")):
                setattr(kind, name, _guarded(member, file))
    parts = [kind for kind in own if issubclass(kind, Part)]
    for part in parts:
        for name in _TAKE_CALLBACKS:
            if getattr(part, name) is getattr(Part, name):
                setattr(part, name, _guarding_callbacks(getattr(Part, name), file))
    if parts and not any("types" in vars(part) for part in parts):
        raise ProjectError(f'{file}: {parts[-1].__name__} needs a line such as types = ("my-part",).')
    return parts


def _guarded(function: Callable[..., Any], file: str) -> Callable[..., Any]:
    """Turns an exception into a message with its line, at the point where it leaves the user's file."""

    @functools.wraps(function)
    def call(*arguments: Any, **named: Any) -> Any:
        try:
            return function(*arguments, **named)
        except (Exception, SystemExit) as error:
            if isinstance(error, ProjectError) or sys._getframe(1).f_code.co_filename == file:
                raise
            raise _placed(error, file) from error

    return call


def _guarding_callbacks(method: Callable[..., None], file: str) -> Callable[..., None]:
    def call(*arguments: Any, **named: Any) -> None:
        def guard(value: Any) -> Any:
            return _guarded(value, file) if isinstance(value, FunctionType) else value

        method(*map(guard, arguments), **{name: guard(value) for name, value in named.items()})

    return call


def _placed(error: BaseException, file: str) -> Exception:

    if isinstance(error, SyntaxError) and error.filename == file:
        lines, text = [error.lineno], error.msg
    else:
        frames = traceback.walk_tb(error.__traceback__)
        lines, text = [line for frame, line in frames if frame.f_code.co_filename == file], str(error)
    place = ":".join([file, *map(str, lines[-1:])])
    if isinstance(error, SimulatorError):
        return error if text.startswith(file) else type(error)(f"{place}: {text}")
    return ProjectError(f"{place}: {type(error).__name__}: {text}")
