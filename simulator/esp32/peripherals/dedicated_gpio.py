"""The C3's dedicated GPIO: eight signals that its core sets and reads as CSRs."""

from simulator.cpu32.riscv.core import RiscV
from simulator.esp32.peripherals.gpio_matrix import GpioMatrix
from simulator.wasm.marking import compiled

CPU_GPIO_OEN, CPU_GPIO_IN, CPU_GPIO_OUT = 0x803, 0x804, 0x805
_FIRST_SIGNAL, _SIGNALS = 28, 8


class DedicatedGpio:
    def __init__(self, core: RiscV, matrix: GpioMatrix) -> None:
        self._matrix = matrix
        self.OEN = core.add_csr(CPU_GPIO_OEN, write=self._write_enable)
        self.OUT = core.add_csr(CPU_GPIO_OUT, write=self._write_out)
        core.add_csr(CPU_GPIO_IN, read=self._read_in)
        for signal in range(_FIRST_SIGNAL, _FIRST_SIGNAL + _SIGNALS):
            matrix.claim_output(signal, is_enabled=False)
            matrix.claim_input(signal)

    @compiled
    def _write_enable(self, value: int, now: int) -> None:
        self.OEN.value = value
        for bit in range(_SIGNALS):
            self._matrix.enable_output(_FIRST_SIGNAL + bit, value >> bit & 1, now)

    @compiled
    def _write_out(self, value: int, now: int) -> None:
        self.OUT.value = value
        for bit in range(_SIGNALS):
            self._matrix.drive(_FIRST_SIGNAL + bit, value >> bit & 1, now)

    @compiled
    def _read_in(self, now: int) -> int:
        levels = 0
        for bit in range(_SIGNALS):
            self._matrix.note_use(_FIRST_SIGNAL + bit)
            levels |= self._matrix.level(_FIRST_SIGNAL + bit) << bit
        return levels
