"""The instructions that turn the register window. The firmware's own handlers spill and fill its frames."""

from simulator.cpu32.values import Value, select, value, wasm
from simulator.cpu32.xtensa import state
from simulator.cpu32.xtensa.branches import call_target
from simulator.cpu32.xtensa.instruction import JUMP_CYCLES, Instruction, Opcode
from simulator.cpu32.xtensa.state import CALLINC, CALLINC_BIT, EXCM, PS, ROOM, WINDOWBASE, WINDOWSTART, WOE
from simulator.cpu32.xtensa.units import Units

_SIZE_BIT = 30
_IN_REGION = (1 << _SIZE_BIT) - 1


def _is_enabled(ps: Value) -> Value:
    return (ps & (WOE | EXCM)).eq(WOE)


def _wrapped(i: Instruction, base: Value) -> Value:
    return i.cpu.keep(base & i.config.windows - 1)


def _frames_from(i: Instruction, start: Value, base: Value) -> Value:
    """WINDOWSTART, turned so that this window is bit 0."""
    return (start << i.config.windows | start) >> base


def _room(i: Instruction, start: Value, base: Value) -> Value:
    """The registers up to the next frame above, or all 16."""
    return wasm("(i32.ctz {0})", _frames_from(i, start, base) & 0b1110 | 0b10000) << 2


def update_room(i: Instruction) -> None:
    """Follows a change of PS, WINDOWBASE or WINDOWSTART."""
    cpu = i.cpu
    room = _room(i, cpu[WINDOWSTART], cpu[WINDOWBASE])
    cpu[ROOM] = select(_is_enabled(cpu[PS]), room, state.WINDOW_REGISTERS)


def _frames_below(i: Instruction, start: Value, base: Value) -> Value:
    """The bits of WINDOWSTART for the three windows below, with the nearest highest."""
    return _frames_from(i, start, base - 3 & i.config.windows - 1) & 7


def _call(size: int, *, is_indirect: bool) -> Opcode:
    def meaning(i: Instruction) -> None:
        cpu = i.cpu
        i.check_window(value(4 * size))
        target = i.s if is_indirect else call_target(i)
        cpu[i.a[4 * size]] = cpu.next_pc & _IN_REGION | size << _SIZE_BIT
        cpu[PS] = cpu[PS] & ~CALLINC | size << CALLINC_BIT
        cpu.jump(target, cycles=JUMP_CYCLES, link=True)

    if is_indirect:
        return Opcode(f"callx{4 * size}", f"0 0 0 s 11{size:02b} 0", meaning)
    return Opcode(f"call{4 * size}", f"o o o o oo{size:02b} 5", meaning)


def _entry(i: Instruction) -> None:
    cpu, pointer = i.cpu, i.a[i.field("p")]
    ps = cpu[PS]
    size = cpu.keep(ps.bits(CALLINC_BIT, 2))
    i.raise_if(_is_enabled(ps).eq(0), state.ILLEGAL)
    i.check_window(size << 2)
    stack = cpu[pointer] - (i.field("i") << 3)
    base = _wrapped(i, cpu[WINDOWBASE] + size)
    start = cpu.keep(cpu[WINDOWSTART] | 1 << base)
    cpu[WINDOWSTART], cpu[ROOM], cpu[WINDOWBASE] = start, _room(i, start, base), base
    cpu[pointer] = stack


def _retw(i: Instruction) -> None:
    cpu = i.cpu
    address, start, base = cpu[i.a[0]], cpu[WINDOWSTART], cpu[WINDOWBASE]
    size = cpu.keep(address >> _SIZE_BIT)
    has_caller = (_frames_below(i, start, base) >> 3 - size).eq(1)
    with cpu.when((has_caller & _is_enabled(cpu[PS])).eq(0)):
        cpu.trap(Units.underflow, size)
    start, base = cpu.keep(start & ~(1 << base)), _wrapped(i, base - size)
    cpu[WINDOWSTART], cpu[ROOM], cpu[WINDOWBASE] = start, _room(i, start, base), base
    cpu.jump(cpu.pc & ~_IN_REGION | address & _IN_REGION, cycles=JUMP_CYCLES)


def _movsp(i: Instruction) -> None:
    i.raise_if(_frames_below(i, i.cpu[WINDOWSTART], i.cpu[WINDOWBASE]).eq(0), state.ALLOCA)
    i.set("t", i.s)


def _rotw(i: Instruction) -> None:
    i.cpu[WINDOWBASE] = _wrapped(i, i.cpu[WINDOWBASE] + i.field("i", signed=True))
    update_room(i)


def _return_from_window(i: Instruction) -> None:
    cpu = i.cpu
    i.attend()
    ps, base = cpu[PS], cpu[WINDOWBASE]
    cpu[WINDOWSTART] = cpu[WINDOWSTART] & ~(1 << base) | i.field("u") << base
    cpu[PS] = ps & ~EXCM
    cpu[WINDOWBASE] = _wrapped(i, ps >> state.OWB_BIT)
    update_room(i)
    cpu.jump(cpu[state.word_of(state.EPC, 1)], cycles=JUMP_CYCLES)


OPCODES = [
    *(_call(size, is_indirect=each) for size in (1, 2, 3) for each in (False, True)),
    Opcode("entry", "i i i 00pp 3 6", _entry),
    Opcode("retw", "0 0 0 0 9 0", _retw),
    Opcode("retw.n", "F 0 1 D", _retw),
    Opcode("movsp", "0 0 1 s t 0", _movsp),
    Opcode("rotw", "4 0 8 0 i 0", _rotw),
    Opcode("rfwo, rfwu", "0 0 3 010u 0 0", _return_from_window),
]
