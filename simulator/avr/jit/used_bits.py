"""Finds which bits of a loaded byte the program goes on to use, by following its code without running it.

A PINx register holds eight pins, of which a program usually wants one. Where the code does not tell, the
answer is all the bits.
"""

from collections.abc import Callable
from functools import reduce
from operator import or_
from typing import NamedTuple

from simulator.avr.chips import REGISTERS
from simulator.avr.isa import instructions as isa
from simulator.avr.isa.decoder import Flow, Instruction
from simulator.avr.jit.locals import load_text
from simulator.wasm.value import Operand, Value, wat

ALL_BITS = 0xFF
MOST_FOLLOWED_INSTRUCTIONS = 200
# By avr-gcc's calling convention.
_RESULTS, _ARGUMENTS = range(22, 26), range(8, 26)
_UNSEEN_BY_CALLEES = {*range(2, 8), 28, 29}
_RAM = REGISTERS
"""Stands for all of it among the registers that were written."""

_Bits = tuple[int, ...]
"""For each bit of a register, the lowest first, the bit of the loaded byte that it holds, as a mask."""
_AS_LOADED: _Bits = tuple(1 << bit for bit in range(8))
_SHIFTS: dict[object, Callable[[_Bits], _Bits]] = {
    isa.lsr: lambda bits: (*bits[1:], 0),
    isa.asr: lambda bits: (*bits[1:], bits[7]),
    isa.swap: lambda bits: (*bits[4:], *bits[:4]),
    isa.com: lambda bits: bits,
}
_READING_CARRY = (isa.adc, isa.sbc, isa.sbci, isa.cpc, isa.ror)
_ONLY_READING = (isa.cp, isa.cpc, isa.cpi, isa.cpse)
_FLASH_READS = (isa.lpm, isa.lpm_and_increment, isa.elpm, isa.elpm_and_increment)
_ONLY_WRITING = (isa.ldi, isa.in_or_lds, isa.pop, *_FLASH_READS)
_ON_PAIRS = (isa.movw, isa.adiw, isa.sbiw)
_PRODUCTS = (isa.mul, isa.muls, isa.mulsu, isa.fmul, isa.fmuls, isa.fmulsu)


class _Path(NamedTuple):
    pc: int
    returns: tuple[int, ...]
    copies: dict[int, _Bits]
    """The registers that hold bits of the loaded byte."""
    values: dict[int, Operand | None]
    """The registers that were written since the load. None is unknown."""


def used_bits(load: Instruction, decode: Callable[[int], Instruction]) -> Operand:
    """A mask, or the code that works it out from the registers and the RAM just before the load."""
    if load.form.flow is Flow.SKIP:
        return 1 << load.operands["b"]
    if "d" not in load.operands:
        return ALL_BITS
    return _Search(decode).run(load)


class _Search:
    def __init__(self, decode: Callable[[int], Instruction]) -> None:
        self._decode = decode
        self._fixed = 0
        self._variable: dict[str, Value] = {}

    def run(self, load: Instruction) -> Operand:
        d = load.operands["d"]
        waiting, seen = [_Path(load.next, (), {d: _AS_LOADED}, {d: None})], set[object]()
        while waiting and self._fixed != ALL_BITS:
            path = waiting.pop()
            key = (path.pc, path.returns, *path.copies.items(), len(path.values))
            if len(seen) >= MOST_FOLLOWED_INSTRUCTIONS:
                self._use(path, *path.copies)
            elif path.copies and key not in seen:
                seen.add(key)
                waiting += self._follow(path)
        if self._fixed == ALL_BITS or not (self._fixed or self._variable):
            return ALL_BITS
        return reduce(or_, self._variable.values(), self._fixed)

    def _use(self, path: _Path, *registers: int, mask: Operand | None = None) -> None:
        for bits in filter(None, map(path.copies.get, registers)):
            if isinstance(mask, Value) and bits == _AS_LOADED:
                self._variable[wat(mask)] = mask
            else:
                kept = mask if isinstance(mask, int) else ALL_BITS
                self._fixed |= reduce(or_, (bits[bit] for bit in range(8) if kept >> bit & 1), 0)

    def _follow(self, path: _Path) -> list[_Path]:
        """Gives the ways on from one instruction."""
        each = self._decode(path.pc)
        path = path._replace(copies=dict(path.copies), values=dict(path.values))
        flow, returns = each.form.flow, path.returns
        if each.form.is_return and returns:
            return [path._replace(pc=returns[-1], returns=returns[:-1])]
        if flow is Flow.AWAY:
            self._use(path, *(_RESULTS if each.form.pushes else path.copies))
            return []
        if (
            flow is Flow.CALL
            and each.target not in (None, each.next)
            and path.copies.keys() - _UNSEEN_BY_CALLEES
        ):
            return [path._replace(pc=each.target or 0, returns=(*returns, each.next))]
        if flow is Flow.CALL and each.form.pushes:
            self._use(path, *_ARGUMENTS, isa.Z, isa.Z + 1)
        self._apply(each, path)
        if flow is not Flow.NEXT:
            # So that paths which meet again are followed only once.
            path.values.update(dict.fromkeys(range(-1, _RAM + 1)))
        return [path._replace(pc=pc) for pc in each.successors]

    def _apply(self, each: Instruction, path: _Path) -> None:
        execute, operands, copies = each.form.execute, each.operands, path.copies
        d, r = operands.get("d", -1), operands.get("r", -1)
        if "r" in operands and (each.form.pointer or each.form.writes_address):
            _write(path, _RAM)
        if execute in (isa.sbrs, isa.sbrc, isa.bst):
            self._use(path, d, r, mask=1 << operands["b"])
        elif execute is isa.andi:
            self._use(path, d, mask=operands["k"])
            _write(path, d)
        elif execute is isa.and_:
            self._use(path, d, mask=_value(path, r))
            self._use(path, r, mask=_value(path, d))
            _write(path, d)
        elif execute in (isa.mov, isa.movw):
            for byte in range(1 + (execute is isa.movw)):
                _write(path, d + byte, _value(path, r + byte), copies.get(r + byte))
        elif execute in _SHIFTS and d in copies and not self._reads_flags(each.next):
            _write(path, d, None, _SHIFTS[execute](copies[d]))
        elif execute is isa.eor and d == r:
            _write(path, d, 0)
        elif each.form.pointer:
            self._access(each, path)
        elif execute in _ONLY_WRITING:
            if execute in _FLASH_READS:
                self._use(path, isa.Z, isa.Z + 1)
            address = operands.get("address")
            _write(path, max(d, 0), operands.get("k") if address is None else _loaded(path, address))
        else:
            changed = (d, d + 1) if execute in _ON_PAIRS else (d,)
            self._use(path, *changed, r)
            if execute not in _ONLY_READING:
                for register in (0, 1) if execute in _PRODUCTS else changed:
                    _write(path, register)

    def _access(self, each: Instruction, path: _Path) -> None:
        """LD or ST. An object keeps the mask of its pin beside the address of the port."""
        pointer, operands = each.form.pointer, each.operands
        self._use(path, pointer, pointer + 1, operands.get("r", -1))
        low, high = _value(path, pointer), _value(path, pointer + 1)
        value = None
        if each.form.pointer_step:
            path.values.update({pointer: None, pointer + 1: None})
        elif low is not None and high is not None:
            value = _loaded(path, (low | high << 8) + operands.get("q", 0))
        if "d" in operands:
            _write(path, operands["d"], value)

    def _reads_flags(self, pc: int) -> bool:
        form = self._decode(pc).form
        return form.flow is Flow.BRANCH or form.execute in _READING_CARRY


def _value(path: _Path, register: int) -> Operand | None:
    """A register is in memory at the address of its number."""
    return path.values.get(register, Value(load_text((register, 1))))


def _loaded(path: _Path, address: Operand) -> Value | None:
    return None if _RAM in path.values else Value(f"(i32.load8_u {wat(address)})")


def _write(path: _Path, register: int, value: Operand | None = None, bits: _Bits | None = None) -> None:
    path.values[register] = value
    path.copies.pop(register, None)
    if bits:
        path.copies[register] = bits
