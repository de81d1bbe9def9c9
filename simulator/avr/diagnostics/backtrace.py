"""Finds the calls in progress, from the return addresses on the stack.

A function that returns is followed up to that. For any other, avr-gcc's description of its frame says where
to start looking, and the code before each candidate says whether it is one.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, lru_cache
from itertools import pairwise

from simulator.avr.chips import REGISTERS, SPL
from simulator.avr.diagnostics.returns import (
    MOST_FOLLOWED_INSTRUCTIONS,
    Machine,
    find_return,
    is_indirect_jump,
)
from simulator.avr.isa.decoder import Decoder, Flow, Instruction
from simulator.avr.isa.instructions import in_or_lds
from simulator.avr.machine.core import Core
from simulator.avr.machine.vectors import vector_name
from simulator.avr.specs import ChipSpec
from simulator.images.debug_info import DebugInfo
from simulator.images.firmware import Firmware
from simulator.position import Location, Position

MOST_ARGUMENT_BYTES = 32
"""How far past its described frame a function is taken to have pushed arguments."""
MOST_UNDESCRIBED_BYTES = 256
HANDLER_PROLOGUE_WORDS = 8
_HANDLER = re.compile(r"__vector_([0-9]{1,2})")
_JUMPED_TO = ("__tablejump", "__prologue_saves")

_Frame = tuple[int, int, Machine]
"""The instruction that made a call or was interrupted, where the program goes on, and its state then."""

_debug_info = lru_cache(maxsize=1)(DebugInfo)


def debug_info_of(firmware: Firmware) -> DebugInfo:
    return _debug_info(firmware.elf, firmware.project)


def call_addresses(core: Core, decoder: Decoder, firmware: Firmware) -> Iterator[int]:
    """In words, the innermost first."""
    return _Unwinder(core, decoder, debug_info_of(firmware)).addresses()


def position_of(core: Core, decoder: Decoder, firmware: Firmware) -> Position:
    debug, addresses = debug_info_of(firmware), call_addresses(core, decoder, firmware)
    locations = (_naming_vector(each, core.chip) for pc in addresses for each in debug.locations(2 * pc))
    return Position(tuple(map(firmware.origins.explain, locations) if firmware.origins else locations))


def _naming_vector(location: Location, chip: ChipSpec) -> Location:
    """A handler goes by the name that its `ISR()` has."""
    handler = _HANDLER.fullmatch(location.function or "")
    if handler and int(handler[1]) < chip.vectors:
        return replace(location, function=vector_name(chip, int(handler[1])))
    return location


class _Unwinder:
    """Program addresses count words."""

    def __init__(self, core: Core, decoder: Decoder, debug: DebugInfo) -> None:
        self._core, self._debug = core, debug
        self._decode = cache(decoder.decode)
        self._reachable = cache(self._find_reachable)
        self._pc_bytes = core.chip.pc_bytes

    def addresses(self) -> Iterator[int]:
        pc, machine = self._core.pc.value, Machine.of(self._core)
        yield pc
        goes_on_at = pc
        for _ in range(len(self._core.data)):
            if self._function(pc) == "main" or not (caller := self._caller(pc, goes_on_at, machine)):
                return
            pc, goes_on_at, machine = caller
            yield pc

    def _function(self, pc: int) -> str:
        symbol = self._debug.symbol_at(2 * pc)
        return symbol.name if symbol else ""

    def _starts_function(self, pc: int) -> bool:
        symbol = self._debug.symbol_at(2 * pc)
        return symbol is not None and symbol.address == 2 * pc and symbol.size > 0

    def _caller(self, pc: int, goes_on_at: int, machine: Machine) -> _Frame | None:
        if self._function(pc).startswith(_JUMPED_TO) and (frame := self._jumper(pc, machine.copy())):
            return frame
        is_last = goes_on_at != pc and self._starts_function(goes_on_at)
        found = None if is_last else find_return(goes_on_at, machine, self._decode, self._starts_function)
        if found is None:
            return self._search(pc, machine)
        if found.address is None or not 0 < found.address < self._core.program_words.value:
            return None
        if found.is_from_interrupt:
            return found.address, found.address, found.machine
        call = self._call_before(found.address)
        return call and (call.pc, call.next, found.machine)

    def _jumper(self, pc: int, machine: Machine) -> _Frame | None:
        """The function that one of the compiler's helpers is about to jump back into."""
        while (each := self._decode(pc)).form.flow is Flow.NEXT:
            machine.follow(each)
            pc = each.next
        target = machine.indirect_target(each) if is_indirect_jump(each) else None
        return (target, target, machine) if target and target < self._core.program_words.value else None

    def _search(self, pc: int, machine: Machine) -> _Frame | None:
        """For a function that never returns."""
        sp, frame_bytes = machine.word(SPL), self._debug.frame_bytes(2 * pc)
        if sp is None:
            return None
        is_handler = bool(frame_bytes and _HANDLER.fullmatch(self._function(pc)))
        reach = MOST_ARGUMENT_BYTES if frame_bytes else MOST_UNDESCRIBED_BYTES
        # A frame that is larger than the RAM takes SP around past 0.
        first = sp + (frame_bytes or self._pc_bytes) + is_handler * self._saved_io_bytes(pc) & 0xFFFF
        for end in range(max(first, self._core.chip.ram_start), min(first + reach, len(self._core.data))):
            address = int.from_bytes(self._core.data.view[end + 1 - self._pc_bytes : end + 1])
            if not 0 < address < self._core.program_words.value:
                continue
            machine.forget(*range(2, REGISTERS))
            machine.set_word(SPL, end)
            if is_handler:
                return address, address, machine
            call = self._call_before(address)
            if call and ((frame_bytes and end == first) or self._may_lead_to(call, pc, bool(frame_bytes))):
                return call.pc, call.next, machine
        return None

    def _saved_io_bytes(self, pc: int) -> int:
        """A handler's description leaves out SREG and RAMPZ, which it reads and then pushes."""
        symbol = self._debug.symbol_at(2 * pc)
        start = symbol.address // 2 if symbol else pc
        prologue = [self._decode(each).form for each in range(start, min(pc, start + HANDLER_PROLOGUE_WORDS))]
        return sum(read.execute is in_or_lds and then.pushes == 1 for read, then in pairwise(prologue))

    def _call_before(self, address: int) -> Instruction | None:
        for each in map(self._decode, (max(0, address - 2), address - 1)):
            # A call to the next instruction only makes room on the stack.
            if each.form.flow is Flow.CALL and each.form.pushes and each.next == address != each.target:
                return each
        return None

    def _may_lead_to(self, call: Instruction, pc: int, is_compiled: bool) -> bool:
        if call.target is None:
            return is_compiled
        reached = self._reachable(call.target)
        function = self._function(pc)
        return pc in reached or bool(function and function in map(self._function, reached))

    def _find_reachable(self, start: int) -> set[int]:
        """Without entering calls, but through the jumps with which one function ends in another."""
        reached, waiting = set[int](), [start]
        while waiting and len(reached) < MOST_FOLLOWED_INSTRUCTIONS:
            if (pc := waiting.pop()) not in reached:
                reached.add(pc)
                waiting += self._decode(pc).successors
        return reached
