"""The instructions for exceptions, interrupt levels, debugging and region protection."""

from simulator.cpu32.emitter import Emitter
from simulator.cpu32.isa import Register, RegisterFile
from simulator.cpu32.values import Value
from simulator.cpu32.xtensa import state, units
from simulator.cpu32.xtensa.config import DEBUG_LEVEL, NMI_LEVEL
from simulator.cpu32.xtensa.instruction import JUMP_CYCLES, Instruction, Opcode, gives
from simulator.cpu32.xtensa.special import set_ps
from simulator.cpu32.xtensa.state import EPC, EPS, EXCM, INTLEVEL, PS, word_of
from simulator.cpu32.xtensa.units import Units

_COUNTERS_ENABLE = 0x10_1000
"""PGM, an external register of the debug module."""
_REGION = 7 << state.REGION_BIT
_WAITS = {
    "isync": "0",
    "rsync": "1",
    "esync": "2",
    "dsync": "3",
    "excw": "8",
    "memw": "C",
    "extw": "D",
    "nop": "F",
}


def illegal(cpu: Emitter) -> None:
    cpu.trap(Units.take_exception, state.ILLEGAL)


def _nothing(i: Instruction) -> None:
    """Each instruction is complete before the next begins."""


def _rfe(i: Instruction) -> None:
    set_ps(i, i.cpu[PS] & ~EXCM)
    i.cpu.jump(i.cpu[word_of(EPC, 1)], cycles=JUMP_CYCLES)


def _rfi(level: int) -> Opcode:
    def meaning(i: Instruction) -> None:
        set_ps(i, i.cpu[word_of(EPS, level)])
        i.cpu.jump(i.cpu[word_of(EPC, level)], cycles=JUMP_CYCLES)

    return Opcode(f"rfi {level}", f"0 0 3 {level} 1 0", meaning)


def _rsil(i: Instruction) -> Value:
    ps, level = i.cpu[PS], i.field("i")
    with i.cpu.when(level.lt_u(ps & INTLEVEL)):
        i.attend()
    i.cpu[PS] = ps & ~INTLEVEL | level
    return ps


def _break(name: str, pattern: str, cause: int) -> Opcode:
    def meaning(i: Instruction) -> None:
        with i.cpu.when((i.cpu[PS] & INTLEVEL).lt_u(DEBUG_LEVEL)):
            i.cpu.trap(Units.debug_exception, cause)

    return Opcode(name, pattern, meaning)


def _region_opcodes(kind: str, top_bit: int, attributes: RegisterFile) -> list[Opcode]:
    def attribute(i: Instruction) -> Register:
        return attributes[i.s >> state.REGION_BIT]

    return [
        gives(f"r{kind}tlb0", f"5 0 {top_bit}011 s t 0", lambda i: i.s & _REGION),
        Opcode(f"i{kind}tlb", f"5 0 {top_bit}100 s 0 0", _nothing),
        gives(f"p{kind}tlb", f"5 0 {top_bit}101 s t 0", lambda i: i.s & _REGION | 1),
        Opcode(
            f"w{kind}tlb", f"5 0 {top_bit}110 s t 0", lambda i: i.cpu.__setitem__(attribute(i), i.t & 0xF)
        ),
        gives(f"r{kind}tlb1", f"5 0 {top_bit}111 s t 0", lambda i: i.s & _REGION | i.cpu[attribute(i)]),
    ]


OPCODES = [
    *(Opcode(name, f"0 0 2 0 {t} 0", _nothing) for name, t in _WAITS.items()),
    Opcode("nop.n", "F 0 3 D", _nothing),
    Opcode("ill", "0 0 0 0 0 0", lambda i: illegal(i.cpu)),
    Opcode("ill.n", "F 0 6 D", lambda i: illegal(i.cpu)),
    Opcode("syscall", "0 0 5 0 0 0", lambda i: i.cpu.trap(Units.take_exception, state.SYSCALL)),
    Opcode("rfe", "0 0 3 0 0 0", _rfe),
    Opcode("rfde", "0 0 3 2 0 0", lambda i: i.cpu.jump(i.cpu[state.DEPC], cycles=JUMP_CYCLES)),
    *(_rfi(level) for level in range(2, NMI_LEVEL + 1)),
    gives("rsil", "0 0 6 i t 0", _rsil),
    Opcode("waiti", "0 0 7 i 0 0", lambda i: i.cpu.call(Units.waiti, i.field("i"))),
    _break("break", "0 0 4 i i 0", state.BREAK),
    _break("break.n", "F i 2 D", state.BREAK_N),
    # The debug module's registers read 0, as with no debugger attached.
    gives("rer", "4 0 6 s t 0", lambda i: 0),
    Opcode("wer", "4 0 7 s t 0", lambda i: i.refuse_if(i.s.eq(_COUNTERS_ENABLE) & i.t, units.COUNTERS)),
    *_region_opcodes("i", 0, state.ITLB),
    *_region_opcodes("d", 1, state.DTLB),
]
