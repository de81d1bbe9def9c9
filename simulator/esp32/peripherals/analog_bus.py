"""The internal I2C bus to the PLLs, regulators and radio. Calibration there is always done."""

from collections.abc import Mapping

from simulator.esp32.peripheral import Inert
from simulator.esp32.soc import Soc
from simulator.esp32.spec import Placement
from simulator.wasm.marking import compiled

_DATA_BIT, _WRITE, _BUSY = 16, 1 << 24, 1 << 25


class AnalogBus(Inert):
    def __init__(
        self,
        soc: Soc,
        place: Placement,
        hosts: int,
        done: Mapping[tuple[int, int], int],
        ones: Mapping[int, int],
        zeros: Mapping[int, int],
    ) -> None:
        """`done` has the bits that are always set, by device and register."""
        super().__init__(soc, place, ones=ones, zeros=zeros)
        self._values, self._done = (self.machine.memory.array(1 << 16, 1) for _ in range(2))
        for (device, register), bits in done.items():
            self._done[register << 8 | device] = bits
        self._hosts = self.block.registers(0, hosts, write=self._write)

    def value_of(self, device: int, register: int) -> int:
        """What was last written there."""
        return self._values[register << 8 | device]

    @compiled
    def _write(self, host: int, value: int, now: int) -> None:
        address = value & 0xFFFF
        if value & _WRITE:
            self._values[address] = value >> _DATA_BIT
        data = self._values[address] | self._done[address]
        self._hosts[host] = value & ~(_BUSY | 0xFF << _DATA_BIT) | data << _DATA_BIT
