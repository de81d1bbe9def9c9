"""The ESP32 chips as an upload tool sees them: the registers that it reads, and the SPI flash."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from simulator.boards.link import ESP_LAYOUTS

ROM_BAUD = 115_200
CRYSTAL_HZ = 40_000_000
SECTOR_BYTES = 4096
FLASH_BYTES = 4 * 2**20
IMAGE_MAGIC = 0xE9

_MAGIC_REGISTER = 0x40001000
_MAC = 0x02_00_00_A1_1E_01
"""A locally administered address."""
_MAC_LOW, _MAC_HIGH = _MAC & 0xFFFFFFFF, _MAC >> 32
_SPI_CMD_USR = 1 << 18
_READ_JEDEC_ID = 0x9F
_JEDEC_ID = 0xEF | 0x40 << 8 | (FLASH_BYTES.bit_length() - 1) << 16


@dataclass(frozen=True)
class EspModel:
    title: str
    SPI_CMD: int
    UART_CLKDIV: int
    security_info: bytes | None
    """With nothing locked. The first ESP32 lacks the command."""
    fixed: Mapping[int, int] = field(default_factory=dict)
    """Registers and eFuses that do not read as 0."""
    spi_user2_offset: int = 0x20
    spi_w0_offset: int = 0x58


def _security_info(chip: str) -> bytes:
    return bytes(12) + ESP_LAYOUTS[chip].image_id.to_bytes(4, "little") + bytes(4)


def _mac_at(address: int) -> dict[int, int]:
    return {address: _MAC_LOW, address + 4: _MAC_HIGH}


MODELS = {
    "esp32": EspModel(
        "ESP32",
        SPI_CMD=0x3FF42000,
        UART_CLKDIV=0x3FF40014,
        security_info=None,
        # The last two calibrate the 8 MHz clock, from which esptool works out the crystal's 40 MHz.
        fixed={_MAGIC_REGISTER: 0x00F01D83, **_mac_at(0x3FF5A004), 0x3FF5A010: 128, 0x3FF5F06C: 800 << 7},
        spi_user2_offset=0x24,
        spi_w0_offset=0x80,
    ),
    "esp32s2": EspModel(
        "ESP32-S2", 0x3F402000, 0x3F400014, bytes(12), {_MAGIC_REGISTER: 0x7C6, **_mac_at(0x3F41A044)}
    ),
    "esp32c3": EspModel("ESP32-C3", 0x60002000, 0x60000014, _security_info("esp32c3"), _mac_at(0x60008844)),
    "esp32s3": EspModel("ESP32-S3", 0x60002000, 0x60000014, _security_info("esp32s3"), _mac_at(0x60007044)),
}


class Registers:
    """Of those that can be written, only the SPI flash controller's keep a value."""

    def __init__(self, model: EspModel) -> None:
        self._model = model
        self._values = dict(model.fixed)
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
