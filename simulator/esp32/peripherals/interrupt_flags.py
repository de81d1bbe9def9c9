"""The four registers by which most peripherals show, enable and clear their interrupts."""

from collections.abc import Sequence
from typing import NamedTuple

from simulator.esp32.interrupts import Source
from simulator.esp32.peripheral import Peripheral
from simulator.wasm.marking import compiled


class FlagOffsets(NamedTuple):
    RAW: int
    ST: int
    ENA: int
    CLR: int


class InterruptFlags:
    def __init__(self, owner: Peripheral, at: FlagOffsets, sources: Sequence[tuple[Source, int]]) -> None:
        """Each source comes with the bits that raise it."""
        self._sources, self._masks = zip(*sources, strict=True)
        self.standing = owner.state()
        """The flags whose cause lasts, so that they cannot be cleared."""
        register = owner.block.register
        self.RAW = register(at.RAW, write=self._write_raw)
        self.ENA = register(at.ENA, write=self.enable)
        register(at.ST, read=self._read_status, steady=True)
        register(at.CLR, write=self.clear)

    @compiled
    def set(self, bits: int) -> None:
        self.RAW.value |= bits | self.standing.value
        for number in range(len(self._sources)):
            self._sources[number].set(self.RAW.value & self.ENA.value & self._masks[number])

    @compiled
    def clear(self, bits: int, now: int) -> None:
        self.RAW.value &= ~bits
        self.set(0)

    @compiled
    def enable(self, bits: int, now: int) -> None:
        self.ENA.value = bits
        self.set(0)

    @compiled
    def _read_status(self, now: int) -> int:
        return self.RAW.value & self.ENA.value

    def _write_raw(self, value: int, now: int) -> None:
        """It cannot be written."""
