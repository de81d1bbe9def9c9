"""A small RV32 assembler, written apart from the simulator's own patterns."""

ZERO, RA, SP, T0, T1, T2, S0, S1, A0, A1, A2, A3 = 0, 1, 2, 5, 6, 7, 8, 9, 10, 11, 12, 13
MSTATUS, MTVEC, MSCRATCH, MEPC, MCAUSE, MTVAL, MCYCLE = 0x300, 0x305, 0x340, 0x341, 0x342, 0x343, 0xB00
ECALL, EBREAK, MRET, WFI = 0x73, 0x100073, 0x30200073, 0x10500073
EQ, NE, LT, GE, LTU, GEU = 0, 1, 4, 5, 6, 7
ADD, SLL, XOR, SRL, OR, AND = 0, 1, 4, 5, 6, 7
CSR_WRITE, CSR_SET, CSR_CLEAR, CSR_IMMEDIATE = 1, 2, 3, 4


def _bits(number, highest, lowest):
    return number >> lowest & (1 << highest - lowest + 1) - 1


class Assembler:
    """A target is a label's name. Labels may be placed after their use."""

    def __init__(self, origin):
        self.origin = self.here = origin
        self.labels = {}
        self._parts = []

    def label(self, name):
        self.labels[name] = self.here

    def word(self, word, size=4):
        """`word` may be a function of the instruction's address, called once all labels are placed."""
        self._parts.append((self.here, word, size))
        self.here += size

    def align(self, size):
        while self.here % size:
            self.word(1, 2)

    def __bytes__(self):
        return b"".join(
            (word(pc) if callable(word) else word).to_bytes(size, "little") for pc, word, size in self._parts
        )

    def op(self, funct3, rd, rs1, rs2, funct7=0):
        self.word(funct7 << 25 | rs2 << 20 | rs1 << 15 | funct3 << 12 | rd << 7 | 0x33)

    def op_imm(self, funct3, rd, rs1, immediate, opcode=0x13):
        self.word((immediate & 0xFFF) << 20 | rs1 << 15 | funct3 << 12 | rd << 7 | opcode)

    def addi(self, rd, rs1, immediate):
        self.op_imm(ADD, rd, rs1, immediate)

    def li(self, rd, number):
        """Of a number or a label's address."""

        def wanted():
            return self.labels.get(number, number)

        self.word(lambda _: wanted() + 0x800 & 0xFFFFF000 | rd << 7 | 0x37)
        self.word(lambda _: (wanted() & 0xFFF) << 20 | rd << 15 | rd << 7 | 0x13)

    def load(self, rd, base, offset=0, funct3=2):
        self.op_imm(funct3, rd, base, offset, 0x03)

    def store(self, rs2, base, offset=0, funct3=2):
        self.word(
            _bits(offset, 11, 5) << 25 | rs2 << 20 | base << 15 | funct3 << 12 | (offset & 31) << 7 | 0x23
        )

    def csr(self, funct3, rd, number, source):
        self.op_imm(funct3, rd, source, number, 0x73)

    def jalr(self, rd, rs1, offset=0):
        self.op_imm(0, rd, rs1, offset, 0x67)

    def _relative(self, target, fixed, places, size):
        """`places` has the highest and lowest bit of each run of the distance, and where its lowest goes."""
        self.word(
            lambda pc: (
                fixed | sum(_bits(self.labels[target] - pc, high, low) << at for high, low, at in places)
            ),
            size,
        )

    def branch(self, funct3, rs1, rs2, target):
        places = ((12, 12, 31), (10, 5, 25), (4, 1, 8), (11, 11, 7))
        self._relative(target, rs2 << 20 | rs1 << 15 | funct3 << 12 | 0x63, places, 4)

    def jal(self, rd, target):
        self._relative(target, rd << 7 | 0x6F, ((20, 20, 31), (10, 1, 21), (11, 11, 20), (19, 12, 12)), 4)

    def c_branch(self, if_zero, rs1, target):
        places = ((8, 8, 12), (4, 3, 10), (7, 6, 5), (2, 1, 3), (5, 5, 2))
        self._relative(target, (0xC001 if if_zero else 0xE001) | rs1 - 8 << 7, places, 2)

    def c_jump(self, links, target):
        places = (
            (11, 11, 12),
            (4, 4, 11),
            (9, 8, 9),
            (10, 10, 8),
            (6, 6, 7),
            (7, 7, 6),
            (3, 1, 3),
            (5, 5, 2),
        )
        self._relative(target, 0x2001 if links else 0xA001, places, 2)

    def write_to(self, address, rs2):
        """Uses t2."""
        self.li(T2, address)
        self.store(rs2, T2)

    def count_down(self, register, target):
        self.addi(register, register, -1)
        self.branch(NE, register, ZERO, target)
