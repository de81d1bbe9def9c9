"""Seeded RV32IMC programs. Each runs a random body several times, and prints its registers and memory."""

import random

from tests.oracles.qemu import FINISHER, PASSED, RAM, UART
from tests.simulator.cpu32 import rv32
from tests.simulator.cpu32.rv32 import A0, A1, ADD, NE, RA, SP, T0, ZERO, Assembler

_SUM = 31
"""The register that every result is mixed into."""
_DATA, _DATA_BYTES = RAM + 0x40E00, 0x400
"""It lies across two pages."""
_PASSES_LEFT, _REGISTERS = _DATA - 4, _DATA + _DATA_BYTES
_EDGES = (0, 1, 2, 31, 32, -1, -2, 0x7F, 0x80, 0x7FFF, 0x8000, 0x7FFFFFFF, 0x80000000)
_FUNCTIONS = 4


class _Program:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.code = Assembler(RAM)

    def register(self):
        return self.random.randrange(_SUM)

    def short_register(self):
        return self.random.randrange(8, 16)

    def number(self):
        return self.random.choice(_EDGES) if self.random.random() < 0.6 else self.random.getrandbits(32)

    def mix(self, register):
        self.code.op(ADD, _SUM, _SUM, register)
        if self.random.random() < 0.3:
            self.code.op(rv32.XOR, _SUM, _SUM, self.register())

    def arithmetic(self):
        """Mostly valid, and sometimes with a funct7 that no instruction has."""
        choose, rd, sources = self.random.choice, self.register(), (self.register(), self.register())
        for each in sources * (self.random.random() < 0.4):
            self.code.li(each, self.number())
        self.code.op(self.random.randrange(8), rd, *sources, choose((0, 0, 0, 1, 1, 1, 1, 32, 2)))
        self.mix(rd)

    def immediate(self):
        rd, funct3, immediate = self.register(), self.random.randrange(8), self.number()
        if funct3 in (rv32.SLL, rv32.SRL) and self.random.random() < 0.9:
            immediate &= 0x41F
        self.code.op_imm(funct3, rd, self.register(), immediate)
        self.mix(rd)

    def upper(self):
        rd = self.register()
        self.code.word(self.random.getrandbits(20) << 12 | rd << 7 | self.random.choice((0x37, 0x17)))
        self.mix(rd)

    def memory(self):
        base, other = self.random.randrange(1, _SUM), self.register()
        offset, at = self.random.randrange(-2048, 2048), self.random.randrange(_DATA_BYTES - 3)
        self.code.li(base, _DATA + self.random.choice((at, at & ~3, 0x1FD + at % 3)) - offset)
        if self.random.random() < 0.5:
            self.code.store(other, base, offset, self.random.randrange(4))
        else:
            self.code.load(other, base, offset, self.random.randrange(8))
            self.mix(other)

    def compressed(self):
        """Any halfword that is no jump, reserved ones too."""
        word = self.random.getrandbits(14) << 2 | self.random.randrange(3)
        kind, rd = (word & 3, word >> 13), word >> 7 & 31
        is_jump = kind in ((1, 1), (1, 5), (1, 6), (1, 7)) or (kind == (2, 4) and not word >> 2 & 31 and rd)
        if is_jump or rd == _SUM:
            return
        if kind in ((0, 2), (0, 6), (2, 2), (2, 6)):
            self.code.li(
                SP if word & 3 else 8 + rd % 8, _DATA + self.random.randrange(0, _DATA_BYTES - 256, 4)
            )
        self.code.word(word, 2)
        for each in (rd, 8 + rd % 8, 8 + (word >> 2) % 8):
            self.mix(each)

    def system(self):
        rd = self.register()
        if self.random.random() < 0.3:
            self.code.word(self.random.choice((rv32.ECALL, rv32.EBREAK, 0x0FF0000F, 0x100F, 0xFFFFFFFF)))
        else:
            number = self.random.choice((rv32.MTVAL, rv32.MTVAL, 0x7FF))
            self.code.csr(rv32.CSR_WRITE, ZERO, rv32.MTVAL, self.register())
            self.code.csr(self.random.choice((1, 2, 3, 5, 6, 7)), rd, number, self.register())
            self.code.csr(rv32.CSR_SET, self.register() if number == rv32.MTVAL else ZERO, rv32.MTVAL, ZERO)
            self.mix(rd)

    def plain(self):
        kinds = (self.arithmetic, self.immediate, self.upper, self.memory, self.compressed, self.system)
        self.random.choices(kinds, (6, 4, 1, 5, 8, 0.5))[0]()

    def skip(self):
        label, kind = object(), self.random.randrange(6)
        if kind == 0:
            self.code.c_branch(self.random.getrandbits(1), self.short_register(), label)
        elif kind == 1:
            self.code.c_jump(self.random.getrandbits(1), label)
        else:
            test = self.random.choice((rv32.EQ, NE, rv32.LT, rv32.GE, rv32.LTU, rv32.GEU))
            self.code.branch(test, self.register(), self.random.choice((_SUM, self.register())), label)
        for _ in range(self.random.randrange(7)):
            self.plain()
        self.code.label(label)

    def call(self):
        function, kind = f"function {self.random.randrange(_FUNCTIONS)}", self.random.randrange(3)
        base = self.random.randrange(1, _SUM)
        if kind == 0:
            self.code.jal(RA, function)
            return
        self.code.li(base, function)
        if kind == 1:
            self.code.jalr(RA, base, self.random.getrandbits(1))
        else:
            self.code.word(0x9002 | base << 7, 2)

    def inner_loop(self):
        label, counter = object(), self.random.randrange(1, _SUM)
        self.code.li(counter, self.random.randrange(1, 6))
        self.code.label(label)
        self.mix(counter)
        self.code.count_down(counter, label)

    def subroutines(self):
        code = self.code
        for number in range(_FUNCTIONS):
            code.label(f"function {number}")
            code.op_imm(rv32.SRL, A0, _SUM, number + 3)
            code.op(rv32.XOR, _SUM, _SUM, A0)
            code.word(0x8082, 2) if number % 2 else code.jalr(ZERO, RA)
        # Notes the cause, and goes on after the instruction.
        code.align(4)
        code.label("trap")
        code.csr(rv32.CSR_WRITE, ZERO, rv32.MSCRATCH, T0)
        for number in (rv32.MCAUSE, rv32.MEPC):
            code.csr(rv32.CSR_SET, T0, number, ZERO)
            code.op(ADD, _SUM, _SUM, T0)
        code.load(T0, T0, 0, 4)
        code.op_imm(rv32.AND, T0, T0, 3)
        code.addi(T0, T0, -3)
        code.branch(NE, T0, ZERO, "short")
        for label in ("long", "short"):
            code.label(label)
            code.csr(rv32.CSR_SET, T0, rv32.MEPC, ZERO)
            code.addi(T0, T0, 2)
            code.csr(rv32.CSR_WRITE, ZERO, rv32.MEPC, T0)
        code.csr(rv32.CSR_SET, T0, rv32.MSCRATCH, ZERO)
        code.word(rv32.MRET)

    def report(self):
        code = self.code
        code.li(T0, _REGISTERS)
        for register in range(32):
            code.store(register, T0, 4 * register)
        code.li(A0, _DATA)
        code.li(A1, _DATA_BYTES + 128)
        code.li(SP, UART)
        code.label("send")
        code.load(T0, A0, 0, 4)
        code.store(T0, SP, 0, 0)
        code.addi(A0, A0, 1)
        code.count_down(A1, "send")
        code.li(T0, PASSED)
        code.write_to(FINISHER, T0)
        code.label("end")
        code.jal(ZERO, "end")


def seeded_program(seed: int, steps: int, passes: int) -> bytes:
    program = _Program(seed)
    code = program.code
    code.li(T0, "trap")
    code.csr(rv32.CSR_WRITE, ZERO, rv32.MTVEC, T0)
    code.li(T0, passes)
    code.write_to(_PASSES_LEFT, T0)
    for register in range(1, 32):
        code.li(register, program.number())
    code.label("pass")
    kinds = (program.plain, program.skip, program.call, program.inner_loop)
    for each in program.random.choices(kinds, (30, 4, 2, 1), k=steps):
        each()
    code.li(A0, _PASSES_LEFT)
    code.load(A1, A0)
    code.addi(A1, A1, -1)
    code.store(A1, A0)
    code.branch(rv32.EQ, A1, ZERO, "report")
    code.jal(ZERO, "pass")
    code.label("report")
    program.report()
    program.subroutines()
    return bytes(code)
