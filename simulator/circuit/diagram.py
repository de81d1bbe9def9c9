"""Reads Wokwi's `diagram.json`."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from simulator.circuit.spelling import is_remark, meant_by
from simulator.errors import InputError

MOST_BYTES = 4 * 2**20
MOST_PARTS = 2000

_LAYOUT_KEYS = ("top", "left", "rotate", "hide", "x", "y")
_PART_KEYS = ("id", "type", "attrs", *_LAYOUT_KEYS)
_KEYS = ("version", "author", "editor", "parts", "connections", "serialMonitor", "dependencies")
_MOST_KEYS_CHECKED = 100


@dataclass(frozen=True)
class PartEntry:
    id: str
    type: str
    attrs: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Diagram:
    parts: tuple[PartEntry, ...] = ()
    wires: tuple[tuple[str, str], ...] = ()
    """Each end is `part:pin`."""
    file: str = "diagram.json"
    text: str = ""
    unused: tuple[str, ...] = ()
    """A sentence on each key that the format does not have."""

    @cached_property
    def _lines(self) -> dict[str, int]:
        lines: dict[str, int] = {}
        for number, line in enumerate(self.text.split("\n"), start=1):
            for quoted in re.findall(r'"((?:[^"\\]|\\.)*+)"', line):
                lines.setdefault(quoted, number)
        return lines

    def place(self, name: str) -> str:
        """The file, with the line on which a part's id or a wire's end is first written."""
        return f"{self.file}:{self._lines[name]}" if name in self._lines else self.file


def read_diagram(path: Path) -> Diagram:
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
        if len(content) > MOST_BYTES:
            raise InputError(f"{path} is larger than the limit of {MOST_BYTES // 2**20} MiB.")
        return parse_diagram(content.decode("utf-8-sig"), str(path))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8. Save it as UTF-8.") from None


def parse_diagram(text: str, file: str = "diagram.json") -> Diagram:
    try:
        root = json.loads(text, object_pairs_hook=lambda pairs: _object(pairs, file))
    except json.JSONDecodeError as error:
        cause, rest = error.msg, text[error.pos :]
        if rest.startswith(("//", "/*")):
            cause = "it allows no comments"
        elif rest.startswith(("]", "}")) and text[: error.pos].rstrip().endswith(","):
            cause = "remove the comma before this bracket"
        raise InputError(f"{file}:{error.lineno}:{error.colno}: this is not valid JSON: {cause}.") from None
    except (RecursionError, ValueError):
        raise InputError(f"{file}: it is nested too deeply, or holds an endless number.") from None
    unused = _check_keys(root, Diagram(file=file, text=text)) if isinstance(root, dict) else ()
    if not isinstance(root, dict) or not isinstance(root.get("parts"), list):
        raise InputError(f'{file}: a diagram is an object with a list of "parts".')
    if root.get("version", 1) not in (1, "1"):
        raise InputError(f"{file}: only version 1 of the format is known.")
    wires = root.get("connections", [])
    if not isinstance(wires, list):
        raise InputError(f'{file}: "connections" must be a list.')
    if len(root["parts"]) > MOST_PARTS:
        raise InputError(f"{file}: it has more than the limit of {MOST_PARTS} parts.")
    return Diagram(
        tuple(_part(each, f"{file}: parts[{index}]") for index, each in enumerate(root["parts"])),
        tuple(_wire(each, f"{file}: connections[{index}]") for index, each in enumerate(wires)),
        file,
        text,
        unused,
    )


def _object(pairs: list[tuple[str, Any]], file: str) -> dict[str, Any]:
    found = dict(pairs)
    for key, value in pairs if len(found) < len(pairs) else ():
        if value not in (found[key], {}, []) and key not in _LAYOUT_KEYS and not is_remark(key):
            raise InputError(f'{file}: "{key[:60]}" is given twice in one object. Keep one, or join them.')
    return found


def _check_keys(root: dict[str, Any], diagram: Diagram) -> tuple[str, ...]:
    """Raises InputError for all the keys that are misspelt, and describes the other unknown ones."""
    slips, unused = [], []
    for owner, key, meant in islice(_unknown_keys(root), _MOST_KEYS_CHECKED):
        problem = f'{diagram.place(key)}: {owner} has no key "{key[:60]}"'
        if meant:
            slips.append(f'{problem}. Did you mean "{meant}"?')
        else:
            unused.append(f"{problem}, so it has no effect.")
    if slips:
        raise InputError("\n".join(dict.fromkeys(slips)))
    return tuple(dict.fromkeys(unused))


def _unknown_keys(root: dict[str, Any]) -> Iterator[tuple[str, str, str | None]]:
    """What holds each, its name, and the missing key that it seems to stand for."""
    for key, value in root.items():
        if key not in _KEYS and not is_remark(key):
            meant = meant_by(key, (each for each in _KEYS if not root.get(each)))
            if (
                isinstance(value, list)
                and value
                and isinstance(value[0], list)
                and not root.get("connections")
            ):
                meant = "connections"
            # A text or a number at the top describes the file, and not the circuit.
            if meant or isinstance(value, list | dict):
                yield "a diagram", key, meant
    for part in root["parts"] if isinstance(root.get("parts"), list) else ():
        for key, value in part.items() if isinstance(part, dict) else ():
            if key not in _PART_KEYS and not is_remark(key):
                meant = meant_by(key, (each for each in _PART_KEYS if part.get(each) in (None, {})))
                is_attrs = isinstance(value, dict) and key.lower().startswith(("attr", "prop"))
                yield "a part", key, "attrs" if is_attrs else meant


def _part(entry: Any, place: str) -> PartEntry:
    if not isinstance(entry, dict) or not all(isinstance(entry.get(key), str) for key in ("id", "type")):
        raise InputError(f'{place} needs an "id" and a "type", both text.')
    attrs = entry.get("attrs") or {}
    if not isinstance(attrs, dict):
        raise InputError(f'{place}: "attrs" must be an object.')
    texts = {name: _attribute_text(value) for name, value in attrs.items() if value is not None}
    return PartEntry(entry["id"], entry["type"], texts)


def _attribute_text(value: Any) -> str:
    if isinstance(value, list):
        return json.dumps(value, ensure_ascii=False)
    return str(int(value) if isinstance(value, bool) else value)


def _wire(entry: Any, place: str) -> tuple[str, str]:
    match entry:
        case [str(one), str(other), *_] if ":" in one and ":" in other:
            return one, other
    raise InputError(f'{place} must begin with two ends, as in ["uno:13", "led1:A"].')
