"""Finds where a function will return to, by following its code without running it.

Only what compilers do to the stack pointer is worked out. Any other result is unknown, which is None.
"""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from simulator.avr.chips import EIND, RAMPZ, SPH, SPL, SREG
from simulator.avr.isa import instructions as isa
from simulator.avr.isa.decoder import Flow, Instruction
from simulator.avr.isa.flags import Flag
from simulator.avr.machine.core import Core

MOST_FOLLOWED_INSTRUCTIONS = 4000
_CALLER_SAVED = (0, *range(18, 28), 30, 31)
_CARRY = -1
"""Its place among the addresses."""
# For each: whether it adds or subtracts, and whether the carry counts.
_SUMS: dict[object, tuple[int, bool]] = {
    isa.add: (1, False),
    isa.adc: (1, True),
    isa.sub: (-1, False),
    isa.subi: (-1, False),
    isa.sbc: (-1, True),
    isa.sbci: (-1, True),
}
_COMPARISONS = (isa.cp, isa.cpc, isa.cpi, isa.cpse, isa.bst)


class Machine:
    """The data space, as the instructions followed so far would leave it."""

    def __init__(self, core: Core, changes: dict[int, int | None]) -> None:
        self._core, self._changes = core, changes

    @classmethod
    def of(cls, core: Core) -> "Machine":
        return cls(core, {_CARRY: core.flags[Flag.CARRY].value})

    def copy(self) -> "Machine":
        return Machine(self._core, dict(self._changes))

    def __getitem__(self, address: int | None) -> int | None:
        if address is None or address in self._changes:
            return None if address is None else self._changes[address]
        return self._core.data[address] if 0 <= address <= self._core.chip.ram_end else None

    def word(self, low: int) -> int | None:
        return _joined(self[low + 1], self[low])

    def set_word(self, low: int, value: int | None) -> None:
        self._changes[low], self._changes[low + 1] = (
            (None, None) if value is None else (value & 0xFF, value >> 8 & 0xFF)
        )

    def forget(self, *addresses: int) -> None:
        self._changes |= dict.fromkeys(addresses)

    def pop(self) -> int | None:
        self._add_to_word(SPL, 1)
        return self[self.word(SPL)]

    def indirect_target(self, jump: Instruction) -> int | None:
        return _joined(self[EIND] if jump.form.needs_large_flash else 0, self[isa.Z + 1], self[isa.Z])

    def _add_to_word(self, low: int, amount: int) -> None:
        word = self.word(low)
        self.set_word(low, None if word is None else word + amount)

    def follow(self, each: Instruction) -> None:
        """A call is taken to have come back."""
        form, changes, operands = each.form, self._changes, each.operands
        execute, d = form.execute, operands.get("d", 0)
        other = self[operands["r"]] if "r" in operands else operands.get("k")
        if form.flow is Flow.CALL and each.target == each.next:
            self._add_to_word(SPL, -form.pushes)
        elif form.flow is Flow.CALL and form.pushes:
            self.forget(*_CALLER_SAVED)
        elif execute is isa.push:
            if (sp := self.word(SPL)) is not None:
                changes[sp] = other
            self._add_to_word(SPL, -1)
        elif execute is isa.pop:
            changes[d] = self.pop()
        elif execute in (isa.mov, isa.ldi):
            changes[d] = other
        elif execute is isa.movw:
            self.set_word(d, self.word(operands["r"]))
        elif execute in (isa.adiw, isa.sbiw):
            self._add_to_word(d, operands["k"] * (1 if execute is isa.adiw else -1))
        elif execute in _SUMS:
            self._sum(d, other, *_SUMS[execute])
        elif execute is isa.in_or_lds:
            changes[d] = self[operands["address"]] if operands["address"] in (SPL, SPH) else None
        elif execute is isa.out_or_sts:
            changes[operands["address"]] = other
            if operands["address"] == SREG:
                changes[_CARRY] = other and other & 1
        elif form.pointer:
            self._access(each)
        elif execute in (isa.lpm, isa.lpm_and_increment, isa.elpm, isa.elpm_and_increment):
            self._read_flash(each)
        elif "d" in operands and execute not in _COMPARISONS:
            changes[d] = 0 if execute is isa.eor and d == operands["r"] else None

    def _sum(self, d: int, other: int | None, sign: int, with_carry: bool) -> None:
        own, carry = self[d], self[_CARRY] if with_carry else 0
        if own is None or other is None or carry is None:
            self.forget(d, _CARRY)
        else:
            total = own + sign * (other + carry)
            self._changes |= {d: total & 0xFF, _CARRY: total >> 8 & 1}

    def _access(self, each: Instruction) -> None:
        """Epilogues load saved registers through Y."""
        pointer = self.word(each.form.pointer)
        if "q" not in each.operands:
            self.forget(each.form.pointer, each.form.pointer + 1)
            pointer = None
        if "d" in each.operands:
            self._changes[each.operands["d"]] = self[pointer and pointer + each.operands["q"]]

    def _read_flash(self, each: Instruction) -> None:
        """A switch statement takes its target from there."""
        flash = self._core.flash
        address = _joined(self[RAMPZ] if each.form.needs_large_flash else 0, self[isa.Z + 1], self[isa.Z])
        self._add_to_word(isa.Z, each.form.execute in (isa.lpm_and_increment, isa.elpm_and_increment))
        self._changes[each.operands.get("d", 0)] = None if address is None else flash[address % len(flash)]


def _joined(*high_first: int | None) -> int | None:
    known = [each for each in high_first if each is not None]
    return int.from_bytes(known) if len(known) == len(high_first) else None


@dataclass(frozen=True)
class Return:
    address: int | None
    is_from_interrupt: bool
    machine: Machine
    """As the caller gets it back."""


def find_return(
    pc: int, machine: Machine, decode: Callable[[int], Instruction], starts_function: Callable[[int], bool]
) -> Return | None:
    """By the shortest way. None if there is none, as from an endless loop."""
    seen, waiting = set[int](), deque([(pc, machine.copy())])
    while waiting and len(seen) < MOST_FOLLOWED_INSTRUCTIONS:
        pc, machine = waiting.popleft()
        if pc in seen or machine.word(SPL) is None:
            continue
        seen.add(pc)
        each = decode(pc)
        flow = each.form.flow
        if flow is Flow.AWAY and each.form.pushes:
            address = _joined(*[machine.pop() for _ in range(-each.form.pushes)])
            return Return(address, not each.form.is_return, machine)
        machine.follow(each)
        target = machine.indirect_target(each) if is_indirect_jump(each) else each.target
        if target is not None and flow is not Flow.CALL:
            waiting.append((target, machine.copy()))
        # After a call that never comes back, the next function follows.
        if flow not in (Flow.JUMP, Flow.AWAY) and not (flow is Flow.CALL and starts_function(each.next)):
            waiting.append((each.next, machine))
    return None


def is_indirect_jump(each: Instruction) -> bool:
    return each.form.execute in (isa.ijmp, isa.eijmp)
