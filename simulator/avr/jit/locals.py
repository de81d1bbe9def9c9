"""Keeps the CPU's registers in WebAssembly locals along a straight run of code."""

from collections.abc import Container

from simulator.wasm.memory import Cell
from simulator.wasm.value import Operand, Value, wat

Place = tuple[int, int]
"""An address in linear memory, and the bytes there."""

_LOADS = {1: "i32.load8_u", 2: "i32.load16_u", 4: "i32.load"}
_STORES = {1: "i32.store8", 2: "i32.store16", 4: "i32.store"}


def place_of(cell: Cell) -> Place:
    return cell.address, cell.word.size


def load_text(place: Place) -> str:
    return f"({_LOADS[place[1]]} (i32.const {place[0]}))"


def store_text(place: Place, value: Operand) -> str:
    return f"({_STORES[place[1]]} (i32.const {place[0]}) {wat(value)})"


class Locals:
    """Memory is the registers' home. A value is loaded on first use, and stored only by `flush`.

    So a result that is overwritten before the next flush, as most flags are, produces no code.
    """

    def __init__(self, lines: list[str]) -> None:
        self._lines = lines
        self._values: dict[Place, Operand] = {}
        self._changed: dict[Place, None] = {}
        self._used = 0
        self.count = 0
        """How many locals, named $0 and up, the function must declare."""

    def keep(self, value: Operand) -> Operand:
        """Works a value out here, once. A local is not set again before `forget`."""
        if not isinstance(value, Value) or value.wat.startswith("(local.get"):
            return value
        name = f"${self._used}"
        self._used += 1
        self.count = max(self.count, self._used)
        self._lines.append(f"(local.set {name} {value.wat})")
        return Value(f"(local.get {name})")

    def __getitem__(self, place: Place) -> Operand:
        value = self._values.get(place)
        value = self._values[place] = self.keep(Value(load_text(place)) if value is None else value)
        return value

    def __setitem__(self, place: Place, value: Operand) -> None:
        """`value` is worked out later, if at all, so it must not read memory."""
        self._values[place] = value
        self._changed[place] = None

    def assume(self, place: Place, value: int) -> None:
        """For a value that has been checked."""
        self._values[place] = value

    def changed(self) -> dict[Place, Operand]:
        return {place: self._values[place] for place in self._changed}

    def flush(self, but: Container[Place] = ()) -> None:
        self._lines += [store_text(place, self._values[place]) for place in self._changed if place not in but]
        self._changed = {place: None for place in self._changed if place in but}

    def stores(self, places: Container[Place]) -> str:
        """For one arm of a branch. They still await storing on the other."""
        return " ".join(store_text(place, self._values[place]) for place in self._changed if place in places)

    def forget(self) -> None:
        """For a point that other paths also reach."""
        self._values.clear()
        self._changed.clear()
        self._used = 0
