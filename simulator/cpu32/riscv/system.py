"""The instructions for CSRs, traps and waiting."""

from collections.abc import Callable
from functools import partial

from simulator.cpu32.emitter import Emitter
from simulator.cpu32.isa import Form
from simulator.cpu32.riscv import state
from simulator.cpu32.riscv.base import JUMP_CYCLES
from simulator.cpu32.riscv.state import CYCLE_OFFSET, DUE, MEPC, MIE, MPIE, MPP, MSTATUS, X
from simulator.cpu32.riscv.traps import Hart
from simulator.cpu32.values import Value, select, value

_Change = Callable[[Value], Value]
_Access = Callable[[Emitter, Value, _Change], Value]
"""Takes whether the CSR is written, and how its value changes. Gives the value that it had."""


def illegal(cpu: Emitter) -> None:
    word = select(cpu.bits(0, 2).eq(3), cpu.word, cpu.bits(0, 16))
    cpu.trap(Hart.take_exception, state.ILLEGAL_INSTRUCTION, word)


def breakpoint_(cpu: Emitter) -> None:
    cpu.trap(Hart.take_exception, state.BREAKPOINT, 0)


def _set_status(cpu: Emitter, status: Value) -> None:
    status = cpu.keep(status)
    with cpu.when(select(status & MIE, cpu[DUE], 0)):
        cpu.attend()
    cpu[MSTATUS] = status


def _mret(cpu: Emitter) -> None:
    status = cpu[MSTATUS]
    _set_status(cpu, status & ~(MIE | MPP) | select(status & MPIE, MIE, 0) | MPIE)
    cpu.jump(cpu[MEPC], cycles=JUMP_CYCLES)


def _any_csr(cpu: Emitter, is_written: Value, change: _Change) -> Value:
    number = cpu.field("c")
    with cpu.when(cpu.call(Hart.has_csr, number, is_written).eq(0)):
        illegal(cpu)
    before = cpu.call(Hart.read_csr, number)
    with cpu.when(is_written):
        cpu.call(Hart.write_csr, number, change(before))
    return before


def _status(cpu: Emitter, is_written: Value, change: _Change) -> Value:
    before = cpu[MSTATUS]
    _set_status(cpu, change(before) & state.MSTATUS_BITS)
    return before


def _cycles(cpu: Emitter, is_written: Value, change: _Change) -> Value:
    count = cpu.cycle_count()
    before = count + cpu[CYCLE_OFFSET]
    with cpu.when(is_written):
        cpu[CYCLE_OFFSET] = change(before) - count
    return before


def _csr(access: _Access, funct3: int, cpu: Emitter) -> None:
    source = cpu.field("s")
    operand = source if funct3 & 4 else cpu[X[source]]
    changes: dict[int, _Change] = {
        1: lambda _: operand,
        2: lambda old: old | operand,
        3: lambda old: old & ~operand,
    }
    is_written = value(1) if funct3 & 3 == 1 else source.ne(0)
    cpu[X[cpu.field("d")]] = access(cpu, is_written, changes[funct3 & 3])


def forms(cycle_csrs: tuple[int, ...]) -> list[Form]:
    """The CSRs that hot code uses have forms of their own, which are translated."""
    accesses: dict[str, _Access] = {
        "c" * 12: _any_csr,
        f"{state.MSTATUS_CSR:012b}": _status,
        **{f"{number:012b}": _cycles for number in cycle_csrs},
    }
    names = {1: "csrrw", 2: "csrrs", 3: "csrrc", 5: "csrrwi", 6: "csrrsi", 7: "csrrci"}
    return [
        *(
            Form(name, f"{number} sssss {funct3:03b} ddddd 1110011", partial(_csr, access, funct3))
            for number, access in accesses.items()
            for funct3, name in names.items()
        ),
        Form("ecall", f"{0x00000073:032b}", lambda cpu: cpu.trap(Hart.take_exception, state.MACHINE_CALL, 0)),
        Form("ebreak", f"{0x00100073:032b}", breakpoint_),
        Form("mret", f"{0x30200073:032b}", _mret),
        Form("wfi", f"{0x10500073:032b}", lambda cpu: cpu.call(Hart.wait_for_interrupt)),
    ]
