"""The MAC16 option: products of 16-bit halves, summed in an accumulator of 40 bits."""

from simulator.cpu32.values import Value
from simulator.cpu32.xtensa.instruction import Instruction, Opcode
from simulator.cpu32.xtensa.state import ACCHI, ACCLO, MR

_UMUL, _MUL, _MULA, _MULS = range(4)


def _accumulate(i: Instruction, operation: int) -> None:
    """The factors are address registers, or m0 or m1 (`x`) and m2 or m3 (`y`). `h` chooses their halves."""
    cpu, fields, halves = i.cpu, i.cpu.form.fields, i.field("h")
    first = (cpu[MR[i.field("x")]] if "x" in fields else i.s) >> ((halves & 1) << 4)
    second = (cpu[MR[i.field("y") + 2]] if "y" in fields else i.t) >> ((halves & 2) << 3)
    if operation == _UMUL:
        cpu[ACCLO], cpu[ACCHI] = (first & 0xFFFF) * (second & 0xFFFF), 0
        return
    product: Value = first.signed(16) * second.signed(16)
    product = cpu.keep(-product if operation == _MULS else product)
    if operation == _MUL:
        cpu[ACCLO], cpu[ACCHI] = product, product.shr_s(31)
        return
    low = cpu.keep(cpu[ACCLO] + product)
    cpu[ACCLO], cpu[ACCHI] = low, (cpu[ACCHI] + product.shr_s(31) + low.lt_u(product)).signed(8)


def _multiply(name: str, op2: int, operation: int, operands: str) -> Opcode:
    return Opcode(name, f"{op2} {operation:02b}hh {operands} 4", lambda i: _accumulate(i, operation))


def _load(name: str, pattern: str) -> Opcode:
    """Steps a pointer up, or down if `d` is set, and loads m`w` after any product."""

    def meaning(i: Instruction) -> None:
        address = i.cpu.keep(i.s + 4 - (i.field("d") << 3))
        loaded = i.cpu.load(address)
        if "h" in pattern:
            _accumulate(i, _MULA)
        i.cpu[MR[i.field("w")]] = loaded
        i.set("s", address)

    return Opcode(name, pattern, meaning)


_SOURCES = {"aa": (7, "0 s t"), "ad": (3, "0 s 0y00"), "da": (6, "0x00 0 t"), "dd": (2, "0x00 0 0y00")}
OPCODES = [
    _multiply("umul.aa", 7, _UMUL, "0 s t"),
    *(
        _multiply(f"{name}.{kind}", op2, operation, operands)
        for name, operation in (("mul", _MUL), ("mula", _MULA), ("muls", _MULS))
        for kind, (op2, operands) in _SOURCES.items()
    ),
    _load("mula.dd.ldinc, mula.dd.lddec", "000d 10hh 0xww s 0y00 4"),
    _load("mula.da.ldinc, mula.da.lddec", "010d 10hh 0xww s t 4"),
    _load("ldinc, lddec", "100d 0 00ww s 0 4"),
]
