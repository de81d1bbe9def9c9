"""The 16-bit instructions of the C extension. In the patterns, a capital letter names one of x8 to x15."""

from functools import partial

from simulator.cpu32.emitter import Emitter
from simulator.cpu32.isa import Form, Register
from simulator.cpu32.riscv.base import JUMP_CYCLES, OPERATIONS, Operation, jump_and_link, scattered
from simulator.cpu32.riscv.state import X
from simulator.cpu32.riscv.system import breakpoint_, illegal
from simulator.cpu32.values import Value, value

_SP = X[2]
_RA = 1


def _register(cpu: Emitter, letter: str) -> Register:
    return X[cpu.field(letter) + 8 * letter.isupper()]


def _with_immediate(name: str, letter: str, cpu: Emitter) -> None:
    register = _register(cpu, letter)
    cpu[register] = OPERATIONS[name][2](cpu[register], cpu.field("i", signed=True))


def _with_register(name: str, letters: str, cpu: Emitter) -> None:
    register, other = (_register(cpu, letter) for letter in letters)
    cpu[register] = OPERATIONS[name][2](cpu[register], cpu[other])


def _addi4spn(cpu: Emitter) -> None:
    cpu[_register(cpu, "D")] = cpu[_SP] + scattered(cpu, "i", "5:4|9:6|2|3")


def _addi16sp(cpu: Emitter) -> None:
    cpu[_SP] = cpu[_SP] + scattered(cpu, "i", "9|4|6|8:7|5", signed=True)


def _li(shift: int, cpu: Emitter) -> None:
    cpu[_register(cpu, "d")] = cpu.field("i", signed=True) << shift


def _mv(cpu: Emitter) -> None:
    cpu[_register(cpu, "d")] = cpu[_register(cpu, "t")]


def _word_address(cpu: Emitter) -> Value:
    return cpu[_register(cpu, "S")] + scattered(cpu, "i", "5:3|2|6")


def _lw(cpu: Emitter) -> None:
    cpu[_register(cpu, "D")] = cpu.load(_word_address(cpu))


def _sw(cpu: Emitter) -> None:
    cpu.store(_word_address(cpu), cpu[_register(cpu, "T")])


def _lwsp(cpu: Emitter) -> None:
    cpu[_register(cpu, "d")] = cpu.load(cpu[_SP] + scattered(cpu, "i", "5|4:2|7:6"))


def _swsp(cpu: Emitter) -> None:
    cpu.store(cpu[_SP] + scattered(cpu, "i", "5:2|7:6"), cpu[_register(cpu, "t")])


def _j(link: int, cpu: Emitter) -> None:
    jump_and_link(cpu, cpu.pc + scattered(cpu, "i", "11|4|9:8|10|6|7|3:1|5", signed=True), value(link))


def _jr(link: int, cpu: Emitter) -> None:
    jump_and_link(cpu, cpu[_register(cpu, "s")] & ~1, value(link))


def _branch(test: Operation, cpu: Emitter) -> None:
    target = cpu.pc + scattered(cpu, "i", "8|4:3|7:6|2:1|5", signed=True)
    cpu.branch(test(cpu[_register(cpu, "S")], value(0)), target, cycles=JUMP_CYCLES)


_RESERVED = (
    "000 00000000 --- 00",
    "011 0 ----- 00000 01",
    "011 0 00010 00000 01",
    "010 - 00000 ----- 10",
    "100 0 00000 00000 10",
)
FORMS = [
    Form("c.addi4spn", "000 iiiiiiii DDD 00", _addi4spn),
    Form("c.lw", "010 iii SSS ii DDD 00", _lw),
    Form("c.sw", "110 iii SSS ii TTT 00", _sw),
    Form("c.addi", "000 i ddddd iiiii 01", partial(_with_immediate, "add", "d")),
    Form("c.jal", "001 iiiiiiiiiii 01", partial(_j, _RA)),
    Form("c.li", "010 i ddddd iiiii 01", partial(_li, 0)),
    Form("c.addi16sp", "011 i 00010 iiiii 01", _addi16sp),
    Form("c.lui", "011 i ddddd iiiii 01", partial(_li, 12)),
    Form("c.srli", "100 0 00 DDD iiiii 01", partial(_with_immediate, "srl", "D")),
    Form("c.srai", "100 0 01 DDD iiiii 01", partial(_with_immediate, "sra", "D")),
    Form("c.andi", "100 i 10 DDD iiiii 01", partial(_with_immediate, "and", "D")),
    *(
        Form(f"c.{name}", f"100 0 11 DDD {code:02b} TTT 01", partial(_with_register, name, "DT"))
        for code, name in enumerate(("sub", "xor", "or", "and"))
    ),
    Form("c.j", "101 iiiiiiiiiii 01", partial(_j, 0)),
    Form("c.beqz", "110 iii SSS iiiii 01", partial(_branch, Value.eq)),
    Form("c.bnez", "111 iii SSS iiiii 01", partial(_branch, Value.ne)),
    Form("c.slli", "000 0 ddddd iiiii 10", partial(_with_immediate, "sll", "d")),
    Form("c.lwsp", "010 i ddddd iiiii 10", _lwsp),
    Form("c.jr", "100 0 sssss 00000 10", partial(_jr, 0)),
    Form("c.mv", "100 0 ddddd ttttt 10", _mv),
    Form("c.ebreak", "100 1 00000 00000 10", breakpoint_),
    Form("c.jalr", "100 1 sssss 00000 10", partial(_jr, _RA)),
    Form("c.add", "100 1 ddddd ttttt 10", partial(_with_register, "add", "dt")),
    Form("c.swsp", "110 iiiiii ttttt 10", _swsp),
    *(Form("reserved", pattern, illegal) for pattern in _RESERVED),
]
