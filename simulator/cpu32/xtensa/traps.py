"""The part of an Xtensa core that its instructions call: exceptions, interrupts, timers and watchpoints."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from simulator.cpu32.core import Core
from simulator.cpu32.isa import Isa
from simulator.cpu32.memory_map import EXECUTE, PAGE_BITS, READ
from simulator.cpu32.values import MASK
from simulator.cpu32.xtensa import config as vectors
from simulator.cpu32.xtensa import state
from simulator.cpu32.xtensa.config import DEBUG_LEVEL, EXCM_LEVEL, NMI_LEVEL, Config
from simulator.cpu32.xtensa.state import EXCM, INTLEVEL, OWB, OWB_BIT, UM, WATCH_MASK, WOE
from simulator.cpu32.xtensa.timer import Timer
from simulator.wasm.marking import compiled

if TYPE_CHECKING:
    from simulator.cpu32.machine import Machine

_LEGAL_ATTRIBUTES = 0b0100_0000_0011_1111
"""A bit for each attribute of a region that allows access."""
_WIDEST_STORE = 16


class Traps(Core):
    def __init__(self, machine: "Machine", isa: Isa, config: Config) -> None:
        super().__init__(machine, isa, config.reset_pc)
        self.config = config
        cell, array = self.cell, self.array
        self.ar = array(config.address_registers)
        """By physical number."""
        self.windowbase, self.windowstart = cell(state.WINDOWBASE), cell(state.WINDOWSTART)
        self.ps, self.vecbase, self._room = cell(state.PS), cell(state.VECBASE), cell(state.ROOM)
        self.exccause, self.excvaddr = cell(state.EXCCAUSE), cell(state.EXCVADDR)
        self.epc, self.eps, self.depc = array(state.EPC), array(state.EPS), cell(state.DEPC)
        self.interrupt, self.intenable = cell(state.INTERRUPT), cell(state.INTENABLE)
        self.debugcause, self._ccount_offset = cell(state.DEBUGCAUSE), cell(state.CCOUNT_OFFSET)
        self._dbreaka, self._dbreakc = array(state.DBREAKA), array(state.DBREAKC)
        self._watch_start, self._watch_bytes = cell(state.WATCH_START), cell(state.WATCH_BYTES)
        self._itlb, self._dtlb = array(state.ITLB), array(state.DTLB)
        self._lines = machine.state()
        self._timers = [Timer(self, number, 1 << line) for number, line in enumerate(config.timers)]
        self._nmi = config.levels[NMI_LEVEL - 1]
        self._latched = config.edge | self._nmi
        self._internal = config.software | config.profiling | sum(1 << line for line in config.timers)
        self.on_exception: list[Callable[[Traps], None]] = []
        """Called on entering the handler of a cause in CAUSE_NAMES, or of a double exception."""
        self.on_debug: list[Callable[[Traps], None]] = []
        """Called on entering the handler of a BREAK or a watchpoint."""
        self._entered_exception = machine.host.wrap(self._tell_exception)
        self._entered_debug = machine.host.wrap(self._tell_debug)

    def reset(self) -> None:
        super().reset()
        self.interrupt.value = self._lines.value & ~self._latched
        self.set_ccount(0)
        for region in range(state.REGIONS):
            self._itlb[region] = self._dtlb[region] = state.BYPASS_CACHE

    def _tell_exception(self) -> None:
        for each in self.on_exception:
            each(self)

    def _tell_debug(self) -> None:
        for each in self.on_debug:
            each(self)

    # Interrupts

    @compiled
    def set_line(self, line: int, level: int) -> None:
        """A line that is not wired outside the core, such as a timer's, ignores this."""
        bit = 1 << line & ~self._internal
        if bit and (self._lines.value & bit != 0) != (level != 0):
            self._lines.value ^= bit
            if level:
                self.request(bit)
            else:
                self.interrupt.value &= ~bit | self._latched

    @compiled
    def request(self, bit: int) -> None:
        self.interrupt.value |= bit
        if bit & (self.intenable.value | self._nmi):
            self.machine.attend_now()

    @compiled
    def _masked_level(self) -> int:
        return max(self.ps.value & INTLEVEL, EXCM_LEVEL if self.ps.value & EXCM else 0)

    @compiled
    def _due_level(self) -> int:
        """The level of the interrupt to take, or 0."""
        asking = self.interrupt.value & (self.intenable.value | self._nmi)
        if asking:
            for level in range(NMI_LEVEL, 0, -1):
                if asking & self.config.levels[level - 1]:
                    return level if level == NMI_LEVEL or level > self._masked_level() else 0
        return 0

    @compiled
    def wakes(self) -> bool:
        return self._due_level() != 0

    @compiled
    def take_interrupt(self) -> None:
        level = self._due_level()
        if level == 1:
            self._enter(state.LEVEL_1_INTERRUPT)
        elif level:
            self.interrupt.value &= ~self._nmi
            self._enter_level(level)

    @compiled
    def waiti(self, level: int) -> None:
        self.ps.value = self.ps.value & ~INTLEVEL | level
        self.wait_for_interrupt()

    @compiled
    def set_ccount(self, count: int) -> None:
        self._ccount_offset.value = count - self.machine.cycles_at(self.machine.now())
        for timer in self._timers:
            timer.start()

    @compiled
    def set_ccompare(self, number: int, count: int) -> None:
        for timer in self._timers:
            if timer.number == number:
                timer.set(count)

    # Exceptions

    @compiled
    def _go_to(self, vector: int) -> None:
        self.ps.value |= EXCM
        self._room.value = state.WINDOW_REGISTERS
        self.pc.value = self.vecbase.value + vector

    @compiled
    def _enter(self, cause: int) -> None:
        self.exccause.value = cause
        if self.ps.value & EXCM:
            self.depc.value = self.pc.value
            self._go_to(vectors.DOUBLE_VECTOR)
        else:
            self.epc[1] = self.pc.value
            self._go_to(vectors.USER_VECTOR if self.ps.value & UM else vectors.KERNEL_VECTOR)

    @compiled
    def _enter_level(self, level: int) -> None:
        self.epc[level] = self.pc.value
        self.eps[level] = self.ps.value
        self.ps.value = self.ps.value & ~INTLEVEL | level
        self._go_to(vectors.LEVEL_2_VECTOR + (level - 2) * vectors.LEVEL_VECTOR_BYTES)

    @compiled
    def take_exception(self, cause: int) -> None:
        is_routine = cause == state.ALLOCA or cause >= state.COPROCESSOR_DISABLED
        is_double = self.ps.value & EXCM
        self._enter(cause)
        if is_double or not is_routine:
            self._entered_exception()

    @compiled
    def address_exception(self, cause: int, address: int) -> None:
        self.excvaddr.value = address
        self.take_exception(cause)

    @compiled
    def memory_fault(self, access: int, address: int) -> None:
        if access == EXECUTE:
            is_legal = _LEGAL_ATTRIBUTES >> self._itlb[address >> state.REGION_BIT & 7] & 1
            cause = state.FETCH_ERROR if is_legal else state.FETCH_PROHIBITED
        elif _LEGAL_ATTRIBUTES >> self._dtlb[address >> state.REGION_BIT] & 1:
            is_there = self.machine.bus.pages[address >> PAGE_BITS]
            cause = state.LOAD_STORE_ERROR if is_there else state.ADDRESS_ERROR
        else:
            cause = state.LOAD_PROHIBITED if access == READ else state.STORE_PROHIBITED
        self.address_exception(cause, address)

    # Windows

    @compiled
    def _frames_from(self, base: int) -> int:
        """WINDOWSTART, turned so that this window is bit 0."""
        return (self.windowstart.value << self.config.windows | self.windowstart.value) >> base

    @compiled
    def _enter_window(self, base: int, size: int, is_underflow: int) -> None:
        self.ps.value = self.ps.value & ~OWB | self.windowbase.value << OWB_BIT
        self.windowbase.value = base
        self.epc[1] = self.pc.value
        self._go_to((2 * (size - 1) + is_underflow) * vectors.WINDOW_VECTOR_BYTES)

    @compiled
    def overflow(self) -> None:
        """Has the firmware spill the oldest frame."""
        base = self.windowbase.value + (self._room.value >> 2) & self.config.windows - 1
        frames = self._frames_from(base)
        self._enter_window(base, 1 if frames & 2 else 2 if frames & 4 else 3, 0)

    @compiled
    def underflow(self, size: int) -> None:
        """For a return whose caller's frame is not the next one down. `size` is from the return address."""
        last = self.config.windows - 1
        below = self._frames_from(self.windowbase.value - 3 & last) & 7
        if below or not size or self.ps.value & (WOE | EXCM) != WOE:
            self.take_exception(state.ILLEGAL)
        else:
            self._enter_window(self.windowbase.value - size & last, size, 1)

    # Debugging

    @compiled
    def debug_exception(self, cause: int) -> None:
        self.debugcause.value = cause
        self._enter_level(DEBUG_LEVEL)
        self._entered_debug()

    @compiled
    def set_watchpoint(self, number: int, address: int, control: int) -> None:
        self._dbreaka[number] = address
        self._dbreakc[number] = control
        start = MASK
        end = 0
        for each in range(len(self._dbreaka)):
            if self._dbreakc[each] & state.WATCH_STORES:
                ignored = ~self._dbreakc[each] & WATCH_MASK
                start = min(start, self._dbreaka[each] & ~ignored & -_WIDEST_STORE)
                end = max(end, (self._dbreaka[each] | ignored | _WIDEST_STORE - 1) + 1)
        self._watch_start.value = start
        self._watch_bytes.value = max(end - start, 0)

    @compiled
    def watchpoint_at(self, address: int, size: int) -> int:
        """The DEBUGCAUSE that a store there raises, or 0."""
        if self._masked_level() < DEBUG_LEVEL:
            for each in range(len(self._dbreaka)):
                ignored = ~self._dbreakc[each] & WATCH_MASK | size - 1
                if (
                    self._dbreakc[each] & state.WATCH_STORES
                    and not (address ^ self._dbreaka[each]) & ~ignored
                ):
                    return state.DBREAK | each << state.DBNUM_BIT
        return 0
