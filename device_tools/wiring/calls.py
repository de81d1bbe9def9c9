"""A program's calls, and the values that their arguments can have, for C++ and Python alike.

The order of statements is ignored: a name can have any value that is ever given to it.
"""

import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice, product
from typing import NamedTuple, TypeAlias

MOST_VALUES = 100
Scope: TypeAlias = tuple[object, ...]
"""The functions and loops around a place, the outermost first."""

_OPERATORS: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
    "&&": lambda one, other: bool(one and other),
    "||": lambda one, other: bool(one or other),
}
_LARGEST = 2**32


@dataclass(frozen=True)
class Name:
    text: str
    scope: Scope = ()


@dataclass(frozen=True, eq=False)
class Items:
    """An array, a list, or the fields of a struct."""

    items: Sequence["Expression"]


@dataclass(frozen=True, eq=False)
class Operation:
    """Beside arithmetic, there are `[]`, `.` (a field), `..` (a range less its end) and `?` (either)."""

    operator: str
    left: "Expression"
    right: "Expression"


@dataclass(eq=False)
class Call:
    """A call of a function or a method, or the making of an object."""

    name: str
    place: str
    arguments: Sequence["Expression"] = ()
    """A template's arguments come first."""
    keywords: Mapping[str, "Expression"] = field(default_factory=dict)
    receiver: "Expression" = None
    variable: str = ""
    """Where its result is kept."""
    is_tested_for_low: bool = False


Expression: TypeAlias = int | str | Name | Items | Operation | Call | None
"""None is anything that cannot be worked out."""


class Value(NamedTuple):
    content: int | str | Items | Call | None
    """A name that the program does not define, such as INPUT_PULLUP, stands for itself."""
    names: tuple[str, ...] = ()
    """Those that it came through, from its definition on."""
    comment: str = ""


class Calls:
    """The readers fill it in, and then `bind_parameters` completes it."""

    def __init__(self) -> None:
        self.calls: list[Call] = []
        self.parameters: dict[str, list[Name]] = {}
        """Of each function and class that the program defines."""
        self.field_numbers: dict[str, int] = {}
        self._bindings: dict[Name, list[tuple[Expression, str]]] = {}
        self._values: dict[Name, list[Value]] = {}

    def add(self, call: Call) -> Call:
        self.calls.append(call)
        return call

    def declare(self, name: Name) -> None:
        self._bindings.setdefault(name, [])

    def bind(self, name: Name, expression: Expression, comment: str = "") -> None:
        self._bindings.setdefault(name, []).append((expression, comment))
        self._values.clear()
        if isinstance(expression, Call):
            expression.variable = expression.variable or name.text

    def declaration(self, name: Name) -> Name | None:
        """The name in the innermost scope that has it."""
        outwards = (Name(name.text, name.scope[:depth]) for depth in range(len(name.scope), -1, -1))
        return next((each for each in outwards if each in self._bindings), None)

    def bind_parameters(self) -> None:
        for call in self.calls:
            for number, name in enumerate(self.parameters.get(call.name, ())):
                if number < len(call.arguments) or name.text in call.keywords:
                    self.bind(name, self.argument(call, number, name.text))

    def argument(self, call: Call, number: int, *keywords: str) -> Expression:
        named = (call.keywords[each] for each in keywords if each in call.keywords)
        return next(named, call.arguments[number] if number < len(call.arguments) else None)

    def all_arguments(self, call: Call) -> list[Value]:
        return [value for each in (*call.arguments, *call.keywords.values()) for value in self.values(each)]

    def contents(self, expression: Expression) -> list[int | str | Items | Call | None]:
        return [each.content for each in self.values(expression)]

    def title(self, call: Call) -> str:
        """Such as `tone`, `Servo.attach` for a method of a Servo, or `Wire.begin`."""
        for owner in self.contents(call.receiver):
            if isinstance(owner, Call | str):
                return f"{owner.name if isinstance(owner, Call) else owner}.{call.name}"
        return call.name if call.receiver is None else f".{call.name}"

    def values(self, expression: Expression) -> list[Value]:
        if isinstance(expression, Name):
            return self._values_of_name(expression)
        if isinstance(expression, Operation):
            return list(islice(self._results(expression), MOST_VALUES))
        return [Value(expression)]

    def _values_of_name(self, used: Name) -> list[Value]:
        name = self.declaration(used)
        if name is None:
            return [Value(used.text)]
        if name not in self._values:
            # A name that depends on itself, as a counter does, is unknown there.
            self._values[name] = [Value(None)]
            found: dict[object, Value] = {}
            for expression, comment in self._bindings[name]:
                for content, names, earlier in self.values(expression):
                    found.setdefault(content, Value(content, (*names, name.text), earlier or comment))
            self._values[name] = list(found.values())[:MOST_VALUES]
        return self._values[name]

    def _results(self, operation: Operation) -> Iterator[Value]:
        left, right, sign = self.values(operation.left), self.values(operation.right), operation.operator
        if sign == "?":
            yield from (*left, *right)
        elif sign == "[]":
            yield from self._elements(left, [each.content for each in right])
        elif sign == ".":
            assert isinstance(operation.right, Name)
            number = self.field_numbers.get(operation.right.text)
            structs = [each for each in left if isinstance(each.content, Items) and number is not None]
            yield from self._elements(structs, [number]) if structs else right
        else:
            for (one, names, _), (other, _, _) in product(left, right):
                if not (isinstance(one, int) and isinstance(other, int)) or abs(one) > _LARGEST:
                    yield Value(None)
                elif sign == "..":
                    yield from (Value(each, names) for each in range(one, other))
                else:
                    yield Value(int(_OPERATORS[sign](one, other)) if sign in _OPERATORS else None, names)

    def _elements(self, arrays: list[Value], indexes: Sequence[object]) -> Iterator[Value]:
        """An index that is not known can be any."""
        is_known = indexes and all(isinstance(each, int) for each in indexes)
        for array in arrays:
            if not isinstance(array.content, Items):
                yield array
                continue
            for number, item in enumerate(array.content.items):
                if number in indexes or not is_known:
                    for content, names, comment in self.values(item):
                        yield Value(content, (*names, *array.names), comment or array.comment)
