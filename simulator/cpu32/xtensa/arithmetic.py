"""Integer arithmetic, shifts, moves and booleans."""

from collections.abc import Callable

from simulator.cpu32.values import Value, high_product, quotient, remainder, select, wasm
from simulator.cpu32.xtensa import state
from simulator.cpu32.xtensa.instruction import Instruction, Opcode, gives
from simulator.cpu32.xtensa.state import BR, SAR

_DIVIDE_CYCLES = 8
"""The ISA gives 2 to 13, by the operands."""

MOVE_CONDITIONS: dict[str, tuple[str, str, Callable[[Instruction], Value]]] = {
    "eqz": ("8", "t", lambda i: i.t.eq(0)),
    "nez": ("9", "t", lambda i: i.t.ne(0)),
    "ltz": ("A", "t", lambda i: i.t.lt_s(0)),
    "gez": ("B", "t", lambda i: i.t.ge_s(0)),
    "f": ("C", "b", lambda i: i.boolean("b").eq(0)),
    "t": ("D", "b", lambda i: i.boolean("b")),
}
"""Each with its op2, and the field that it tests."""


def _binary(name: str, opcode: str, operation: Callable[[Value, Value], Value]) -> Opcode:
    return gives(name, f"{opcode} r s t 0", lambda i: operation(i.s, i.t))


def _divide(name: str, op2: str, operation: Callable[..., Value], *, signed: bool) -> Opcode:
    def meaning(i: Instruction) -> None:
        divisor = i.t
        i.raise_if(divisor.eq(0), state.DIVIDE_BY_ZERO)
        i.set("r", operation(i.s, divisor, signed=signed))

    return Opcode(name, f"{op2} 2 r s t 0", meaning, _DIVIDE_CYCLES)


def _move_if(name: str, op2: str, tested: str, condition: Callable[[Instruction], Value]) -> Opcode:
    return gives(f"mov{name}", f"{op2} 3 r s {tested} 0", lambda i: select(condition(i), i.s, i.r))


def _funnel(i: Instruction, high: Value, low: Value | int) -> Value:
    """The low word of the pair, shifted right by SAR."""
    pair = "(i64.or (i64.shl (i64.extend_i32_u {0}) (i64.const 32)) (i64.extend_i32_u {1}))"
    return wasm(f"(i32.wrap_i64 (i64.shr_u {pair} (i64.extend_i32_u {{2}})))", high, low, i.cpu[SAR])


def _sra(i: Instruction) -> Value:
    amount = i.cpu[SAR]
    return i.t.shr_s(select(amount & 32, 31, amount))


def _sets_sar(name: str, pattern: str, amount: Callable[[Instruction], Value]) -> Opcode:
    return Opcode(name, f"4 0 {pattern} 0", lambda i: i.cpu.__setitem__(SAR, amount(i)))


def _high_and_low(i: Instruction) -> Value:
    """A shift count whose top bit, `h`, is apart from the rest."""
    return i.field("h") << 4 | i.field("i")


def _extend(number: Value, i: Instruction) -> Value:
    unused = 24 - i.field("i")
    return (number << unused).shr_s(unused)


def _clamps(i: Instruction) -> Value:
    number = i.s
    return select(_extend(number, i).eq(number), number, number.shr_s(31) ^ (0x80 << i.field("i")) - 1)


def _movi_n(i: Instruction) -> Value:
    number = i.cpu.keep(_high_and_low(i))
    return select(number.ge_u(96), number - 128, number)


def _boolean(name: str, op2: str, operation: Callable[[Value, Value], Value]) -> Opcode:
    return Opcode(
        name, f"{op2} 2 x y z 0", lambda i: i.set_boolean("x", operation(i.boolean("y"), i.boolean("z")))
    )


def _group(name: str, r: str, ones: int, *, needs_all: bool) -> Opcode:
    def meaning(i: Instruction) -> None:
        group = i.cpu[BR] >> (i.field("y") & -ones.bit_length()) & ones
        i.set_boolean("x", group.eq(ones) if needs_all else group.ne(0))

    return Opcode(name, f"0 0 {r} y x 0", meaning)


def _nsa(number: Value) -> Value:
    return wasm("(i32.clz {0})", number ^ number.shr_s(31)) - 1


def _absolute(number: Value) -> Value:
    return select(number.lt_s(0), -number, number)


OPCODES = [
    _binary("and", "1 0", lambda s, t: s & t),
    _binary("or", "2 0", lambda s, t: s | t),
    _binary("xor", "3 0", lambda s, t: s ^ t),
    _binary("add", "8 0", lambda s, t: s + t),
    _binary("addx2", "9 0", lambda s, t: (s << 1) + t),
    _binary("addx4", "A 0", lambda s, t: (s << 2) + t),
    _binary("addx8", "B 0", lambda s, t: (s << 3) + t),
    _binary("sub", "C 0", lambda s, t: s - t),
    _binary("subx2", "D 0", lambda s, t: (s << 1) - t),
    _binary("subx4", "E 0", lambda s, t: (s << 2) - t),
    _binary("subx8", "F 0", lambda s, t: (s << 3) - t),
    _binary("mul16u", "C 1", lambda s, t: (s & 0xFFFF) * (t & 0xFFFF)),
    _binary("mul16s", "D 1", lambda s, t: s.signed(16) * t.signed(16)),
    _binary("mull", "8 2", lambda s, t: s * t),
    _binary("muluh", "A 2", lambda s, t: high_product(s, t, a_signed=False, b_signed=False)),
    _binary("mulsh", "B 2", lambda s, t: high_product(s, t, a_signed=True, b_signed=True)),
    _binary("min", "4 3", lambda s, t: select(s.lt_s(t), s, t)),
    _binary("max", "5 3", lambda s, t: select(s.lt_s(t), t, s)),
    _binary("minu", "6 3", lambda s, t: select(s.lt_u(t), s, t)),
    _binary("maxu", "7 3", lambda s, t: select(s.lt_u(t), t, s)),
    _divide("quou", "C", quotient, signed=False),
    _divide("quos", "D", quotient, signed=True),
    _divide("remu", "E", remainder, signed=False),
    _divide("rems", "F", remainder, signed=True),
    *(_move_if(name, *row) for name, row in MOVE_CONDITIONS.items()),
    gives("neg", "6 0 r 0 t 0", lambda i: -i.t),
    gives("abs", "6 0 r 1 t 0", lambda i: _absolute(i.t)),
    gives("nsa", "4 0 E s t 0", lambda i: _nsa(i.s)),
    gives("nsau", "4 0 F s t 0", lambda i: wasm("(i32.clz {0})", i.s)),
    gives("sext", "2 3 r s i 0", lambda i: _extend(i.s, i)),
    gives("clamps", "3 3 r s i 0", _clamps),
    gives("extui", "w 010h r i t 0", lambda i: i.t >> _high_and_low(i) & (2 << i.field("w")) - 1),
    gives("slli", "000i 1 r s i 0", lambda i: i.s << 32 - i.field("i")),
    gives("srai", "001i 1 r i t 0", lambda i: i.t.shr_s(i.field("i"))),
    gives("srli", "4 1 r i t 0", lambda i: i.t >> i.field("i")),
    gives("src", "8 1 r s t 0", lambda i: _funnel(i, i.s, i.t)),
    gives("srl", "9 1 r 0 t 0", lambda i: select(i.cpu[SAR] & 32, 0, i.t >> i.cpu[SAR])),
    gives("sll", "A 1 r s 0 0", lambda i: _funnel(i, i.s, 0)),
    gives("sra", "B 1 r 0 t 0", _sra),
    _sets_sar("ssr", "0 s 0", lambda i: i.s & 31),
    _sets_sar("ssl", "1 s 0", lambda i: 32 - (i.s & 31)),
    _sets_sar("ssa8l", "2 s 0", lambda i: (i.s & 3) << 3),
    _sets_sar("ssa8b", "3 s 0", lambda i: 32 - ((i.s & 3) << 3)),
    _sets_sar("ssai", "4 i 000h", _high_and_low),
    gives("movi", "i i A h t 2", lambda i: (i.field("h") << 8 | i.field("i")).signed(12)),
    gives("addi", "i i C s t 2", lambda i: i.s + i.field("i", signed=True)),
    gives("addmi", "i i D s t 2", lambda i: i.s + (i.field("i", signed=True) << 8)),
    gives("add.n", "r s t A", lambda i: i.s + i.t),
    gives("addi.n", "r s i B", lambda i: i.s + select(i.field("i"), i.field("i"), -1)),
    gives("movi.n", "i s 0hhh C", _movi_n),
    gives("mov.n", "0 s t D", lambda i: i.s),
    _boolean("andb", "0", lambda y, z: y & z),
    _boolean("andbc", "1", lambda y, z: y & (z ^ 1)),
    _boolean("orb", "2", lambda y, z: y | z),
    _boolean("orbc", "3", lambda y, z: y | z ^ 1),
    _boolean("xorb", "4", lambda y, z: y ^ z),
    _group("any4", "8", 0xF, needs_all=False),
    _group("all4", "9", 0xF, needs_all=True),
    _group("any8", "A", 0xFF, needs_all=False),
    _group("all8", "B", 0xFF, needs_all=True),
]
SALT = [_binary("saltu", "6 2", Value.lt_u), _binary("salt", "7 2", Value.lt_s)]
