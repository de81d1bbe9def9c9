"""The 32-bit values that an instruction's meaning works with. They wrap, and constants fold."""

import operator
from collections.abc import Callable

MASK = 0xFFFFFFFF
_SIGN = 0x80000000


def as_signed(number: int) -> int:
    return (number & MASK ^ _SIGN) - _SIGN


class Value:
    """32 bits, as a WebAssembly expression with no effects. Plain ints mix in. `>>` shifts zeros in.

    A shift uses the low five bits of its count. A comparison gives 1 or 0.
    """

    __slots__ = ("constant", "wat")

    def __init__(self, wat: str, constant: int | None = None) -> None:
        self.wat = wat
        self.constant = constant

    def __bool__(self) -> bool:
        raise TypeError("A Value is not known until run time. Use `cpu.when` or `select`.")

    def _with(
        self, name: str, other: "Operand", fold: Callable[[int, int], int], identity: int | None = None
    ) -> "Value":
        other = value(other)
        if other.constant is not None:
            if self.constant is not None:
                return value(fold(self.constant, other.constant))
            if other.constant == identity:
                return self
        elif identity is not None and self.constant == identity and name in ("add", "or", "xor", "and"):
            return other
        return Value(f"(i32.{name} {self.wat} {other.wat})")

    def __add__(self, other: "Operand") -> "Value":
        return self._with("add", other, operator.add, 0)

    def __sub__(self, other: "Operand") -> "Value":
        return self._with("sub", other, operator.sub, 0)

    def __rsub__(self, other: int) -> "Value":
        return value(other) - self

    def __mul__(self, other: "Operand") -> "Value":
        return self._with("mul", other, operator.mul, 1)

    def __and__(self, other: "Operand") -> "Value":
        return self._with("and", other, operator.and_, MASK)

    def __or__(self, other: "Operand") -> "Value":
        return self._with("or", other, operator.or_, 0)

    def __xor__(self, other: "Operand") -> "Value":
        return self._with("xor", other, operator.xor, 0)

    def __lshift__(self, other: "Operand") -> "Value":
        return self._with("shl", other, lambda a, b: a << (b & 31), 0)

    def __rlshift__(self, other: int) -> "Value":
        return value(other) << self

    def __rshift__(self, other: "Operand") -> "Value":
        return self._with("shr_u", other, lambda a, b: a >> (b & 31), 0)

    def __rrshift__(self, other: int) -> "Value":
        return value(other) >> self

    def __neg__(self) -> "Value":
        return 0 - self

    def __invert__(self) -> "Value":
        return self ^ MASK

    __radd__ = __add__
    __rmul__ = __mul__
    __rand__ = __and__
    __ror__ = __or__
    __rxor__ = __xor__

    def shr_s(self, count: "Operand") -> "Value":
        return self._with("shr_s", count, lambda a, b: as_signed(a) >> (b & 31), 0)

    def eq(self, other: "Operand") -> "Value":
        return self._with("eq", other, operator.eq)

    def ne(self, other: "Operand") -> "Value":
        return self._with("ne", other, operator.ne)

    def lt_u(self, other: "Operand") -> "Value":
        return self._with("lt_u", other, operator.lt)

    def ge_u(self, other: "Operand") -> "Value":
        return self._with("ge_u", other, operator.ge)

    def lt_s(self, other: "Operand") -> "Value":
        return self._with("lt_s", other, lambda a, b: as_signed(a) < as_signed(b))

    def ge_s(self, other: "Operand") -> "Value":
        return self._with("ge_s", other, lambda a, b: as_signed(a) >= as_signed(b))

    def bits(self, lowest: int, width: int = 1) -> "Value":
        return self >> lowest & (1 << width) - 1

    def signed(self, width: int) -> "Value":
        """The low bits, extended by their sign."""
        return (self << 32 - width).shr_s(32 - width)


Operand = Value | int


def value(operand: Operand) -> Value:
    if isinstance(operand, Value):
        return operand
    number = operand & MASK
    return Value(f"(i32.const {number})", number)


def wasm(template: str, *operands: Operand) -> Value:
    """Any other expression that gives an i32 and cannot trap, as in `wasm("(i32.clz {0})", a)`."""
    return Value(template.format(*(value(each).wat for each in operands)))


def select(condition: Operand, then: Operand, otherwise: Operand) -> Value:
    """`then` if the condition is not 0. Both are worked out."""
    known = value(condition).constant
    if known is not None:
        return value(then if known else otherwise)
    return wasm("(select {1} {2} {0})", condition, then, otherwise)


def high_product(a: Operand, b: Operand, *, a_signed: bool, b_signed: bool) -> Value:
    """The upper half of the 64-bit product."""
    first, second = (f"i64.extend_i32_{'s' if each else 'u'}" for each in (a_signed, b_signed))
    return wasm(f"(i32.wrap_i64 (i64.shr_u (i64.mul ({first} {{0}}) ({second} {{1}})) (i64.const 32)))", a, b)


def quotient(a: Value, b: Value, *, signed: bool) -> Value:
    """Rounds towards zero and wraps. A divisor of 0 counts as 1."""
    if not signed:
        return wasm("(i32.div_u {0} {1})", a, select(b, b, 1))
    return select(b.eq(MASK), -a, wasm("(i32.div_s {0} {1})", a, select((b + 1).lt_u(2), 1, b)))


def remainder(a: Value, b: Value, *, signed: bool) -> Value:
    """What `quotient` leaves."""
    return wasm(f"(i32.rem_{'s' if signed else 'u'} {{0}} {{1}})", a, select(b, b, 1))
