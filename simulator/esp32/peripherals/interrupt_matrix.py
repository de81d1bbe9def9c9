"""The registers that route interrupt sources to a core's lines, and the C3's interrupt controller."""

from simulator.cpu32.riscv.core import RiscV
from simulator.esp32.peripheral import Peripheral
from simulator.esp32.soc import Soc
from simulator.esp32.spec import Placement
from simulator.wasm.marking import compiled

_XTENSA_OWN_LINES = sum(1 << line for line in (6, 7, 11, 15, 16, 29))
"""Timers, software and profiling, which the matrix cannot drive."""


class InterruptMap(Peripheral):
    """A register for each source of one core."""

    def __init__(self, soc: Soc, place: Placement, core: int) -> None:
        super().__init__(soc, place)
        self._half = soc.interrupts.halves[core]
        is_riscv = isinstance(soc.cores[core], RiscV)
        self._half.connected.value = ~1 if is_riscv else ~_XTENSA_OWN_LINES
        self._maps = self.block.registers(0, place.size // 4, 0 if is_riscv else 16, write=self._write)

    def reset(self, now: int) -> None:
        for source in range(len(self._maps)):
            self._half.route(source, self._maps[source])

    @compiled
    def _write(self, source: int, value: int, now: int) -> None:
        self._maps[source] = value & 31
        self._half.route(source, value & 31)


class InterruptStatus(Peripheral):
    """A bit for each source of one core."""

    def __init__(self, soc: Soc, place: Placement, core: int) -> None:
        super().__init__(soc, place)
        self._half = soc.interrupts.halves[core]
        self.block.registers(0, place.size // 4, read=self._read, steady=True)

    @compiled
    def _read(self, index: int, now: int) -> int:
        return self._half.levels[index]


class InterruptController(Peripheral):
    """The C3's CPU_INT_ENABLE and the registers after it."""

    def __init__(self, soc: Soc, place: Placement) -> None:
        super().__init__(soc, place)
        core, register = soc.cores[0], self.block.register
        assert isinstance(core, RiscV)
        self._core = core
        self.ENABLE = register(0x00, write=self._write_enable)
        self.TYPE = register(0x04, write=self._write_type)
        self.CLEAR = register(0x08, write=self._write_clear)
        register(0x0C, read=self._read_pending, steady=True)
        self.PRI = self.block.registers(0x10, 32, write=self._write_priority)
        self.THRESH = register(0x90, write=self._write_threshold)
        soc.on_core_reset.append(self._set_core_again)

    def _set_core_again(self) -> None:
        """Gives a core that was reset alone the settings that these registers keep."""
        core = self._core
        core.enabled.value, core.edge_triggered.value = self.ENABLE.value, self.TYPE.value
        core.threshold.value = self.THRESH.value
        core.priorities.copy_from(self.PRI)
        core.update_interrupts()

    @compiled
    def _write_enable(self, value: int, now: int) -> None:
        self.ENABLE.value = value
        self._core.enabled.value = value
        self._core.update_interrupts()

    @compiled
    def _write_type(self, value: int, now: int) -> None:
        self.TYPE.value = value
        self._core.edge_triggered.value = value
        self._core.update_interrupts()

    @compiled
    def _write_clear(self, value: int, now: int) -> None:
        self.CLEAR.value = value
        self._core.clear_edges(value)

    @compiled
    def _read_pending(self, now: int) -> int:
        return self._core.pending() & self.ENABLE.value

    @compiled
    def _write_priority(self, line: int, value: int, now: int) -> None:
        self.PRI[line] = value & 15
        self._core.priorities[line] = value & 15
        self._core.update_interrupts()

    @compiled
    def _write_threshold(self, value: int, now: int) -> None:
        self.THRESH.value = value & 15
        self._core.threshold.value = value & 15
        self._core.update_interrupts()
