"""The state of a RISC-V core, and the numbers that the privileged specification gives to its parts."""

from simulator.cpu32.isa import Layout

LAYOUT = Layout()
X = LAYOUT.file(32, zero=True)
MSTATUS, MTVEC, MSCRATCH, MEPC, MCAUSE, MTVAL = (LAYOUT.word() for _ in range(6))
DUE = LAYOUT.word()
"""The line whose interrupt is taken once MIE is set, or 0."""
CYCLE_OFFSET = LAYOUT.word()

MIE, MPIE, MPP, TW = 1 << 3, 1 << 7, 3 << 11, 1 << 21
MSTATUS_CSR = 0x300
MSTATUS_BITS = MIE | MPIE | MPP | TW
FETCH_FAULT, ILLEGAL_INSTRUCTION, BREAKPOINT, LOAD_FAULT, STORE_FAULT, MACHINE_CALL = 1, 2, 3, 5, 7, 11
INTERRUPT = 1 << 31
