"""Blocks that ESP-IDF sets up whether or not the program uses them, and whose use is named."""

from simulator.errors import NotSimulated
from simulator.esp32.peripheral import Inert, Peripheral, unsimulated_message
from simulator.esp32.soc import Soc
from simulator.esp32.spec import Placement

_OUT_LINK, _LINK_START = 0x30, 1 << 29
_GRSTCTL, _AHB_IDLE, _RESETS_AND_FLUSHES = 0x10, 1 << 31, 0x3F
_GAHBCFG, _GLOBAL_INTERRUPT = 0x08, 1


class IdleI2s(Peripheral):
    """The first ESP32's I2S. Its bootloader runs one for a while, without DMA, to stir the random numbers."""

    def __init__(self, soc: Soc, place: Placement) -> None:
        super().__init__(soc, place)
        self._links = self.block.registers(_OUT_LINK, 2, write=self._write_link)

    def _write_link(self, index: int, value: int, now: int) -> None:
        if value & _LINK_START:
            raise NotSimulated(unsimulated_message("I2S"))
        self._links[index] = value


class UnpluggedUsb(Inert):
    """The S3's USB-OTG port, with no cable in it. MicroPython starts it, and prints on UART0 too."""

    def __init__(self, soc: Soc, place: Placement) -> None:
        super().__init__(soc, place, ones={_GRSTCTL: _AHB_IDLE}, zeros={_GRSTCTL: _RESETS_AND_FLUSHES})
        self.GAHBCFG = self.block.register(_GAHBCFG, write=self._write_config)

    def _write_config(self, value: int, now: int) -> None:
        if value & ~self.GAHBCFG.value & _GLOBAL_INTERRUPT:
            self.soc.listener.note(
                "The firmware started the USB-OTG port, which has no PC on it here. "
                "Only what it prints on UART0 or on the USB serial/JTAG port is shown."
            )
        self.GAHBCFG.value = value
