"""An RV32IMC core."""

from functools import cache

from simulator.cpu32.isa import Isa
from simulator.cpu32.machine import Machine
from simulator.cpu32.riscv import base, compressed, system
from simulator.cpu32.riscv.state import LAYOUT
from simulator.cpu32.riscv.traps import Hart


@cache
def rv32imc(cycle_csrs: tuple[int, ...] = ()) -> Isa:
    return Isa(LAYOUT, [*base.FORMS, *compressed.FORMS, *system.forms(cycle_csrs)], system.illegal)


class RiscV(Hart):
    def __init__(self, machine: Machine, reset_pc: int, *, cycle_csrs: tuple[int, ...] = ()) -> None:
        """Each of `cycle_csrs` reads the cycle count plus `cycle_offset`, which a write to it sets."""
        machine.configuration += f" {cycle_csrs}"
        super().__init__(machine, rv32imc(cycle_csrs), reset_pc)
