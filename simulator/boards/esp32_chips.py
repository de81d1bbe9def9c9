"""How the ESP32 chips differ inside. From ESP-IDF's soc_caps.h and register headers, and from esptool."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

CHIP_MAGIC_REGISTER = 0x40001000
"""A word of the ROM, by which esptool tells the older chips apart."""


class LedcLimits(NamedTuple):
    channels: int
    bits: int
    clocks_hz: tuple[int, ...]
    """The timers' sources, as Arduino-ESP32 chooses them."""


class BootRom(NamedTuple):
    """What the ROM prints as it starts."""

    version: str
    build: str
    straps: int
    entry: int


_LEDC = LedcLimits(8, 14, (40_000_000,))


@dataclass(frozen=True)
class EspChip:
    """The defaults hold for most chips after the first ESP32."""

    title: str
    rom: BootRom
    SPI_CMD: int
    UART_CLKDIV: int
    EFUSE_MAC: int
    fixed_registers: Mapping[int, int] = field(default_factory=dict)
    """Further registers and eFuses that esptool reads, and that are not 0."""
    spi_user2_offset: int = 0x20
    spi_w0_offset: int = 0x58
    security_info_bytes: int = 20
    """The length of the ROM's answer to GET_SECURITY_INFO, or 0 if it lacks the command."""
    ledc: LedcLimits = _LEDC
    timers: int = 4
    """General-purpose ones."""
    adc1_channels: int = 10
    adc2: Literal["arbitrated", "taken by wifi", "unusable"] = "arbitrated"
    """With an arbiter, only some readings fail while WiFi is on. The C3's is unusable by an erratum."""
    rtc_pins: Collection[int] = range(22)
    """The GPIOs that can end a deep sleep."""
    ext1_needs_all_low: bool = False
    """Whether EXT1, when set to low, waits for all of its pins and not for any."""
    touch_readings: tuple[int, int] = (90_000, 25_000)
    """Typical ones in MicroPython: when touched, and when not."""


ESP_CHIPS = {
    "esp32": EspChip(
        "ESP32",
        BootRom("ets Jul 29 2019 12:21:46", "", 0x13, 0x400805DC),
        SPI_CMD=0x3FF42000,
        UART_CLKDIV=0x3FF40014,
        EFUSE_MAC=0x3FF5A004,
        fixed_registers={
            CHIP_MAGIC_REGISTER: 0x00F01D83,
            # These calibrate the 8 MHz clock, from which esptool works out the crystal's 40 MHz.
            **{0x3FF5A010: 128, 0x3FF5F06C: 800 << 7},
            # Two eFuses and APB_CTL_DATE make it revision 3.0, whose ROM is the one that is run.
            **{0x3FF5A00C: 1 << 15, 0x3FF5A014: 1 << 20, 0x3FF6607C: 1 << 31},
        },
        spi_user2_offset=0x24,
        spi_w0_offset=0x80,
        security_info_bytes=0,
        ledc=LedcLimits(16, 20, (80_000_000, 1_000_000)),
        adc2="taken by wifi",
        rtc_pins=(0, 2, 4, 12, 13, 14, 15, 25, 26, 27, *range(32, 40)),
        ext1_needs_all_low=True,
        touch_readings=(100, 600),
    ),
    "esp32s2": EspChip(
        "ESP32-S2",
        BootRom("ESP-ROM:esp32s2-rc4-20191025", "Build:Oct 25 2019", 0x8, 0x4004C110),
        SPI_CMD=0x3F402000,
        UART_CLKDIV=0x3F400014,
        EFUSE_MAC=0x3F41A044,
        fixed_registers={CHIP_MAGIC_REGISTER: 0x7C6},
        security_info_bytes=12,
    ),
    "esp32c3": EspChip(
        "ESP32-C3",
        BootRom("ESP-ROM:esp32c3-api1-20210207", "Build:Feb  7 2021", 0xC, 0x403CC710),
        SPI_CMD=0x60002000,
        UART_CLKDIV=0x60000014,
        EFUSE_MAC=0x60008844,
        # WAFER_VERSION_MINOR. esptool refuses ESP-IDF's usual bootloader for a revision before 0.3.
        fixed_registers={0x60008850: 3 << 18},
        ledc=LedcLimits(6, 14, (40_000_000,)),
        timers=2,
        adc1_channels=5,
        adc2="unusable",
        rtc_pins=range(6),
    ),
    "esp32s3": EspChip(
        "ESP32-S3",
        BootRom("ESP-ROM:esp32s3-20210327", "Build:Mar 27 2021", 0x8, 0x403C98D4),
        SPI_CMD=0x60002000,
        UART_CLKDIV=0x60000014,
        EFUSE_MAC=0x60007044,
    ),
}
"""By `Board.mcu`."""
