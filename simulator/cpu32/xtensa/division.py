"""The FPU's steps for division, square roots and reciprocals, which libgcc chains into Newton iterations.

The iteration runs on operands brought into [1, 4) by NEXP01. MKDADJ or MKSADJ works out the power of two
that the result lacks, which can be beyond an exponent's 8 bits. ADDEXPM and ADDEXP add its upper and lower
part, each times 8, to the exponents of two of DIVN's operands. DIVN takes them out, and rounds once.
"""

from math import sqrt

from simulator.cpu32.xtensa.floats import (
    BIAS,
    DEFAULT_NAN,
    DIVIDE_BY_ZERO,
    FRACTION,
    FRACTION_BITS,
    HIDDEN_BIT,
    INFINITY,
    NEAREST,
    ONE,
    QUIET,
    SIGN,
    Floats,
    exponent_field,
    exponent_of,
    is_infinite,
    is_nan,
    is_zero,
    significand_of,
)
from simulator.wasm.marking import compiled
from simulator.wasm.memory import Memory

# Seeds of 8 bits, for the middle of each interval. The roots are for [2, 4), then for [1, 2).
_SEED_BITS = 8
_RECIPROCALS = [max(round(256 / (1 + (step + 0.5) / 128)), 129) for step in range(128)]
_ROOTS = [round(256 / sqrt(octave * (1 + (step + 0.5) / 64))) for octave in (2, 1) for step in range(64)]
_ROOTS[13] += 1  # The ISA's table rounds this one up.

_UPPER_SCALE_BIT = 14
_SPECIAL = 12
"""The upper part of a scale whose lower part names the result: twice one of these, plus its sign bit."""
_ZERO, _INFINITE, _NAN = range(3)


@compiled
def _power(x: int) -> int:
    """The power of two of the leading bit of `x`, which may be subnormal."""
    return exponent_of(x) + significand_of(x).bit_length() - 1


@compiled
def _fraction(x: int) -> int:
    """The bits after the leading bit of `x`, which may be subnormal."""
    return significand_of(x) << FRACTION_BITS + 1 - significand_of(x).bit_length() & FRACTION


@compiled
def _scale_word(scale: int) -> int:
    lower = BIAS + 8 * (scale & 31) & 0xFF
    upper = BIAS + 8 * (scale >> 5) & 0xFF
    return lower << FRACTION_BITS | upper << _UPPER_SCALE_BIT


@compiled
def _special_word(kind: int, sign: int) -> int:
    return _scale_word(_SPECIAL * 32 + 2 * kind + (sign != 0))


@compiled
def nexp01(x: int) -> int:
    """`-x`, scaled by a power of four into [1, 4)."""
    if is_nan(x):
        return x ^ SIGN
    if is_zero(x) or is_infinite(x):
        return ~x & SIGN | ONE
    return ~x & SIGN | BIAS + (_power(x) & 1) << FRACTION_BITS | _fraction(x)


@compiled
def addexp(x: int, y: int) -> int:
    """`x` times the sign and the power of two of `y`. The exponent wraps."""
    return (x ^ y) & SIGN | (x & INFINITY) + (y & INFINITY) - ONE & INFINITY | x & FRACTION


@compiled
def addexpm(x: int, y: int) -> int:
    """As `addexp`, with the sign and the exponent that are at the top of the fraction of `y`."""
    return addexp(x, (y & FRACTION) << FRACTION_BITS - _UPPER_SCALE_BIT)


class Division:
    """The steps that need a table, or raise flags."""

    def __init__(self, memory: Memory, floats: Floats) -> None:
        self._floats = floats
        self._quiet = Floats(memory.cell(NEAREST, 4), memory.cell(0, 4))
        self._reciprocals = memory.table(_RECIPROCALS)
        self._roots = memory.table(_ROOTS)

    @compiled
    def maddn(self, total: int, x: int, y: int) -> int:
        """A fused multiply-add that rounds to nearest, and raises no flag."""
        return self._quiet.multiply_add(total, x, y, 0)

    @compiled
    def _reciprocal(self, x: int, power: int) -> int:
        return self._quiet.rounded(x & SIGN, self._reciprocals[_fraction(x) >> 16], -_SEED_BITS - power)

    @compiled
    def _reciprocal_root(self, x: int, power: int) -> int:
        seed = self._roots[(~_power(x) & 1) << 6 | _fraction(x) >> 17]
        return self._quiet.rounded(x & SIGN, seed, -_SEED_BITS - power)

    @compiled
    def div0(self, x: int) -> int:
        return self._reciprocal(x, _power(x) & 1)

    @compiled
    def sqrt0(self, x: int) -> int:
        return self._reciprocal_root(x, 0)

    @compiled
    def recip0(self, x: int) -> int:
        if is_nan(x):
            return self._floats.first_nan(x, x)
        if is_zero(x):
            self._floats.flags.value |= DIVIDE_BY_ZERO
            return x | INFINITY
        return x & SIGN if is_infinite(x) else self._reciprocal(x, _power(x))

    @compiled
    def rsqrt0(self, x: int) -> int:
        if is_nan(x) or is_zero(x) or x == INFINITY:
            return self.recip0(x)
        return self._floats.invalid() if x & SIGN else self._reciprocal_root(x, _power(x) >> 1)

    @compiled
    def mkdadj(self, divisor: int, dividend: int) -> int:
        sign = (divisor ^ dividend) & SIGN
        if is_nan(divisor) or is_nan(dividend):
            self._floats.first_nan(divisor, dividend)
            return _special_word(_NAN, sign)
        if is_zero(divisor ^ dividend) and (is_zero(divisor) or is_infinite(divisor)):
            self._floats.invalid()
            return _special_word(_NAN, sign)
        if is_infinite(dividend) or is_zero(divisor):
            self._floats.flags.value |= 0 if is_infinite(dividend) else DIVIDE_BY_ZERO
            return _special_word(_INFINITE, sign)
        if is_zero(dividend) or is_infinite(divisor):
            return _special_word(_ZERO, sign)
        return _scale_word((_power(dividend) & ~1) - (_power(divisor) & ~1))

    @compiled
    def mksadj(self, x: int) -> int:
        if is_zero(x):
            return _special_word(_ZERO, x)
        if is_nan(x):
            self._floats.first_nan(x, x)
            return _special_word(_NAN, 0)
        if x & SIGN:
            self._floats.invalid()
            return _special_word(_NAN, 0)
        return _special_word(_INFINITE, 0) if x == INFINITY else _scale_word(_power(x) >> 1)

    @compiled
    def divn(self, estimate: int, remainder: int, reciprocal: int) -> int:
        """`estimate + remainder * reciprocal`, times the scale that their exponents carry."""
        if is_nan(remainder):
            return remainder | QUIET
        # Without the scale, both exponents are from -3 to 4.
        estimate_power = exponent_field(estimate) - BIAS
        reciprocal_power = exponent_field(reciprocal) - BIAS
        upper = estimate_power + 3 >> 3
        lower = reciprocal_power + 3 >> 3
        if upper == _SPECIAL:
            kind = (lower & 31) >> 1
            return (lower & 1) << 31 | (
                0 if kind == _ZERO else INFINITY if kind == _INFINITE else DEFAULT_NAN
            )
        scale = 32 * (upper - 32 if upper > _SPECIAL else upper) + (lower & 31) - FRACTION_BITS
        return self._floats.rounded_sum(
            estimate & SIGN,
            estimate & FRACTION | HIDDEN_BIT,
            estimate_power - 8 * upper + scale,
            (remainder ^ reciprocal) & SIGN,
            significand_of(remainder) * (reciprocal & FRACTION | HIDDEN_BIT),
            exponent_of(remainder) + reciprocal_power - 8 * lower + scale,
        )
