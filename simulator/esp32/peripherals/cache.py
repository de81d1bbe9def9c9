"""The cache controller of the C3 and S3. There is no cache here, so each operation is over at once."""

from collections.abc import Mapping, Sequence

from simulator.esp32.peripheral import Inert
from simulator.esp32.soc import Soc
from simulator.esp32.spec import Placement

_FREEZE_ENA, _FREEZE_DONE = 1, 4
_BOTH_IDLE = 1 << 12 | 1


class Cache(Inert):
    def __init__(
        self,
        soc: Soc,
        place: Placement,
        operations: Mapping[int, int],
        autoloads: Mapping[int, int],
        freezes: Sequence[int],
        STATE: int,
    ) -> None:
        """The first two give each register's DONE bit. An operation is started by the bits below that."""
        ones = {offset: 1 << bit for offset, bit in {**operations, **autoloads}.items()}
        zeros = {offset: (1 << bit) - 1 for offset, bit in operations.items()}
        super().__init__(soc, place, {STATE: _BOTH_IDLE}, ones, zeros)
        self._freezes = self.block.registers(freezes[0], len(freezes), write=self._write_freeze)

    def _write_freeze(self, index: int, value: int, now: int) -> None:
        self._freezes[index] = value & ~_FREEZE_DONE | (_FREEZE_DONE if value & _FREEZE_ENA else 0)
