"""IEEE 754 single precision on bit patterns, with the rounding modes of FCR and the flags of FSR.

It is all integer arithmetic, since WebAssembly has no fused multiply-add, rounding modes or flags.
A finite value is worked on as a sign, a `significand` and an `exponent`: significand * 2**exponent.
"""

from simulator.wasm.marking import compiled
from simulator.wasm.memory import Cell

SIGN = 0x8000_0000
MAGNITUDE = 0x7FFF_FFFF
INFINITY = 0x7F80_0000
QUIET = 0x0040_0000
FRACTION = 0x007F_FFFF
HIDDEN_BIT = 0x0080_0000
ONE = 0x3F80_0000
DEFAULT_NAN = INFINITY | QUIET
BIAS = 127
FRACTION_BITS = 23
LEAST_EXPONENT = -149

NEAREST, TO_ZERO, UP, DOWN = range(4)
INEXACT, UNDERFLOW, OVERFLOW, DIVIDE_BY_ZERO, INVALID = (1 << bit for bit in range(7, 12))
LESS, EQUAL, UNORDERED = 1, 2, 4

_SUM_BITS = 61
"""Addends are widened to this, which leaves a product of 48 bits exact and their sum within 63."""


@compiled
def is_nan(x: int) -> bool:
    return x & MAGNITUDE > INFINITY


@compiled
def is_infinite(x: int) -> bool:
    return x & MAGNITUDE == INFINITY


@compiled
def is_zero(x: int) -> bool:
    return x & MAGNITUDE == 0


@compiled
def exponent_field(x: int) -> int:
    return x >> FRACTION_BITS & 0xFF


@compiled
def significand_of(x: int) -> int:
    return x & FRACTION | (HIDDEN_BIT if x & INFINITY else 0)


@compiled
def exponent_of(x: int) -> int:
    return max(x >> FRACTION_BITS & 0xFF, 1) + (LEAST_EXPONENT - 1)


@compiled
def _shift_keeping_sticky(value: int, count: int) -> int:
    """Shifts right, and sets the lowest bit if any bit was lost."""
    count = min(count, 62)
    return value >> count | (value >> count << count != value)


@compiled
def _shift_rounding(sign: int, value: int, count: int, mode: int) -> int:
    """`value / 2**count` rounded to an integer, then doubled, plus 1 if that was inexact."""
    if count <= 0:
        return value << 1 - count
    quarters = _shift_keeping_sticky(value, count - 2) if count > 1 else value << 1
    is_away = mode == (DOWN if sign else UP)
    bias = 1 + (quarters >> 2 & 1) if mode == NEAREST else 3 * is_away
    return quarters + bias >> 2 << 1 | (quarters & 3 != 0)


class Floats:
    """The arithmetic of one FPU. It reads the rounding mode in `fcr`, and adds flags to `fsr`."""

    def __init__(self, fcr: Cell, fsr: Cell) -> None:
        self.mode = fcr.bits(0, 2)
        self.flags = fsr

    @compiled
    def rounded(self, sign: int, significand: int, exponent: int) -> int:
        if not significand:
            return sign
        mode = self.mode.value
        unbounded = exponent + significand.bit_length() - (FRACTION_BITS + 1)
        last_place = max(unbounded, LEAST_EXPONENT)
        doubled = _shift_rounding(sign, significand, last_place - exponent, mode)
        # A carry out of the significand goes into the exponent field, where it belongs.
        result = (last_place - LEAST_EXPONENT << FRACTION_BITS) + (doubled >> 1)
        if result >= INFINITY:
            self.flags.value |= OVERFLOW | INEXACT
            return sign | (INFINITY if mode == NEAREST or mode == (DOWN if sign else UP) else INFINITY - 1)
        if doubled & 1:
            self.flags.value |= INEXACT
            if unbounded < LEAST_EXPONENT:  # Tininess is judged after rounding.
                carry = _shift_rounding(sign, significand, unbounded - exponent, mode) >> FRACTION_BITS + 2
                self.flags.value |= UNDERFLOW if unbounded + carry < LEAST_EXPONENT else 0
        return sign | result

    @compiled
    def rounded_sum(self, x_sign: int, x: int, x_exponent: int, y_sign: int, y: int, y_exponent: int) -> int:
        x_shift = _SUM_BITS - x.bit_length()
        y_shift = _SUM_BITS - y.bit_length()
        x_exponent = x_exponent - x_shift if x else y_exponent - y_shift
        y_exponent = y_exponent - y_shift if y else x_exponent
        exponent = max(x_exponent, y_exponent)
        x = _shift_keeping_sticky(x << x_shift, exponent - x_exponent)
        y = _shift_keeping_sticky(y << y_shift, exponent - y_exponent)
        if x_sign == y_sign:
            return self.rounded(x_sign, x + y, exponent)
        if x == y:
            return SIGN if self.mode.value == DOWN else 0
        return self.rounded(x_sign if x > y else y_sign, max(x - y, y - x), exponent)

    @compiled
    def invalid(self) -> int:
        self.flags.value |= INVALID
        return DEFAULT_NAN

    @compiled
    def first_nan(self, x: int, y: int) -> int:
        """The first of two operands that is a NaN, made quiet. A signalling one raises INVALID."""
        if (is_nan(x) and not x & QUIET) or (is_nan(y) and not y & QUIET):
            self.flags.value |= INVALID
        return (x if is_nan(x) else y) | QUIET

    @compiled
    def add(self, x: int, y: int, y_flip: int) -> int:
        """`x + y`, or `x - y` if `y_flip` is SIGN."""
        if is_nan(x) or is_nan(y):
            return self.first_nan(x, y)
        y ^= y_flip
        if is_infinite(x):
            return self.invalid() if x ^ y == SIGN else x
        if is_infinite(y):
            return y
        return self.rounded_sum(
            x & SIGN, significand_of(x), exponent_of(x), y & SIGN, significand_of(y), exponent_of(y)
        )

    @compiled
    def multiply(self, x: int, y: int) -> int:
        if is_nan(x) or is_nan(y):
            return self.first_nan(x, y)
        sign = (x ^ y) & SIGN
        if is_infinite(x) or is_infinite(y):
            return self.invalid() if is_zero(x) or is_zero(y) else sign | INFINITY
        return self.rounded(sign, significand_of(x) * significand_of(y), exponent_of(x) + exponent_of(y))

    @compiled
    def multiply_add(self, total: int, x: int, y: int, product_flip: int) -> int:
        """`total + x * y` rounded once, or `total - x * y` if `product_flip` is SIGN."""
        if x & INFINITY == INFINITY or y & INFINITY == INFINITY:  # Such a product needs no rounding.
            return self.add(total, self.multiply(x, y), product_flip)
        if total & INFINITY == INFINITY:
            return self.add(total, 0, 0)
        return self.rounded_sum(
            total & SIGN,
            significand_of(total),
            exponent_of(total),
            (x ^ y ^ product_flip) & SIGN,
            significand_of(x) * significand_of(y),
            exponent_of(x) + exponent_of(y),
        )

    @compiled
    def compare(self, x: int, y: int, is_signalling: int) -> int:
        """LESS, EQUAL, UNORDERED, or 0 for greater. If `is_signalling`, a quiet NaN too raises INVALID."""
        if is_nan(x) or is_nan(y):
            self.first_nan(x, y)
            self.flags.value |= INVALID if is_signalling else 0
            return UNORDERED
        difference = (SIGN - x if x & SIGN else x) - (SIGN - y if y & SIGN else y)
        return EQUAL if difference == 0 else LESS if difference < 0 else 0

    @compiled
    def from_integer(self, value: int, scale: int, is_signed: int) -> int:
        """The 32-bit `value`, divided by `2**scale`."""
        sign = value & SIGN if is_signed else 0
        return self.rounded(sign, (1 << 32) - value if sign else value, -scale)

    @compiled
    def to_integer(self, x: int, scale: int, mode: int, is_signed: int) -> int:
        """`x * 2**scale` as a 32-bit integer. What does not fit saturates, and raises INVALID."""
        sign = 0 if is_nan(x) else x & SIGN
        doubled = _shift_rounding(sign, significand_of(x), max(-exponent_of(x) - scale, -32), mode)
        value = -(doubled >> 1) if sign else doubled >> 1
        # The chips give a negative number's two's complement for UTRUNC.S too.
        result = min(max(value, -SIGN), MAGNITUDE if is_signed else SIGN | MAGNITUDE)
        if result != value or (value < 0 and not is_signed):
            self.flags.value |= INVALID
        elif doubled & 1:
            self.flags.value |= INEXACT
        return result & (SIGN | MAGNITUDE)
