"""Turns saved blocks into calls."""

import hashlib
import re
from typing import Any

from device_tools.blocks import deep_json
from device_tools.blocks.abs.shapes import INPUT_KINDS, Shape, Shapes
from device_tools.blocks.abs.syntax import (
    EMPTY,
    EXTRA_STATE,
    Argument,
    Call,
    Constant,
    SavedCall,
    Section,
    word,
)
from device_tools.blocks.abs.variables import Variables
from device_tools.blocks.definitions import Slot
from device_tools.blocks.workspace import Json

MOST_TEXT_CHARS = 2000
MOST_DATA_CHARS = 300
_CONDITION = re.compile(r"(?:IF|CASE)\d+")


def comment_of(state: Json) -> Json:
    icons = state.get("icons")
    comment = icons.get("comment") if isinstance(icons, dict) else None
    return comment if isinstance(comment, dict) else {}


class Reader:
    """Turns blocks into calls. The blocks must have passed the checks of `program_of`."""

    def __init__(self, shapes: Shapes, variables: Variables) -> None:
        self._shapes = shapes
        self._variables = variables
        self.data: dict[str, Any] = {}
        """The values that are too long to show, by the `&name` that stands for each."""

    def chain(self, connection: Json | None) -> list[SavedCall]:
        calls = []
        while connection and (state := connection.get("block") or connection.get("shadow")):
            calls.append(self._call(state, is_shadow=not connection.get("block")))
            connection = state.get("next")
        return calls

    def _call(self, state: Json, *, is_shadow: bool) -> SavedCall:
        is_disabled = state.get("enabled") is False or bool(state.get("disabledReasons"))
        call = SavedCall(state["type"], is_disabled=is_disabled, state=state, is_shadow=is_shadow)
        comment = str(comment_of(state).get("text") or "").encode(errors="replace").decode()
        call.comment = [line.rstrip() for line in comment.rstrip().splitlines()]
        shape = self._shapes.of(call.type, state.get(EXTRA_STATE), state.get("fields"))
        fields = {
            name: self._constant(value, shape.slots.get(name))
            for name, value in (state.get("fields") or {}).items()
        }
        chains: dict[str, list[Call]] = {}
        for name, connection in (state.get("inputs") or {}).items():
            if chain := self.chain(connection):
                call.inputs[name], chains[name] = chain[0], list(chain)
        call.fields = {name: constant.text for name, constant in fields.items()}
        _lay_out(call, shape, fields, chains)
        new = self._shapes.of(call.type)
        if not new.row_count and state.get(EXTRA_STATE) not in (None, new.definition.extra_state):
            call.arguments.append(Argument(EXTRA_STATE, self._constant(state[EXTRA_STATE], None)))
        return call

    def _constant(self, value: Any, slot: Slot | None) -> Constant:
        if value is None:
            return EMPTY
        if slot and slot.kind == "variable" and (shown := self._variables.shown(value, slot)):
            return shown
        if slot and slot.kind == "dropdown" and isinstance(value, str):
            return Constant("word", word(value))
        text = deep_json.dumps(value)
        if len(text) > (MOST_TEXT_CHARS if isinstance(value, str) else MOST_DATA_CHARS) or '"$aily' in text:
            text = f"&data_{hashlib.sha256(text.encode()).hexdigest()[:12]}"
            self.data[text] = value
        return Constant("json", text)


def _lay_out(
    call: SavedCall, shape: Shape, fields: dict[str, Constant], chains: dict[str, list[Call]]
) -> None:
    """Takes from `fields` and `chains` what the shape knows. The rest is stale, and goes by name."""
    has_branches = len(shape.bodies) > 1
    conditions = {
        name for name, slot in shape.slots.items() if slot.kind == "value" and _CONDITION.fullmatch(name)
    }
    for slot in shape.arguments:
        value: Constant | Call = EMPTY
        chain = chains.get(slot.name, [])
        if slot.kind not in INPUT_KINDS:
            value = fields.pop(slot.name, EMPTY)
        elif _fits_a_line(chain) and not (has_branches and slot.name in conditions):
            value = chains.pop(slot.name)[0]
        call.arguments.append(Argument(None, value))
    # An empty row of a mutator shows only as its null.
    while call.arguments and call.arguments[-1].value is EMPTY and (has_branches or not shape.row_count):
        call.arguments.pop()
    call.arguments += [Argument(name, value) for name, value in fields.items()]
    if len(shape.bodies) == 1 and shape.bodies[0] in chains:
        call.body_input = shape.bodies[0]
        call.sections.append(Section(None, chains.pop(call.body_input)))
    for name in dict.fromkeys([*shape.slots, *chains]):
        if name in chains or (has_branches and name in shape.bodies):
            chain = chains.get(name, [])
            call.sections.append(Section(name, chain, name not in shape.bodies and _fits_a_line(chain)))


def _fits_a_line(chain: list[Call]) -> bool:
    return len(chain) == 1 and not chain[0].sections
