"""Applies the editor's changes to the text of a diagram, and keeps every key that they do not touch."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

from simulator.circuit.diagram import parse_diagram
from simulator.errors import InputError

_IN_BREADBOARD = ["$bb"]
_WIRE_COLOR = "green"


class _RepeatedKey(str):
    """A key that comes again later in its object, as remarks do. It equals no other, so both are kept."""

    __slots__ = ()
    __hash__ = object.__hash__
    __eq__ = object.__eq__


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    last = {key: index for index, (key, _) in enumerate(pairs)}
    return {key if last[key] == at else _RepeatedKey(key): value for at, (key, value) in enumerate(pairs)}


def edited(text: str, changes: Sequence[Mapping[str, Any]]) -> str:
    """`text` is a valid diagram, and so is the result. Raises InputError."""
    root = json.loads(text, object_pairs_hook=_object)
    root.setdefault("connections", [])
    for change in changes:
        _apply(root, change)
    result = _formatted(root)
    parse_diagram(result)
    return result


def _apply(root: dict[str, Any], change: Mapping[str, Any]) -> None:
    parts, wires = root["parts"], root["connections"]
    match change:
        case {"add": str(part_id), "type": str(part_type)}:
            if any(part["id"] == part_id for part in parts):
                raise InputError(f"The diagram has a part '{part_id}' already.")
            parts.append({"type": part_type, "id": part_id, "top": 0, "left": 0, "attrs": {}})
        case {"place": str(part_id), **place} if all(map(_is_coordinate, place.items())):
            _part(parts, part_id).update(place)
        case {"unplug": str(part_id)}:
            # A part that leaves its breadboard's holes stays connected, by wires that can be seen.
            for wire in wires:
                if wire[3:4] == [_IN_BREADBOARD] and _touches(wire, part_id):
                    wire[2:4] = [_WIRE_COLOR, []]
        case {"attribute": str(name), "of": str(part_id), "value": str(value)} if name:
            part = _part(parts, part_id)
            attrs = part["attrs"] = part.get("attrs") or {}
            if value:
                attrs[name] = value
            else:
                attrs.pop(name, None)
        case {"delete": str(part_id)}:
            parts.remove(_part(parts, part_id))
            wires[:] = [wire for wire in wires if not _touches(wire, part_id)]
        case {"wire": [str(one), str(other)], "color": str(color)}:
            if one == other or any({one, other} == set(wire[:2]) for wire in wires):
                raise InputError(f"{one} and {other} are joined already.")
            wires.append([one, other, color, []])
        case {"paint": int(index), "color": str(color)} if 0 <= index < len(wires):
            wires[index][2:3] = [color]
        case {"unwire": int(index)} if 0 <= index < len(wires):
            del wires[index]
        case _:
            raise InputError(f"This is no change to a diagram: {json.dumps(change)[:200]}")


def _is_coordinate(item: tuple[str, Any]) -> bool:
    key, value = item
    return key in ("left", "top", "rotate") and type(value) in (int, float) and math.isfinite(value)


def _part(parts: list[dict[str, Any]], part_id: str) -> dict[str, Any]:
    for part in parts:
        if part["id"] == part_id:
            return part
    raise InputError(f"The diagram has no part '{part_id}'.")


def _touches(wire: list[Any], part_id: str) -> bool:
    return any(end.rpartition(":")[0] == part_id for end in wire[:2])


def _formatted(root: dict[str, Any]) -> str:
    """With one part or wire on each line."""

    def line(value: Any) -> str:
        try:
            return json.dumps(value, ensure_ascii=False, allow_nan=False)
        except ValueError:
            raise InputError("Mend the diagram first: it has NaN, or a number too large to save.") from None

    def member(key: str, value: Any) -> str:
        if key in ("parts", "connections") and value:
            return f"  {line(key)}: [\n" + ",\n".join(f"    {line(each)}" for each in value) + "\n  ]"
        return f"  {line(key)}: {line(value)}"

    return "{\n" + ",\n".join(member(*each) for each in root.items()) + "\n}\n"
