"""Which arguments a block takes, and in which order, once its mutator and dropdowns have shaped it."""

from functools import cached_property
from typing import Any

from device_tools.blocks import deep_json
from device_tools.blocks.definitions import Definition, Slot, described
from device_tools.blocks.packages import Packages
from device_tools.blocks.sandbox import Sandbox
from device_tools.blocks.workspace import Json

ROW_COUNTS = ("elseIfCount", "caseCount", "itemCount", "extraCount", "paramCount")
"""The mutators that repeat a row, by their key in `extraState`. A call's arguments tell how many it has."""
INPUT_KINDS = ("value", "statement")


class Shape:
    def __init__(self, definition: Definition) -> None:
        self.definition = definition
        self.slots = {slot.name: slot for slot in definition.slots}
        listed = [
            argument.get("name")
            for key, arguments in definition.json.items()
            if key.startswith("args") and isinstance(arguments, list)
            for argument in arguments
            if isinstance(argument, dict)
        ]
        ordered = [self.slots[name] for name in dict.fromkeys([*listed, *self.slots]) if name in self.slots]
        self.arguments: list[Slot] = [slot for slot in ordered if slot.kind != "statement"]
        self.bodies = [slot.name for slot in ordered if slot.kind == "statement"]
        extra = definition.extra_state
        self.row_count = next((key for key in ROW_COUNTS if isinstance(extra, dict) and key in extra), None)

    @property
    def signature(self) -> str:
        arguments = [slot.name + ("=block" if slot.kind == "value" else "") for slot in self.arguments]
        bodies = "".join(f" @{name}:" for name in self.bodies)
        return f"{self.definition.type}({', '.join(arguments)}){bodies}"


class Shapes:
    """The shapes of blocks, each asked of Blockly once."""

    def __init__(self, packages: Packages) -> None:
        self._sandbox = Sandbox(packages)
        self._known: dict[tuple[str, str], Shape] = {}

    @cached_property
    def types(self) -> list[str]:
        return list(self._sandbox.call("blockTypes"))

    def of(self, block_type: str, extra_state: Any = None, fields: Json | None = None) -> Shape:
        shape = self._built(block_type, {"extraState": extra_state} if extra_state else {})
        choices = {
            name: value
            for name, value in (fields or {}).items()
            if (slot := shape.slots.get(name))
            and slot.kind in ("dropdown", "checkbox")
            and value != slot.default
        }
        return self._built(block_type, {"extraState": extra_state, "fields": choices}) if choices else shape

    def _built(self, block_type: str, state: Json) -> Shape:
        key = (block_type, deep_json.dumps(state) if state else "")
        if key not in self._known:
            self._known[key] = Shape(described(self._sandbox, [{"type": block_type, **state}])[0])
        return self._known[key]
