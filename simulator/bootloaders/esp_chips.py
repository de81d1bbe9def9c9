"""The ESP32 chips as an upload tool sees them: the registers that it reads, and the SPI flash."""

from simulator.boards.esp32_chips import ESP_CHIPS, EspChip
from simulator.boards.link import ESP_LAYOUTS
from simulator.images.esp_format import SECTOR_BYTES

ROM_BAUD = 115_200
CRYSTAL_HZ = 40_000_000
FLASH_BYTES = 4 * 2**20

_MAC = 0x02_00_00_A1_1E_01
"""A locally administered address."""
_MAC_LOW, _MAC_HIGH = _MAC & 0xFFFFFFFF, _MAC >> 32
_SPI_CMD_USR = 1 << 18
_READ_JEDEC_ID = 0x9F
_JEDEC_ID = 0xEF | 0x40 << 8 | (FLASH_BYTES.bit_length() - 1) << 16


def security_info(chip: EspChip) -> bytes:
    """The ROM's answer to GET_SECURITY_INFO, with nothing locked."""
    image_id = next(ESP_LAYOUTS[mcu].image_id for mcu, each in ESP_CHIPS.items() if each is chip)
    return (bytes(12) + image_id.to_bytes(4, "little") + bytes(4))[: chip.security_info_bytes]


class Registers:
    """Of those that can be written, only the SPI flash controller's keep a value."""

    def __init__(self, model: EspChip) -> None:
        self._model = model
        self._values = {**model.fixed_registers, model.EFUSE_MAC: _MAC_LOW, model.EFUSE_MAC + 4: _MAC_HIGH}
        self.set_baud(ROM_BAUD)

    def set_baud(self, baud: int) -> None:
        self._values[self._model.UART_CLKDIV] = CRYSTAL_HZ // baud

    def read(self, address: int) -> int:
        return self._values.get(address, 0)

    def write(self, address: int, value: int, mask: int) -> None:
        model = self._model
        base = model.SPI_CMD
        if address == base and value & _SPI_CMD_USR:
            command = self.read(base + model.spi_user2_offset) & 0xFF
            self._values[base + model.spi_w0_offset] = _JEDEC_ID if command == _READ_JEDEC_ID else 0
        elif base < address <= base + model.spi_w0_offset:
            self._values[address] = self.read(address) & ~mask | value & mask


class SpiFlash:
    """NOR flash: writing only clears bits. A range outside it raises IndexError."""

    def __init__(self) -> None:
        self.contents = bytearray(b"\xff" * FLASH_BYTES)

    def span(self, offset: int, size: int) -> slice:
        if offset + size > len(self.contents):
            raise IndexError(offset + size)
        return slice(offset, offset + size)

    def read(self, offset: int, size: int) -> bytes:
        return bytes(self.contents[self.span(offset, size)])

    def write(self, offset: int, data: bytes) -> None:
        cleared = int.from_bytes(self.read(offset, len(data))) & int.from_bytes(data)
        self.contents[self.span(offset, len(data))] = cleared.to_bytes(len(data))

    def erase(self, offset: int, size: int) -> None:
        """Every sector that the range touches."""
        if size:
            start, end = offset - offset % SECTOR_BYTES, offset + size + -(offset + size) % SECTOR_BYTES
            span = self.span(start, end - start)
            self.contents[span] = b"\xff" * (end - start)
