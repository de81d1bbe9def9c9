"""The FPU's instructions. The fields `x`, `y` and `z` name its registers.

`floats.py` gives each result. WebAssembly's own arithmetic is used where that must give the same: in
rounding to nearest, for a normal result, when INEXACT, the one flag that it could raise, is already set.
"""

from collections.abc import Callable
from functools import partial

from simulator.cpu32.emitter import Method
from simulator.cpu32.values import Operand, Value, select, wasm
from simulator.cpu32.xtensa import division, floats
from simulator.cpu32.xtensa.arithmetic import MOVE_CONDITIONS
from simulator.cpu32.xtensa.division import Division
from simulator.cpu32.xtensa.floats import (
    EQUAL,
    HIDDEN_BIT,
    INFINITY,
    LESS,
    MAGNITUDE,
    SIGN,
    UNORDERED,
    Floats,
)
from simulator.cpu32.xtensa.instruction import Instruction, Opcode
from simulator.cpu32.xtensa.state import FCR, FPU, FR, FSR

_Write = Callable[[Value], None]
_opcode = partial(Opcode, coprocessor=FPU)
_LATENCY_CYCLES = 4
"""Of a multiply-add whose result is needed at once, as in the steps of a division."""
_CONSTANTS = (0, floats.ONE, 0x4000_0000, 0x3F00_0000)
_X, _Y, _Z = (f"(f32.reinterpret_i32 {{{number}}})" for number in range(3))
_DOUBLE_SUM = f"(f64.add (f64.promote_f32 {_X}) (f64.mul (f64.promote_f32 {_Y}) (f64.promote_f32 {_Z})))"
_DROPPED_BITS, _HALFWAY = (1 << 29) - 1, 1 << 28
"""Of a double, when it is rounded to a float."""


def _get(i: Instruction, letter: str) -> Value:
    return i.cpu[FR[i.field(letter)]]


def _put(i: Instruction, result: Operand) -> None:
    i.cpu[FR[i.field("x")]] = result


def _gives(name: str, pattern: str, result: Callable[[Instruction], Operand]) -> Opcode:
    return _opcode(name, pattern, lambda i: _put(i, result(i)))


def _native(i: Instruction, template: str, *operands: Operand) -> Value:
    return i.cpu.keep(wasm(f"(i32.reinterpret_f32 {template})", *operands))


def _is_inexact(i: Instruction) -> Value:
    return (i.cpu[FSR] & floats.INEXACT).ne(0)


def _is_usual(i: Instruction) -> Value:
    return (i.cpu[FCR] & 3).eq(floats.NEAREST) & _is_inexact(i)


def _is_normal(number: Value) -> Value:
    """The least exponent is left out, since such a result may have been tiny before it was rounded."""
    return ((number & INFINITY) - 2 * HIDDEN_BIT).lt_u(INFINITY - 2 * HIDDEN_BIT)


def _is_zero(number: Value) -> Value:
    return (number & MAGNITUDE).eq(0)


def _is_finite(number: Value) -> Value:
    return (number & INFINITY).ne(INFINITY)


def _either(i: Instruction, write: _Write, is_right: Value, quick: Value, exact: Callable[[], Value]) -> None:
    is_right = i.cpu.keep(is_right)
    with i.cpu.when(is_right.eq(0)):
        write(exact())
    with i.cpu.when(is_right):
        write(quick)


def _add(flip: int, i: Instruction) -> None:
    y, z = _get(i, "y"), _get(i, "z")
    total = _native(i, f"(f32.add {_X} {_Y})", y, z ^ flip)
    # A sum that is too small to be normal is exact.
    is_right = _is_usual(i) & _is_finite(total)
    _either(i, partial(_put, i), is_right, total, lambda: i.cpu.call(Floats.add, y, z, flip))


def _multiply(i: Instruction) -> None:
    y, z = _get(i, "y"), _get(i, "z")
    product = _native(i, f"(f32.mul {_X} {_Y})", y, z)
    is_right = _is_usual(i) & (_is_normal(product) | (_is_zero(y) | _is_zero(z)) & _is_finite(product))
    _either(i, partial(_put, i), is_right, product, lambda: i.cpu.call(Floats.multiply, y, z))


def _fused(i: Instruction, x: Value, y: Value, z: Value) -> tuple[Value, Value]:
    """Whether a sum of doubles gives `x + y * z`, and that sum. Rounding twice errs only from halfway."""
    total = _native(i, f"(f32.demote_f64 {_DOUBLE_SUM})", x, y, z)
    dropped = wasm(f"(i32.wrap_i64 (i64.reinterpret_f64 {_DOUBLE_SUM}))", x, y, z) & _DROPPED_BITS
    is_zero = wasm(f"(f64.eq {_DOUBLE_SUM} (f64.const 0))", x, y, z)
    return _is_normal(total) & dropped.ne(_HALFWAY) | is_zero, total


def _madd(flip: int, i: Instruction) -> None:
    x, y, z = (_get(i, letter) for letter in "xyz")
    is_right, total = _fused(i, x, y ^ flip, z)
    exact = partial(i.cpu.call, Floats.multiply_add, x, y, z, flip)
    _either(i, partial(_put, i), is_right & _is_usual(i), total, exact)


def _maddn(i: Instruction) -> None:
    x, y, z = (_get(i, letter) for letter in "xyz")
    _either(i, partial(_put, i), *_fused(i, x, y, z), lambda: i.cpu.call(Division.maddn, x, y, z))


def _compare(name: str, op2: int, true_if: int) -> Opcode:
    def meaning(i: Instruction) -> None:
        y, z = _get(i, "y"), _get(i, "z")
        is_signalling = int(true_if & (LESS | UNORDERED) == LESS)
        order = wasm(f"(f32.lt {_X} {_Y})", y, z) * LESS | wasm(f"(f32.eq {_X} {_Y})", y, z) * EQUAL
        _either(
            i,
            lambda found: i.set_boolean("b", (found & true_if).ne(0)),
            _is_finite(y) & _is_finite(z),
            order,
            lambda: i.cpu.call(Floats.compare, y, z, is_signalling),
        )

    return _opcode(name, f"{op2} B b y z 0", meaning)


def _to_integer(name: str, op2: str, mode: int, rounding: str, *, signed: bool = True) -> Opcode:
    def meaning(i: Instruction) -> None:
        y, scale = _get(i, "y"), i.field("i")
        quick = wasm(f"(i32.trunc_sat_f32_s (f32.{rounding} {_X}))", y)
        fits = (y & MAGNITUDE if signed else y).lt_u(floats.BIAS + 31 << floats.FRACTION_BITS)
        exact = partial(i.cpu.call, Floats.to_integer, y, scale, mode, int(signed))
        _either(i, partial(i.set, "r"), fits & scale.eq(0) & _is_inexact(i), quick, exact)

    return _opcode(name, f"{op2} A r y i 0", meaning)


def _from_integer(name: str, op2: str, *, signed: bool) -> Opcode:
    def meaning(i: Instruction) -> None:
        number, scale = i.s, i.field("i")
        quick = _native(i, f"(f32.convert_i32_{'s' if signed else 'u'} {{0}})", number)
        exact = partial(i.cpu.call, Floats.from_integer, number, scale, int(signed))
        _either(i, partial(_put, i), scale.eq(0) & _is_usual(i), quick, exact)

    return _opcode(name, f"{op2} A x s i 0", meaning)


def _step(method: Method, pattern: str, operands: str) -> Opcode:
    """A step of a division or a square root."""
    return _gives(
        f"{method.__name__}.s", pattern, lambda i: i.cpu.call(method, *(_get(i, each) for each in operands))
    )


def _move_if(name: str, op2: str, tested: str, condition: Callable[[Instruction], Value]) -> Opcode:
    return _gives(
        f"mov{name}.s", f"{op2} B x y {tested} 0", lambda i: select(condition(i), _get(i, "y"), _get(i, "x"))
    )


def _transfer(name: str, pattern: str) -> Opcode:
    """A load or a store. One whose name ends in `p` adds the offset to the pointer afterwards."""

    def meaning(i: Instruction) -> None:
        base = i.s
        moved = base + (i.t if "t" in pattern else i.field("i") << 2)
        address = base if name.endswith("p") else moved
        if name.startswith("l"):
            _put(i, i.cpu.load(address))
        else:
            i.store(address, _get(i, "x"))
        if name.endswith("p"):
            i.set("s", moved)

    return _opcode(name, pattern, meaning)


OPCODES = [
    _transfer("lsi", "i i 0 s x 3"),
    _transfer("ssi", "i i 4 s x 3"),
    _transfer("lsip", "i i 8 s x 3"),
    _transfer("ssip", "i i C s x 3"),
    _transfer("lsx", "0 8 x s t 0"),
    _transfer("lsxp", "1 8 x s t 0"),
    _transfer("ssx", "4 8 x s t 0"),
    _transfer("ssxp", "5 8 x s t 0"),
    _opcode("add.s", "0 A x y z 0", partial(_add, 0)),
    _opcode("sub.s", "1 A x y z 0", partial(_add, SIGN)),
    _opcode("mul.s", "2 A x y z 0", _multiply),
    _opcode("madd.s", "4 A x y z 0", partial(_madd, 0)),
    _opcode("msub.s", "5 A x y z 0", partial(_madd, SIGN)),
    _opcode("maddn.s", "6 A x y z 0", _maddn, _LATENCY_CYCLES),
    _to_integer("round.s", "8", floats.NEAREST, "nearest"),
    _to_integer("trunc.s", "9", floats.TO_ZERO, "trunc"),
    _to_integer("floor.s", "A", floats.DOWN, "floor"),
    _to_integer("ceil.s", "B", floats.UP, "ceil"),
    _to_integer("utrunc.s", "E", floats.TO_ZERO, "trunc", signed=False),
    _from_integer("float.s", "C", signed=True),
    _from_integer("ufloat.s", "D", signed=False),
    _gives("mov.s", "F A x y 0 0", lambda i: _get(i, "y")),
    _gives("abs.s", "F A x y 1 0", lambda i: _get(i, "y") & MAGNITUDE),
    _gives("const.s", "F A x iicc 3 0", lambda i: i.cpu.lookup(_CONSTANTS, i.field("c"))),
    _opcode("rfr", "F A r y 4 0", lambda i: i.set("r", _get(i, "y"))),
    _gives("wfr", "F A x s 5 0", lambda i: i.s),
    _gives("neg.s", "F A x y 6 0", lambda i: _get(i, "y") ^ SIGN),
    _step(Division.div0, "F A x y 7 0", "y"),
    _step(Division.recip0, "F A x y 8 0", "y"),
    _step(Division.sqrt0, "F A x y 9 0", "y"),
    _step(Division.rsqrt0, "F A x y A 0", "y"),
    _step(division.nexp01, "F A x y B 0", "y"),
    _step(Division.mksadj, "F A x y C 0", "y"),
    _step(Division.mkdadj, "F A x y D 0", "xy"),
    _step(division.addexp, "F A x y E 0", "xy"),
    _step(division.addexpm, "F A x y F 0", "xy"),
    _step(Division.divn, "7 A x y z 0", "xyz"),
    _compare("un.s", 1, UNORDERED),
    _compare("oeq.s", 2, EQUAL),
    _compare("ueq.s", 3, EQUAL | UNORDERED),
    _compare("olt.s", 4, LESS),
    _compare("ult.s", 5, LESS | UNORDERED),
    _compare("ole.s", 6, LESS | EQUAL),
    _compare("ule.s", 7, LESS | EQUAL | UNORDERED),
    *(_move_if(name, *row) for name, row in MOVE_CONDITIONS.items()),
]
