"""The instructions of RV32I and of the M extension.

In the patterns, d is rd, s is rs1, t is rs2 and i is an immediate. Cycles are those of a short in-order
pipeline: one each, but for a division, and one more for a jump that is taken.
"""

import operator
from collections.abc import Callable
from functools import partial

from simulator.cpu32.emitter import Emitter
from simulator.cpu32.isa import Form
from simulator.cpu32.riscv.state import X
from simulator.cpu32.values import MASK, Value, high_product, quotient, remainder, select, value

Operation = Callable[[Value, Value], Value]
JUMP_CYCLES = 1
_DIVISION_CYCLES = 16


def scattered(cpu: Emitter, letter: str, positions: str, *, signed: bool = False) -> Value:
    """An immediate whose bits go to these positions, which are written as in the specification: `12|10:5`."""
    runs = [[int(each) for each in run.split(":")] for run in positions.split("|")]
    bits, result, used = cpu.keep(cpu.field(letter)), value(0), 0
    for run in reversed(runs):
        width = run[0] - run[-1] + 1
        result, used = result | bits.bits(used, width) << run[-1], used + width
    return result.signed(runs[0][0] + 1) if signed else result


def _source(cpu: Emitter, letter: str) -> Value:
    return cpu[X[cpu.field(letter)]]


def _set(cpu: Emitter, result: Value) -> None:
    cpu[X[cpu.field("d")]] = result


def _with_register(operation: Operation, cpu: Emitter) -> None:
    _set(cpu, operation(_source(cpu, "s"), _source(cpu, "t")))


def _with_immediate(operation: Operation, cpu: Emitter) -> None:
    _set(cpu, operation(_source(cpu, "s"), cpu.field("i", signed=True)))


def _load(size: int, signed: bool, cpu: Emitter) -> None:
    _set(cpu, cpu.load(_source(cpu, "s") + cpu.field("i", signed=True), size, signed=signed))


def _store(size: int, cpu: Emitter) -> None:
    cpu.store(_source(cpu, "s") + cpu.field("i", signed=True), _source(cpu, "t"), size)


def _branch(test: Operation, cpu: Emitter) -> None:
    target = cpu.pc + scattered(cpu, "i", "12|10:5|4:1|11", signed=True)
    cpu.branch(test(_source(cpu, "s"), _source(cpu, "t")), target, cycles=JUMP_CYCLES)


def jump_and_link(cpu: Emitter, target: Value, link: Value) -> None:
    cpu[X[link]] = cpu.next_pc
    cpu.jump(target, cycles=JUMP_CYCLES, link=bool(link.constant))


def _jal(cpu: Emitter) -> None:
    jump_and_link(cpu, cpu.pc + scattered(cpu, "i", "20|10:1|11|19:12", signed=True), cpu.field("d"))


def _jalr(cpu: Emitter) -> None:
    jump_and_link(cpu, _source(cpu, "s") + cpu.field("i", signed=True) & ~1, cpu.field("d"))


def _divide(signed: bool, a: Value, b: Value) -> Value:
    return select(b, quotient(a, b, signed=signed), MASK)


def _remainder(signed: bool, a: Value, b: Value) -> Value:
    return select(b, remainder(a, b, signed=signed), a)


# By name: funct7, funct3 and the operation.
OPERATIONS: dict[str, tuple[int, int, Operation]] = {
    "add": (0, 0, operator.add),
    "sub": (32, 0, operator.sub),
    "sll": (0, 1, operator.lshift),
    "slt": (0, 2, Value.lt_s),
    "sltu": (0, 3, Value.lt_u),
    "xor": (0, 4, operator.xor),
    "srl": (0, 5, operator.rshift),
    "sra": (32, 5, Value.shr_s),
    "or": (0, 6, operator.or_),
    "and": (0, 7, operator.and_),
    "mul": (1, 0, operator.mul),
    "mulh": (1, 1, partial(high_product, a_signed=True, b_signed=True)),
    "mulhsu": (1, 2, partial(high_product, a_signed=True, b_signed=False)),
    "mulhu": (1, 3, partial(high_product, a_signed=False, b_signed=False)),
    "div": (1, 4, partial(_divide, True)),
    "divu": (1, 5, partial(_divide, False)),
    "rem": (1, 6, partial(_remainder, True)),
    "remu": (1, 7, partial(_remainder, False)),
}
_TESTS: dict[str, tuple[int, Operation]] = {
    "beq": (0, Value.eq),
    "bne": (1, Value.ne),
    "blt": (4, Value.lt_s),
    "bge": (5, Value.ge_s),
    "bltu": (6, Value.lt_u),
    "bgeu": (7, Value.ge_u),
}


def _arithmetic() -> list[Form]:
    forms = []
    for name, (funct7, funct3, operation) in OPERATIONS.items():
        rest = f"sssss {funct3:03b} ddddd"
        cycles = _DIVISION_CYCLES if name[:3] in ("div", "rem") else 1
        forms.append(
            Form(name, f"{funct7:07b} ttttt {rest} 0110011", partial(_with_register, operation), cycles)
        )
        if funct7 != 1 and name != "sub":
            immediate = f"{funct7:07b} iiiii" if name in ("sll", "srl", "sra") else "i" * 12
            forms.append(Form(f"{name}i", f"{immediate} {rest} 0010011", partial(_with_immediate, operation)))
    return forms


FORMS = [
    *_arithmetic(),
    *(
        Form(name, f"iiiiiiiiiiii sssss {code:03b} ddddd 0000011", partial(_load, 1 << code % 4, code < 4))
        for name, code in {"lb": 0, "lh": 1, "lw": 2, "lbu": 4, "lhu": 5}.items()
    ),
    *(
        Form(name, f"iiiiiii ttttt sssss {code:03b} iiiii 0100011", partial(_store, 1 << code))
        for code, name in enumerate(("sb", "sh", "sw"))
    ),
    *(
        Form(name, f"iiiiiii ttttt sssss {code:03b} iiiii 1100011", partial(_branch, test))
        for name, (code, test) in _TESTS.items()
    ),
    Form("lui", "i" * 20 + "ddddd 0110111", lambda cpu: _set(cpu, cpu.field("i") << 12)),
    Form("auipc", "i" * 20 + "ddddd 0010111", lambda cpu: _set(cpu, cpu.pc + (cpu.field("i") << 12))),
    Form("jal", "i" * 20 + "ddddd 1101111", _jal),
    Form("jalr", "iiiiiiiiiiii sssss 000 ddddd 1100111", _jalr),
    Form("fence", "------------ ----- 00- ----- 0001111", lambda cpu: None),
]
