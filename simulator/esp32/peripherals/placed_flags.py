"""Interrupt flags whose four registers are in another order than RAW, ST, ENA and CLR."""

from simulator.esp32.interrupt_flags import InterruptFlags
from simulator.esp32.peripheral import Peripheral
from simulator.wasm.marking import compiled


class PlacedFlags(InterruptFlags):
    def __init__(
        self, peripheral: Peripheral, source: str, *, raw: int, status: int, enable: int, clear: int
    ) -> None:
        register = peripheral.block.register
        self._source = peripheral.soc.interrupts.source(source)
        self.RAW, self.ST = register(raw, write=self._write_raw), register(status)
        self.ENA = register(enable, write=self._write_enable)
        register(clear, write=self._write_clear)

    @compiled
    def write_set(self, value: int, now: int) -> None:
        self.set(value)

    @compiled
    def _write_raw(self, value: int, now: int) -> None:
        self.RAW.value = value
        self.update()
