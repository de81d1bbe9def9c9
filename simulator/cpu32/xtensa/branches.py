"""Jumps, branches, calls that keep the window, and zero-overhead loops."""

from collections.abc import Callable

from simulator.cpu32.emitter import Emitter
from simulator.cpu32.isa import HardwareLoop
from simulator.cpu32.values import Value, value
from simulator.cpu32.xtensa.instruction import JUMP_CYCLES, Instruction, Opcode
from simulator.cpu32.xtensa.state import EXCM, LBEG, LCOUNT, LEND, PS

_Condition = Callable[[Instruction], Value]
_B4CONST = (-1, 1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 32, 64, 128, 256)
_B4CONSTU = (32768, 65536, *_B4CONST[2:])


def _relative(i: Instruction, offset: Value) -> Value:
    return i.cpu.pc + 4 + offset


def call_target(i: Instruction) -> Value:
    return (i.cpu.pc & ~3) + 4 + (i.field("o", signed=True) << 2)


def _branch(name: str, pattern: str, condition: _Condition) -> Opcode:
    def meaning(i: Instruction) -> None:
        i.cpu.branch(condition(i), _relative(i, i.field("o", signed=True)), cycles=JUMP_CYCLES)

    return Opcode(name, pattern, meaning)


def _narrow_branch(name: str, pattern: str, condition: _Condition) -> Opcode:
    def meaning(i: Instruction) -> None:
        i.cpu.branch(condition(i), _relative(i, i.field("h") << 4 | i.field("o")), cycles=JUMP_CYCLES)

    return Opcode(name, pattern, meaning)


def _call0(i: Instruction, target: Value) -> None:
    i.cpu[i.a[0]] = i.cpu.next_pc
    i.cpu.jump(target, cycles=JUMP_CYCLES, link=True)


def _return(i: Instruction) -> None:
    i.cpu.jump(i.cpu[i.a[0]], cycles=JUMP_CYCLES)


def _loop(name: str, r: str, is_skipped: Callable[[Value], Value] | None) -> Opcode:
    def meaning(i: Instruction) -> None:
        cpu, count, end = i.cpu, i.s, _relative(i, i.field("o"))
        cpu[LCOUNT] = count - 1
        cpu[LBEG] = cpu.next_pc
        cpu[LEND] = end
        if is_skipped:
            cpu.branch(is_skipped(count), end, cycles=JUMP_CYCLES)

    return Opcode(name, f"o o {r} s 7 6", meaning)


def _repeat(cpu: Emitter) -> None:
    count = cpu[LCOUNT]
    with cpu.when(count), cpu.when((cpu[PS] & EXCM).eq(0)):
        cpu[LCOUNT] = count - 1
        cpu.jump(cpu[LBEG])


def _constant(i: Instruction, table: tuple[int, ...] = _B4CONST) -> Value:
    return i.cpu.lookup(table, i.field("c"))


LOOP = HardwareLoop(LEND, _repeat)
OPCODES = [
    _branch("j", "o o o o oo00 6", lambda i: value(1)),
    Opcode("jx", "0 0 0 s A 0", lambda i: i.cpu.jump(i.s, cycles=JUMP_CYCLES)),
    Opcode("call0", "o o o o oo00 5", lambda i: _call0(i, call_target(i))),
    Opcode("callx0", "0 0 0 s C 0", lambda i: _call0(i, i.s)),
    Opcode("ret", "0 0 0 0 8 0", _return),
    Opcode("ret.n", "F 0 0 D", _return),
    _branch("beqz", "o o o s 1 6", lambda i: i.s.eq(0)),
    _branch("bnez", "o o o s 5 6", lambda i: i.s.ne(0)),
    _branch("bltz", "o o o s 9 6", lambda i: i.s.lt_s(0)),
    _branch("bgez", "o o o s D 6", lambda i: i.s.ge_s(0)),
    _narrow_branch("beqz.n", "o s 10hh C", lambda i: i.s.eq(0)),
    _narrow_branch("bnez.n", "o s 11hh C", lambda i: i.s.ne(0)),
    _branch("beqi", "o o c s 2 6", lambda i: i.s.eq(_constant(i))),
    _branch("bnei", "o o c s 6 6", lambda i: i.s.ne(_constant(i))),
    _branch("blti", "o o c s A 6", lambda i: i.s.lt_s(_constant(i))),
    _branch("bgei", "o o c s E 6", lambda i: i.s.ge_s(_constant(i))),
    _branch("bltui", "o o c s B 6", lambda i: i.s.lt_u(_constant(i, _B4CONSTU))),
    _branch("bgeui", "o o c s F 6", lambda i: i.s.ge_u(_constant(i, _B4CONSTU))),
    _branch("bf", "o o 0 b 7 6", lambda i: i.boolean("b").eq(0)),
    _branch("bt", "o o 1 b 7 6", lambda i: i.boolean("b")),
    _branch("bnone", "o o 0 s t 7", lambda i: (i.s & i.t).eq(0)),
    _branch("beq", "o o 1 s t 7", lambda i: i.s.eq(i.t)),
    _branch("blt", "o o 2 s t 7", lambda i: i.s.lt_s(i.t)),
    _branch("bltu", "o o 3 s t 7", lambda i: i.s.lt_u(i.t)),
    _branch("ball", "o o 4 s t 7", lambda i: (~i.s & i.t).eq(0)),
    _branch("bbc", "o o 5 s t 7", lambda i: (i.s >> i.t & 1).eq(0)),
    _branch("bbci", "o o 011b s b 7", lambda i: (i.s & 1 << i.field("b")).eq(0)),
    _branch("bany", "o o 8 s t 7", lambda i: i.s & i.t),
    _branch("bne", "o o 9 s t 7", lambda i: i.s.ne(i.t)),
    _branch("bge", "o o A s t 7", lambda i: i.s.ge_s(i.t)),
    _branch("bgeu", "o o B s t 7", lambda i: i.s.ge_u(i.t)),
    _branch("bnall", "o o C s t 7", lambda i: ~i.s & i.t),
    _branch("bbs", "o o D s t 7", lambda i: i.s >> i.t & 1),
    _branch("bbsi", "o o 111b s b 7", lambda i: i.s & 1 << i.field("b")),
    _loop("loop", "8", None),
    _loop("loopnez", "9", lambda count: count.eq(0)),
    _loop("loopgtz", "A", lambda count: count.lt_s(1)),
]
