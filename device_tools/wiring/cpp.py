"""Reads the calls and constants of C++ that need not compile, with tree-sitter."""

import re
from collections.abc import Callable

import tree_sitter_cpp
from tree_sitter import Language, Node, Parser

from device_tools.wiring.calls import Call, Calls, Expression, Items, Name, Operation, Scope

_CPP = Language(tree_sitter_cpp.language())
_INTEGER = re.compile(r"(-?(?:0x[\da-f]{1,16}|0b[01]{1,64}|\d{1,20}))[ul]*")
_NAMES = ("identifier", "field_identifier", "type_identifier", "namespace_identifier")
_OBJECT_TYPES = ("type_identifier", "template_type", "qualified_identifier")
_WRAPPERS = ("parenthesized_expression", "cast_expression", "pointer_expression", "type_descriptor")
_SAME_VALUE = ("digitalPinToInterrupt", "static_cast", "gpio_num_t", "uint8_t", "int", "byte", "makeKeymap")
_IS_LOW = re.compile(rb"!\s*\w+\(.*|.*==\s*(LOW|0|false)\s*", re.DOTALL)


def read_cpp(calls: Calls, text: bytes, place: Callable[[int], str], include: Callable[[str], None]) -> None:
    """`place` names a line, counted from 1. `include` is called with the name of each header."""
    _Reader(calls, text, place, include).read(Parser(_CPP).parse(text).root_node, ())


def _text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def _parts(node: Node | None) -> list[Node]:
    return [each for each in node.named_children if each.type != "comment"] if node else []


def _name(node: Node | None) -> str:
    """The name in a declarator or a type, without its namespace."""
    while node and node.type not in _NAMES:
        inner = node.child_by_field_name("declarator") or node.child_by_field_name("name")
        node = inner or (node.named_children[0] if node.type == "reference_declarator" else None)
    return _text(node)


class _Reader:
    def __init__(
        self, calls: Calls, text: bytes, place: Callable[[int], str], include: Callable[[str], None]
    ) -> None:
        self._calls, self._lines, self._place, self._include = calls, text.split(b"\n"), place, include

    def read(self, node: Node | None, scope: Scope) -> Expression:
        """Records all that is in the node, and gives its value."""
        if node is None:
            return None
        if method := getattr(self, f"_{node.type}", None):
            expression: Expression = method(node, scope)
            return expression
        if node.type in _NAMES:
            return Name(_text(node), scope)
        values = self._each(node, scope)
        return values[-1] if values and node.type in _WRAPPERS else None

    def _each(self, node: Node | None, scope: Scope) -> list[Expression]:
        return [self.read(each, scope) for each in _parts(node)]

    def _field(self, node: Node, name: str, scope: Scope) -> Expression:
        return self.read(node.child_by_field_name(name), scope)

    def _bind(self, name: Name, value: Expression, node: Node) -> None:
        comment = re.search(rb"/[/*](.*)", self._lines[node.start_point[0]])
        self._calls.bind(name, value, comment[1].decode(errors="replace") if comment else "")

    def _call(self, callee: Node | None, arguments: list[Expression], node: Node, scope: Scope) -> Call:
        receiver = None
        if callee and callee.type == "field_expression":
            receiver, callee = self._field(callee, "argument", scope), callee.child_by_field_name("field")
        while callee and callee.type == "dependent_name":
            callee = callee.named_children[0]
        template = self._each(callee.child_by_field_name("arguments"), scope) if callee else []
        place = self._place(node.start_point[0] + 1)
        return self._calls.add(Call(_name(callee), place, [*template, *arguments], receiver=receiver))

    # The preprocessor

    def _preproc_include(self, node: Node, scope: Scope) -> None:
        self._include(_text(node.child_by_field_name("path"))[1:-1])

    def _preproc_def(self, node: Node, scope: Scope) -> None:
        name, body = Name(_name(node)), node.child_by_field_name("value")
        # The blank lines keep the line numbers of its calls.
        text = b"\n" * node.start_point[0] + b"int _ = " + ((body and body.text) or b"1") + b"\n;"
        found = _parts(Parser(_CPP).parse(text).root_node)[0].child_by_field_name("declarator")
        value = self._field(found, "value", ()) if found else None
        if value != name:
            self._bind(name, value, node)

    def _preproc_defined(self, node: Node, scope: Scope) -> Expression:
        return int(self._calls.declaration(Name(_text(node.named_children[0]))) is not None)

    def _preproc_ifdef(self, node: Node, scope: Scope) -> None:
        is_negated = node.children[0].type.endswith("ndef")
        self._branch(node, scope, bool(self._preproc_defined(node, scope)) != is_negated)

    def _preproc_if(self, node: Node, scope: Scope) -> None:
        values = self._calls.contents(self._field(node, "condition", scope))
        self._branch(node, scope, any(isinstance(each, int) and each for each in values))

    _preproc_elif = _preproc_if

    def _branch(self, node: Node, scope: Scope, is_taken: bool) -> None:
        other = node.child_by_field_name("alternative")
        for each in [part for part in _parts(node)[1:] if part != other] if is_taken else [other]:
            self.read(each, scope)

    # Declarations and statements

    def _function_definition(self, node: Node, scope: Scope) -> None:
        inner, head = (*scope, object()), node.child_by_field_name("declarator")
        while head and head.type != "function_declarator":
            head = head.child_by_field_name("declarator")
        parameters = [
            Name(_name(each), inner) for each in _parts(head and head.child_by_field_name("parameters"))
        ]
        self._calls.parameters[_name(head)] = parameters
        for name in parameters:
            self._calls.declare(name)
        for each in _parts(node):
            if each.type in ("compound_statement", "field_initializer_list"):
                self.read(each, inner)

    def _field_initializer(self, node: Node, scope: Scope) -> None:
        name, arguments = _parts(node)[0], self._each(_parts(node)[-1], scope)
        member = Name(_name(name))
        owners = [each for each in self._calls.contents(member) if isinstance(each, Call)]
        if owners:
            owners[0].arguments = arguments
        elif arguments:
            self._bind(member, arguments[0], node)

    def _field_declaration_list(self, node: Node, scope: Scope) -> None:
        fields = [each for part in _parts(node) for each in part.children_by_field_name("declarator")]
        self._calls.field_numbers |= {_name(each): number for number, each in enumerate(fields)}
        self._each(node, scope)

    def _declaration(self, node: Node, scope: Scope) -> None:
        kind = node.child_by_field_name("type")
        is_object = kind is not None and kind.type in _OBJECT_TYPES and _text(kind) not in _SAME_VALUE
        if not is_object:
            self.read(kind, scope)
        for each in node.children_by_field_name("declarator"):
            name = Name(_name(each), scope)
            value = each.child_by_field_name("value") or node.child_by_field_name("default_value")
            if each.type == "function_declarator":
                # `DHT dht(PIN, TYPE);` has the form of a prototype.
                words = [_text(part) for part in _parts(each.child_by_field_name("parameters"))]
                if is_object and words and all(re.fullmatch(r"[\w:]+", word) for word in words):
                    named: list[Expression] = [Name(word.rpartition(":")[2], scope) for word in words]
                    self._bind(name, self._call(kind, named, each, scope), each)
            elif value and value.type != "argument_list":
                self._bind(name, self.read(value, scope), each)
            elif is_object and each.type != "pointer_declarator":
                self._bind(name, self._call(kind, self._each(value, scope), each, scope), each)
            elif value:
                self._bind(name, next(iter(self._each(value, scope)), None), each)
            else:
                self._calls.declare(name)

    _field_declaration = _declaration

    def _enumerator_list(self, node: Node, scope: Scope) -> None:
        value: Expression = -1
        for each in _parts(node):
            given = each.child_by_field_name("value")
            self._bind(
                Name(_name(each)), self.read(given, scope) if given else Operation("+", value, 1), each
            )
            value = Name(_name(each))

    def _for_statement(self, node: Node, scope: Scope) -> None:
        inner = (*scope, object())
        start, test, step = map(node.child_by_field_name, ("initializer", "condition", "update"))
        if start and start.type == "declaration":
            start = start.child_by_field_name("declarator")
        sign = _text(test and test.child_by_field_name("operator"))
        if start and test and sign in ("<", "<=", ">", ">=") and re.search(r"\+\+|--", _text(step)):
            first, limit = self.read(_parts(start)[-1], scope) if _parts(start) else None, _parts(test)[-1]
            beyond = Operation("+", self.read(limit, scope), int(sign in ("<=", ">")))
            ends = (first, beyond) if "<" in sign else (beyond, Operation("+", first, 1))
            self._bind(Name(_name(_parts(test)[0]), inner), Operation("..", *ends), node)
        elif start:
            self._calls.bind(Name(_name(next(iter(_parts(start)), None)), inner), None)
        self._field(node, "body", inner)

    def _for_range_loop(self, node: Node, scope: Scope) -> None:
        inner = (*scope, object())
        self._bind(Name(_name(node), inner), Operation("[]", self._field(node, "right", scope), None), node)
        self._field(node, "body", inner)

    # Expressions

    def _assignment_expression(self, node: Node, scope: Scope) -> None:
        left, value = self._field(node, "left", scope), self._field(node, "right", scope)
        while isinstance(left, Operation):
            left = left.right if left.operator == "." else left.left
        if isinstance(left, Name):
            is_plain = _text(node.child_by_field_name("operator")) == "="
            self._bind(self._calls.declaration(left) or Name(left.text), value if is_plain else None, node)

    def _update_expression(self, node: Node, scope: Scope) -> None:
        counter = self._field(node, "argument", scope)
        if isinstance(counter, Name) and (declared := self._calls.declaration(counter)):
            self._calls.bind(declared, None)

    def _call_expression(self, node: Node, scope: Scope) -> Expression:
        callee = node.child_by_field_name("function") or node.child_by_field_name("type")
        arguments = self._each(node.child_by_field_name("arguments"), scope)
        if arguments and (_name(callee) or _text(callee)) in _SAME_VALUE:
            return arguments[0]
        call = self._call(callee, arguments, node, scope)
        call.is_tested_for_low = bool(node.parent and _IS_LOW.fullmatch(node.parent.text or b""))
        return call

    _new_expression = _call_expression

    def _number_literal(self, node: Node, scope: Scope) -> Expression:
        if not (match := _INTEGER.fullmatch(_text(node).lower())):
            return None
        is_octal = re.fullmatch("0[0-7]+", match[1])
        return int(match[1], 8 if is_octal else 0 if "x" in match[1] or "b" in match[1] else 10)

    def _true(self, node: Node, scope: Scope) -> Expression:
        return int(node.type == "true")

    _false = _true

    def _char_literal(self, node: Node, scope: Scope) -> Expression:
        return _text(node)[1:-1]

    def _qualified_identifier(self, node: Node, scope: Scope) -> Expression:
        return Name(_name(node))

    def _initializer_list(self, node: Node, scope: Scope) -> Expression:
        return Items(self._each(node, scope))

    def _field_expression(self, node: Node, scope: Scope) -> Expression:
        member = Name(_name(node.child_by_field_name("field")))
        return Operation(".", self._field(node, "argument", scope), member)

    def _subscript_expression(self, node: Node, scope: Scope) -> Expression:
        indexes = self._each(node.child_by_field_name("indices"), scope)
        return Operation("[]", self._field(node, "argument", scope), next(iter(indexes), None))

    def _unary_expression(self, node: Node, scope: Scope) -> Expression:
        sign = _text(node.child_by_field_name("operator"))
        return Operation("==" if sign == "!" else sign, 0, self._field(node, "argument", scope))

    def _binary_expression(self, node: Node, scope: Scope) -> Expression:
        sign = _text(node.child_by_field_name("operator"))
        return Operation(sign, self._field(node, "left", scope), self._field(node, "right", scope))

    def _conditional_expression(self, node: Node, scope: Scope) -> Expression:
        values = self._each(node, scope)
        return Operation("?", values[-2], values[-1])
