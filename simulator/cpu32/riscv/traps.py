"""The part of a RISC-V core that its instructions call: exceptions, interrupts and the rarer CSRs."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from simulator.cpu32.core import Core
from simulator.cpu32.isa import Isa
from simulator.cpu32.memory_map import EXECUTE, READ
from simulator.cpu32.riscv import state
from simulator.cpu32.riscv.state import INTERRUPT, MIE, MPIE, MPP
from simulator.wasm.marking import compiled
from simulator.wasm.memory import Cell

if TYPE_CHECKING:
    from simulator.cpu32.machine import Machine

LINES = 32
_CSRS = 4096
_MISA = 1 << 30 | 1 << 12 | 1 << 8 | 1 << 2
_USTATUS, _MIE, _MIP = 0x000, 0x304, 0x344
"""They only keep their values. The ESP32-C3's ROM clears the first."""
_PMP_CSRS = (*range(0x3A0, 0x3A4), *range(0x3B0, 0x3C0))
_TRIGGER_CSRS = (0x7A0, 0x7A1, 0x7A2, 0x7A5)
_IDENTITY_CSRS = (0xF11, 0xF12, 0xF13, 0xF14)


class _Csr(NamedTuple):
    cell: Cell
    read: Callable[[int], int] | None
    write: Callable[[int, int], None] | None


class Hart(Core):
    """A RISC-V core, with an interrupt controller.

    A line interrupts if it is enabled and its priority is at least the threshold and not 0. The highest
    priority comes first, and then the lowest line.
    """

    def __init__(self, machine: "Machine", isa: Isa, reset_pc: int) -> None:
        super().__init__(machine, isa, reset_pc)
        self.x = self.array(state.X)
        self.mstatus, self.mtvec = self.cell(state.MSTATUS), self.cell(state.MTVEC)
        self.mepc, self.mcause, self.mtval = (
            self.cell(each) for each in (state.MEPC, state.MCAUSE, state.MTVAL)
        )
        self.cycle_offset, self._due = self.cell(state.CYCLE_OFFSET), self.cell(state.DUE)
        self.enabled, self.edge_triggered, self.threshold = (machine.state() for _ in range(3))
        self._levels, self._edges = machine.state(), machine.state()
        self.priorities = machine.memory.array(LINES, 4)
        self.on_exception: list[Callable[[Hart], None]] = []
        self._entered_exception = machine.host.wrap(self._tell_exception)
        self._csrs: list[_Csr] = []
        self._csr_places = machine.memory.array(_CSRS, 1)
        """By number: the position in `_csrs`, counted from 1."""
        for number, word in ((0x340, state.MSCRATCH), (0x342, state.MCAUSE), (0x343, state.MTVAL)):
            self._add(number, _Csr(self.cell(word), None, None))
        self._add(0x305, _Csr(self.mtvec, None, None))
        self._add(0x341, _Csr(self.mepc, None, self._write_mepc))
        self.add_csr(0x301, _MISA, write=self._ignore)
        for number in (_USTATUS, _MIE, _MIP, *_PMP_CSRS, *_TRIGGER_CSRS, *_IDENTITY_CSRS):
            self.add_csr(number)

    def add_csr(
        self,
        number: int,
        reset: int = 0,
        *,
        read: Callable[[int], int] | None = None,
        write: Callable[[int, int], None] | None = None,
    ) -> Cell:
        """Adds a CSR, or replaces one. Its hooks are as a register's."""
        cell, wrap = self.machine.state(reset, 4), self.machine.host.wrap
        self._add(number, _Csr(cell, read and wrap(read), write and wrap(write)))
        return cell

    def _add(self, number: int, csr: _Csr) -> None:
        self._csrs.append(csr)
        self._csr_places[number] = len(self._csrs)

    def reset(self) -> None:
        super().reset()
        for line in range(LINES):
            self.priorities[line] = 0

    # Interrupts

    @compiled
    def set_line(self, line: int, level: int) -> None:
        bit = 1 << line
        if (self._levels.value & bit != 0) != (level != 0):
            self._levels.value ^= bit
            self._edges.value |= self._levels.value & self.edge_triggered.value & bit
            self.update_interrupts()

    @compiled
    def clear_edges(self, mask: int) -> None:
        self._edges.value &= ~mask
        self.update_interrupts()

    @compiled
    def pending(self) -> int:
        edge_triggered = self.edge_triggered.value
        return (self._levels.value & ~edge_triggered | self._edges.value & edge_triggered) & ~1

    @compiled
    def update_interrupts(self) -> None:
        asking = self.pending() & self.enabled.value
        due = 0
        highest = max(self.threshold.value - 1, 0)
        while asking:
            line = (asking & -asking).bit_length() - 1
            asking &= asking - 1
            if self.priorities[line] > highest:
                highest = self.priorities[line]
                due = line
        self._due.value = due
        if due:
            self.machine.attend_now()

    @compiled
    def wakes(self) -> bool:
        return self._due.value != 0

    @compiled
    def take_interrupt(self) -> None:
        if self._due.value and self.mstatus.value & MIE:
            self._enter(INTERRUPT | self._due.value, 0)
            if self.mtvec.value & 1:
                self.pc.value += 4 * self._due.value

    # Exceptions

    @compiled
    def memory_fault(self, access: int, address: int) -> None:
        cause = state.LOAD_FAULT if access == READ else state.STORE_FAULT
        self.take_exception(state.FETCH_FAULT if access == EXECUTE else cause, address)

    @compiled
    def take_exception(self, cause: int, detail: int) -> None:
        self._enter(cause, detail)
        self._entered_exception()

    @compiled
    def _enter(self, cause: int, detail: int) -> None:
        status = self.mstatus.value
        self.mstatus.value = status & ~(MIE | MPIE) | (MPIE if status & MIE else 0) | MPP
        self.mepc.value = self.pc.value
        self.mcause.value = cause
        self.mtval.value = detail
        self.pc.value = self.mtvec.value & ~3

    def _tell_exception(self) -> None:
        for each in self.on_exception:
            each(self)

    # CSRs

    @compiled
    def has_csr(self, number: int, is_written: int) -> bool:
        """The top two bits of a number that cannot be written are set."""
        return self._csr_places[number] != 0 and not (is_written and number >> 10 == 3)

    @compiled
    def read_csr(self, number: int) -> int:
        wanted = self._csr_places[number]
        for place in range(len(self._csrs)):
            csr = self._csrs[place]
            if wanted == place + 1:
                return csr.cell.value if csr.read is None else csr.read(self.machine.now())
        return 0

    @compiled
    def write_csr(self, number: int, value: int) -> None:
        wanted = self._csr_places[number]
        for place in range(len(self._csrs)):
            csr = self._csrs[place]
            if wanted == place + 1:
                if csr.write is None:
                    csr.cell.value = value
                else:
                    csr.write(value, self.machine.now())

    @compiled
    def _write_mepc(self, value: int, now: int) -> None:
        self.mepc.value = value & ~1

    @compiled
    def _ignore(self, value: int, now: int) -> None:
        """What a write to a CSR with a fixed value does."""
