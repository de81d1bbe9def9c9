"""The four registers by which most peripherals ask for an interrupt: INT_RAW, INT_ST, INT_ENA and INT_CLR."""

from simulator.esp32.peripheral import Peripheral
from simulator.wasm.marking import compiled


class InterruptFlags:
    """They follow each other from `offset`. The peripheral's `reset` calls `update`."""

    def __init__(self, peripheral: Peripheral, source: str, offset: int) -> None:
        register = peripheral.block.register
        self._source = peripheral.soc.interrupts.source(source)
        self.RAW, self.ST = register(offset), register(offset + 4)
        self.ENA = register(offset + 8, write=self._write_enable)
        register(offset + 12, write=self._write_clear)

    @compiled
    def set(self, mask: int) -> None:
        if mask & ~self.RAW.value:
            self.RAW.value |= mask
            self.update()

    @compiled
    def update(self) -> None:
        self.ST.value = self.RAW.value & self.ENA.value
        self._source.set(self.ST.value)

    @compiled
    def _write_enable(self, value: int, now: int) -> None:
        self.ENA.value = value
        self.update()

    @compiled
    def _write_clear(self, value: int, now: int) -> None:
        self.RAW.value &= ~value
        self.update()
