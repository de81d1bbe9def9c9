"""Reads the calls and constants of a MicroPython file, without running it."""

import ast
import warnings
from collections.abc import Callable

from device_tools.errors import ProjectError
from device_tools.wiring.calls import Call, Calls, Expression, Items, Name, Operation, Scope

_SIGNS: dict[type, str] = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*"}
_SAME_VALUE = ("const", "int", "list", "tuple", "reversed", "sorted")


def read_python(
    calls: Calls, text: bytes, place: Callable[[int], str], include: Callable[[str], None]
) -> None:
    """`place` names a line, counted from 1. `include` is called with the name of each imported module."""
    source = text.decode("utf-8-sig", "replace")
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
    except (SyntaxError, ValueError) as error:
        cause = getattr(error, "msg", error)
        raise ProjectError(f"{place(getattr(error, 'lineno', 0) or 1)}: {cause}. Mend that first.") from None
    _Reader(calls, source, place, include).read(tree, ())


class _Reader:
    def __init__(
        self, calls: Calls, text: str, place: Callable[[int], str], include: Callable[[str], None]
    ) -> None:
        self._calls, self._lines, self._place, self._include = calls, text.splitlines(), place, include
        self._aliases: dict[str, str] = {}
        self._globals: set[Name] = set()

    def read(self, node: ast.AST | None, scope: Scope) -> Expression:
        """Records all that is in the node, and gives its value."""
        match node:
            case ast.Constant(int() | str() as value):
                return value
            case ast.Name(text):
                return Name(self._aliases.get(text, text), scope)
            case ast.Attribute(owner, text):
                self.read(owner, scope)
                return Name(text)
            case ast.List(items) | ast.Tuple(items) | ast.Set(items) | ast.Dict(values=items):
                return Items([self.read(each, scope) for each in items])
            case ast.Subscript(array, index):
                return Operation("[]", self.read(array, scope), self.read(index, scope))
            case ast.BinOp(left, sign, right):
                return Operation(_SIGNS.get(type(sign), ""), self.read(left, scope), self.read(right, scope))
            case ast.UnaryOp(ast.USub(), operand):
                return Operation("-", 0, self.read(operand, scope))
            case ast.UnaryOp(ast.Not(), tested) | ast.Compare(tested, [ast.Eq()], [ast.Constant(0)]):
                if isinstance(call := self.read(tested, scope), Call):
                    call.is_tested_for_low = True
            case ast.ListComp(item, loops) | ast.GeneratorExp(item, loops):
                inner = (*scope, node)
                for loop in loops:
                    self._loop(loop, inner)
                return Items([self.read(item, inner)])
            case ast.Call():
                return self._call(node, scope)
            case ast.AST():
                self._statement(node, scope)
        return None

    def _statement(self, node: ast.AST, scope: Scope) -> None:
        match node:
            case ast.Import(names) | ast.ImportFrom(names=names):
                self._aliases |= {each.asname: each.name for each in names if each.asname}
                for module in filter(None, [getattr(node, "module", ""), *(each.name for each in names)]):
                    self._include(module)
            case ast.Global(texts):
                self._globals |= {Name(text, scope) for text in texts}
            case ast.Assign([target, *_], value) | ast.AnnAssign(target=target, value=ast.expr() as value):
                self._assign(target, self.read(value, scope), scope)
            case ast.AugAssign(target, _, value):
                self.read(value, scope)
                self._assign(target, None, scope)
            case ast.For(body=body):
                inner = (*scope, node)
                self._loop(node, inner)
                for statement in body:
                    self.read(statement, inner)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                self._function(node, node.name, scope)
            case ast.ClassDef(name, body=body):
                for each in body:
                    if isinstance(each, ast.FunctionDef) and each.name == "__init__":
                        self._function(each, name, scope)
                    else:
                        self.read(each, scope)
            case _:
                for child in ast.iter_child_nodes(node):
                    self.read(child, scope)

    def _function(self, node: ast.FunctionDef | ast.AsyncFunctionDef, name: str, scope: Scope) -> None:
        inner = (*scope, node)
        parameters = [Name(each.arg, inner) for each in node.args.args if each.arg != "self"]
        self._calls.parameters[name] = parameters
        for parameter in parameters:
            self._calls.declare(parameter)
        for statement in node.body:
            self.read(statement, inner)

    def _loop(self, node: ast.For | ast.comprehension, inner: Scope) -> None:
        item: Expression = Operation("[]", self.read(node.iter, inner[:-1]), None)
        match node.iter:
            case ast.Call(ast.Name("enumerate"), [items, *_]):
                item = Items([None, Operation("[]", self.read(items, inner[:-1]), None)])
        self._assign(node.target, item, inner, is_counter=True)

    def _assign(self, target: ast.expr, value: Expression, scope: Scope, *, is_counter: bool = False) -> None:
        comment = "".join(self._lines[target.lineno - 1 : target.lineno]).partition("#")[2]
        match target:
            case ast.Tuple(items) | ast.List(items):
                for number, item in enumerate(items):
                    self._assign(item, Operation("[]", value, number), scope, is_counter=is_counter)
            case ast.Attribute(attr=text):
                self._calls.bind(Name(text), value, comment)
            case ast.Name(text):
                while scope and isinstance(scope[-1], ast.For) and not is_counter:
                    scope = scope[:-1]
                self._calls.bind(
                    Name(text, () if Name(text, scope) in self._globals else scope), value, comment
                )

    def _call(self, node: ast.Call, scope: Scope) -> Expression:
        arguments = [self.read(each, scope) for each in node.args]
        keywords = {each.arg or "": self.read(each.value, scope) for each in node.keywords}
        receiver = None
        if isinstance(node.func, ast.Attribute):
            name, receiver = node.func.attr, self.read(node.func.value, scope)
        else:
            callee = self.read(node.func, scope)
            name = callee.text if isinstance(callee, Name) else ""
        if name in _SAME_VALUE and arguments:
            return arguments[0]
        if name == "range" and len(arguments) in (1, 2):
            return Items([Operation("..", *[0, *arguments][-2:])])
        # A class, or one of machine's functions, is the same with or without its module.
        if name[:1].isupper() or name in ("time_pulse_us", "dht_readinto", "bitstream"):
            receiver = None
        return self._calls.add(Call(name, self._place(node.lineno), arguments, keywords, receiver))
