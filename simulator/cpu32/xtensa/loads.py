"""Loads and stores of address registers. Both chips allow any alignment, except in atomic accesses."""

from collections.abc import Callable

from simulator.cpu32.values import Value
from simulator.cpu32.xtensa import state
from simulator.cpu32.xtensa.instruction import Instruction, Opcode, gives
from simulator.cpu32.xtensa.units import Units

_Address = Callable[[Instruction, int], Value]


def _scaled(i: Instruction, size: int) -> Value:
    return i.s + (i.field("i") << size.bit_length() - 1)


def _below(i: Instruction, size: int) -> Value:
    """In the 64 bytes below a stack pointer, where windows are spilled."""
    return i.s + ((i.field("i") << 2) - 64)


def _aligned(i: Instruction, size: int) -> Value:
    address = i.cpu.keep(_scaled(i, size))
    with i.cpu.when(address & size - 1):
        i.cpu.trap(Units.address_exception, state.UNALIGNED, address)
    return address


def _load(
    name: str, pattern: str, size: int = 4, address: _Address = _scaled, *, signed: bool = False
) -> Opcode:
    return gives(name, pattern, lambda i: i.cpu.load(address(i, size), size, signed=signed))


def _store(name: str, pattern: str, size: int = 4, address: _Address = _scaled) -> Opcode:
    return Opcode(name, pattern, lambda i: i.store(address(i, size), i.t, size))


def _l32r(i: Instruction) -> Value:
    return i.cpu.load((i.cpu.pc + 3 & ~3) + (i.field("i") << 2 | -1 << 18))


def _s32c1i(i: Instruction) -> Value:
    address = _aligned(i, 4)
    before = i.cpu.load(address)
    with i.cpu.when(before.eq(i.cpu[state.SCOMPARE1])):
        i.store(address, i.t)
    return before


OPCODES = [
    _load("l8ui", "i i 0 s t 2", 1),
    _load("l16ui", "i i 1 s t 2", 2),
    _load("l16si", "i i 9 s t 2", 2, signed=True),
    _load("l32i", "i i 2 s t 2"),
    _load("l32i.n", "i s t 8"),
    _load("l32ai", "i i B s t 2", 4, _aligned),
    _load("l32e", "0 9 i s t 0", 4, _below),
    gives("l32r", "i i i i t 1", _l32r),
    _store("s8i", "i i 4 s t 2", 1),
    _store("s16i", "i i 5 s t 2", 2),
    _store("s32i", "i i 6 s t 2"),
    _store("s32i.n", "i s t 9"),
    _store("s32nb", "5 9 i s t 0"),
    _store("s32ri", "i i F s t 2", 4, _aligned),
    _store("s32e", "4 9 i s t 0", 4, _below),
    gives("s32c1i", "i i E s t 2", _s32c1i),
]
