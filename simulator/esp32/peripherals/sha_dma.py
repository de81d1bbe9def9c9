"""The commands that make the SHA block of the C3 and S3 take its blocks from the GDMA."""

from simulator.esp32.peripheral import Peripheral
from simulator.esp32.peripherals.gdma import Gdma
from simulator.esp32.peripherals.sha import Sha
from simulator.esp32.soc import Soc
from simulator.esp32.spec import Placement

START, CONTINUE = 0x10, 0x14
_FIRST_WIDE_MODE = 3
"""From SHA-384 on, a block has 32 words and not 16."""


class ShaDma(Peripheral):
    """It is placed on DMA_START and DMA_CONTINUE."""

    def __init__(self, soc: Soc, place: Placement) -> None:
        super().__init__(soc, place)
        self.block.registers(0, 2, write=self._write_command)

    def connect(self) -> None:
        self._sha, self._dma = self.soc.peripheral("SHA", Sha), self.soc.peripheral("DMA", Gdma)
        self._dma.serve("SHA")

    def _write_command(self, continues: int, value: int, now: int) -> None:
        sha, link = self._sha, self._dma.out_link("SHA")
        size = 128 if sha.MODE.value >= _FIRST_WIDE_MODE else 64
        for number in range(sha.DMA_BLOCK_NUM.value & 0x3F):
            data = link.read(size) if link else b""
            sha.M_MEM.view.cast("B")[:size] = data.ljust(size, b"\0")
            self.machine.bus.write(sha.block.base + (CONTINUE if continues or number else START), 1, 4, now)
