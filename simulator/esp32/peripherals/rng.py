"""The random number generator. Each run has the same numbers, and a reset does not repeat them."""

from simulator.esp32.peripheral import Peripheral
from simulator.esp32.soc import Soc
from simulator.esp32.spec import Placement
from simulator.wasm.marking import compiled

_MASK = 0xFFFFFFFF


class Rng(Peripheral):
    """A counter, mixed by the last step of MurmurHash3."""

    def __init__(self, soc: Soc, place: Placement) -> None:
        super().__init__(soc, place)
        self._count = self.machine.memory.cell(place.base, 4)
        self.block.register(0, read=self._read)

    @compiled
    def _read(self, now: int) -> int:
        self._count.value += 0x9E3779B9
        mixed = self._count.value
        mixed = (mixed ^ mixed >> 16) * 0x85EBCA6B & _MASK
        mixed = (mixed ^ mixed >> 13) * 0xC2B2AE35 & _MASK
        return mixed ^ mixed >> 16
