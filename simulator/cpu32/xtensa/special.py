"""Special and user registers, and the instructions that read and write them: RSR, WSR, XSR, RUR and WUR."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from simulator.cpu32.isa import RegisterFile, Word
from simulator.cpu32.values import MASK, Value, value
from simulator.cpu32.xtensa import state, units
from simulator.cpu32.xtensa.config import Config
from simulator.cpu32.xtensa.instruction import Instruction, Opcode, gives
from simulator.cpu32.xtensa.state import INTERRUPT, word_of
from simulator.cpu32.xtensa.units import Units
from simulator.cpu32.xtensa.windows import update_room

_Read = Callable[[Instruction], Value]
_Write = Callable[[Instruction, Value], object]
_DBREAKC_BITS = state.WATCH_LOADS | state.WATCH_STORES | state.WATCH_MASK
_VECTOR_STATE_BITS = {1: 0xFF, 13: 0xF, 14: 0xF}
"""ACCX_1, SAR_BYTE and FFT_BIT_WIDTH. The others have 32."""
_GPIO_OUT, _WINDOWBASE, _CONFIGID0, _INTSET = 12, 72, 176, 226


class _Register(NamedTuple):
    read: _Read | None
    write: _Write | None
    coprocessor: int | None = None


def _reader(word: Word) -> _Read:
    return lambda i: i.cpu[word]


def _plain(word: Word, mask: int = MASK, coprocessor: int | None = None) -> _Register:
    return _Register(_reader(word), lambda i, new: i.cpu.__setitem__(word, new & mask), coprocessor)


def _row(first: int, file: RegisterFile, start: int = 0, mask: int = MASK) -> dict[int, _Register]:
    return {first + number: _plain(word_of(file, number), mask) for number in range(start, file.length)}


def _followed(word: Word, mask: int, then: Callable[[Instruction], None]) -> _Register:
    def write(i: Instruction, new: Value) -> None:
        i.cpu[word] = new & mask
        then(i)

    return _Register(_reader(word), write)


def set_ps(i: Instruction, ps: Value) -> None:
    i.attend()
    i.cpu[state.PS] = ps
    update_room(i)


def _change_interrupts(word: Word, change: Callable[[Value, Value], Value]) -> _Write:
    def write(i: Instruction, operand: Value) -> None:
        new = i.cpu.keep(change(i.cpu[word], operand))
        with i.cpu.when(new & i.cpu[state.INTENABLE if word == INTERRUPT else INTERRUPT]):
            i.cpu.attend()
        i.cpu[word] = new

    return write


def _only_zero(i: Instruction, new: Value) -> None:
    i.refuse_if(new, units.DEBUG)


def _ccompare(number: int) -> _Register:
    word = word_of(state.CCOMPARE, number)
    return _Register(_reader(word), lambda i, new: i.cpu.call(Units.set_ccompare, number, new))


def _watchpoint(number: int) -> dict[int, _Register]:
    address, control = _reader(word_of(state.DBREAKA, number)), _reader(word_of(state.DBREAKC, number))

    def write_control(i: Instruction, new: Value) -> None:
        i.refuse_if(new & state.WATCH_LOADS, units.DEBUG)
        i.cpu.call(Units.set_watchpoint, number, address(i), new & _DBREAKC_BITS)

    return {
        144 + number: _Register(
            address, lambda i, new: i.cpu.call(Units.set_watchpoint, number, new, control(i))
        ),
        160 + number: _Register(control, write_control),
    }


def _special_registers(config: Config) -> dict[int, _Register]:
    clearable = config.software | config.edge
    return {
        0: _plain(state.LBEG),
        1: _plain(state.LEND),
        2: _plain(state.LCOUNT),
        3: _plain(state.SAR, 0x3F),
        4: _plain(state.BR, 0xFFFF),
        5: _plain(state.LITBASE, 0),
        12: _plain(state.SCOMPARE1),
        16: _plain(state.ACCLO),
        17: _Register(_reader(state.ACCHI), lambda i, new: i.cpu.__setitem__(state.ACCHI, new.signed(8))),
        **_row(32, state.MR),
        _WINDOWBASE: _followed(state.WINDOWBASE, config.windows - 1, update_room),
        73: _followed(state.WINDOWSTART, (1 << config.windows) - 1, update_room),
        89: _Register(None, lambda i, new: None),  # MMID marks a trace.
        **({95: _plain(state.ERACCESS, 0xFFFF)} if config.has_vectors else {}),
        96: _Register(lambda i: value(0), _only_zero),  # IBREAKENABLE
        97: _plain(state.MEMCTL, 1),
        99: _plain(state.ATOMCTL, 0x3F),
        104: _plain(state.DDR),
        **_row(128, state.IBREAKA),
        **_watchpoint(0),
        **_watchpoint(1),
        _CONFIGID0: _Register(lambda i: value(config.config_ids[0]), lambda i, new: None),
        **_row(176, state.EPC, 1),
        192: _plain(state.DEPC),
        **_row(192, state.EPS, 2, state.PS_BITS),
        208: _Register(lambda i: value(config.config_ids[1]), None),
        **_row(208, state.EXCSAVE, 1),
        224: _plain(state.CPENABLE, 0xFF),
        _INTSET: _Register(
            _reader(INTERRUPT), _change_interrupts(INTERRUPT, lambda old, new: old | new & config.software)
        ),
        227: _Register(None, _change_interrupts(INTERRUPT, lambda old, new: old & ~(new & clearable))),
        228: _Register(_reader(state.INTENABLE), _change_interrupts(state.INTENABLE, lambda old, new: new)),
        230: _Register(_reader(state.PS), lambda i, new: set_ps(i, new & state.PS_BITS)),
        231: _plain(state.VECBASE, ~0x3FF),
        232: _plain(state.EXCCAUSE, 0x3F),
        233: _Register(_reader(state.DEBUGCAUSE), lambda i, new: None),
        234: _Register(
            lambda i: i.cpu.cycle_count() + i.cpu[state.CCOUNT_OFFSET],
            lambda i, new: i.cpu.call(Units.set_ccount, new),
        ),
        235: _Register(_reader(state.PRID), None),
        236: _plain(state.ICOUNT),
        237: _Register(lambda i: value(0), lambda i, new: _only_zero(i, new & 0xF)),  # ICOUNTLEVEL
        238: _plain(state.EXCVADDR),
        **{240 + number: _ccompare(number) for number in range(len(config.timers))},
        **_row(244, state.MISC),
    }


def _user_registers(config: Config) -> dict[int, _Register]:
    found = {
        231: _plain(state.THREADPTR),
        232: _plain(state.FCR, 0x7F, state.FPU),
        233: _plain(state.FSR, 0xF80, state.FPU),
    }
    if config.has_dfp_accelerator:
        found |= {230: _plain(state.EXPSTATE), **_row(234, state.F64)}
    if config.has_vectors:
        for number in range(state.VECTOR_STATE.length):
            mask = _VECTOR_STATE_BITS.get(number, MASK)
            found[number] = _plain(word_of(state.VECTOR_STATE, number), mask, state.VECTOR_UNIT)
        found[_GPIO_OUT] = _Register(
            _reader(state.GPIO_OUT), lambda i, new: i.cpu.call(Units.set_gpio, new & 0xFF)
        )
    return found


def _writes(name: str, pattern: str, write: _Write, coprocessor: int | None = None) -> Opcode:
    return Opcode(name, pattern, lambda i: write(i, i.t), coprocessor=coprocessor)


def _exchange(number: int, read: _Read, write: _Write) -> Opcode:
    def meaning(i: Instruction) -> None:
        old, new = i.cpu.keep(read(i)), i.t
        if number == _WINDOWBASE:  # The register is in the window that is left.
            i.set("t", old)
        write(i, new)
        if number != _WINDOWBASE:
            i.set("t", old)

    return Opcode(f"xsr {number}", f"6 1 {number:08b} t 0", meaning)


def opcodes(config: Config) -> Iterator[Opcode]:
    for number, (read, write, _) in _special_registers(config).items():
        if read:
            yield gives(f"rsr {number}", f"0 3 {number:08b} t 0", read)
        if write:
            yield _writes(f"wsr {number}", f"1 3 {number:08b} t 0", write)
        if read and write and number not in (_CONFIGID0, _INTSET):
            yield _exchange(number, read, write)
    for number, (read, write, coprocessor) in _user_registers(config).items():
        if read:
            yield gives(f"rur {number}", f"E 3 r {number:08b} 0", read, coprocessor)
        if write:
            yield _writes(f"wur {number}", f"F 3 {number:08b} t 0", write, coprocessor)
