"""How MicroPython's ports differ, from their documentation and source."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

_LINUX_ERRORS = {
    "EPERM": 1,
    "ENOENT": 2,
    "EIO": 5,
    "EBADF": 9,
    "EAGAIN": 11,
    "ENOMEM": 12,
    "EACCES": 13,
    "EEXIST": 17,
    "ENODEV": 19,
    "ENOTDIR": 20,
    "EISDIR": 21,
    "EINVAL": 22,
    "ENOSPC": 28,
    "EROFS": 30,
    "EPIPE": 32,
    "ENAMETOOLONG": 36,
    "ENOTEMPTY": 39,
    "EOPNOTSUPP": 95,
    "EADDRINUSE": 98,
    "ECONNABORTED": 103,
    "ECONNRESET": 104,
    "ENOBUFS": 105,
    "ENOTCONN": 107,
    "ETIMEDOUT": 110,
    "ECONNREFUSED": 111,
    "EHOSTUNREACH": 113,
    "EALREADY": 114,
    "EINPROGRESS": 115,
}
_NEWLIB_ERRORS = _LINUX_ERRORS | {
    "EADDRINUSE": 112,
    "ECONNABORTED": 113,
    "ETIMEDOUT": 116,
    "EHOSTUNREACH": 118,
    "EINPROGRESS": 119,
    "EALREADY": 120,
    "ENOTCONN": 128,
}

_NOT_ON_RP2 = ("aioespnow", "apa106", "btree", "espnow", "flashbdev", "umqtt", "upysh")
_NEED_RADIO = (
    *("aioble", "bluetooth", "lwip", "mip", "network", "ntptime", "requests"),
    *("socket", "ssl", "tls", "urequests", "webrepl", "websocket"),
)
_RP2_PINS = {
    **{f"GP{number}": number for number in (*range(23), 26, 27, 28)},
    **{f"GPIO{number}": number for number in range(30)},
}


@dataclass(frozen=True)
class Port:
    """MicroPython's firmware for one board."""

    name: str
    """`sys.platform`."""
    machine: str
    build: str
    clock_hz: int
    clocks_mhz: tuple[int, ...] | range
    disk_bytes: int
    errors: Mapping[str, int]
    epoch_year: int
    first_year: int
    """The RTC's at power-on."""
    i2c_pins: Mapping[int, tuple[int, int]]
    """Each bus with its usual SCL and SDA."""
    spi_pins: Mapping[int, tuple[int, int, int]]
    """SCK, MOSI and MISO."""
    uart_pins: Mapping[int, tuple[int | None, int | None]]
    """TX and RX."""
    heap_areas_bytes: tuple[int, ...]
    """The total and the largest new split that `micropython.mem_info()` shows, without PSRAM."""
    absent_modules: tuple[str, ...]
    """Those that another board's firmware has. From the manifests and mpconfigport.h."""
    stack_bytes: int = 56_000
    """Of the simulated interpreter, in which a call takes about 380 bytes."""
    absent_pins: range = range(0)
    named_pins: Mapping[str, int] = field(default_factory=dict)
    radio_pins: range = range(0)
    """The numbers, in `named_pins` alone, of the pins that are on the radio chip."""

    @property
    def is_esp32(self) -> bool:
        return self.name == "esp32"


_ESP32 = Port(
    "esp32",
    "Generic ESP32 module with ESP32",
    "ESP32_GENERIC",
    160_000_000,
    (20, 40, 80, 160, 240),
    2 * 2**20,
    _NEWLIB_ERRORS,
    epoch_year=2000,
    first_year=2000,
    i2c_pins={0: (18, 19), 1: (25, 26)},
    spi_pins={1: (14, 13, 12), 2: (18, 23, 19)},
    uart_pins={0: (1, 3), 1: (10, 9), 2: (17, 16)},
    heap_areas_bytes=(56_000, 110_592),
    absent_modules=("aioble", "lwip"),
    # The real firmware goes 48 to 67 calls deep. This allows a few more, for the stubs' own.
    stack_bytes=24_500,
)
_PICO = Port(
    "rp2",
    "Raspberry Pi Pico with RP2040",
    "RPI_PICO",
    125_000_000,
    range(16, 301),
    1408 * 1024,
    _LINUX_ERRORS,
    epoch_year=1970,
    first_year=2021,
    i2c_pins={0: (5, 4), 1: (7, 6)},
    spi_pins={0: (18, 19, 16), 1: (10, 11, 8)},
    uart_pins={0: (0, 1), 1: (4, 5)},
    heap_areas_bytes=(233_024,),
    absent_modules=(*_NOT_ON_RP2, *_NEED_RADIO),
    named_pins={**_RP2_PINS, "GP25": 25, "LED": 25},
)
PICO_W = replace(
    _PICO,
    machine="Raspberry Pi Pico W with RP2040",
    build="RPI_PICO_W",
    disk_bytes=848 * 1024,
    heap_areas_bytes=(205_440,),
    absent_modules=_NOT_ON_RP2,
    named_pins={**_RP2_PINS, "LED": 32, "WL_GPIO0": 32, "WL_GPIO1": 33, "WL_GPIO2": 34},
    radio_pins=range(32, 35),
)
_BY_MCU = {
    "esp32": _ESP32,
    "esp32c3": replace(
        _ESP32,
        machine="ESP32C3 module with ESP32C3",
        build="ESP32_GENERIC_C3",
        clocks_mhz=(20, 40, 80, 160),
        i2c_pins={0: (9, 8)},
        spi_pins={1: (6, 7, 2)},
        uart_pins={0: (21, 20), 1: (10, 9)},
        heap_areas_bytes=(64_000, 114_688),
        absent_pins=range(14, 20),
    ),
    "esp32s3": replace(
        _ESP32,
        machine="Generic ESP32S3 module with ESP32S3",
        build="ESP32_GENERIC_S3",
        disk_bytes=6 * 2**20,
        i2c_pins={0: (9, 8), 1: (9, 8)},
        spi_pins={1: (12, 11, 13), 2: (36, 35, 37)},
        uart_pins={0: (43, 44), 1: (10, 9), 2: (None, None)},
        heap_areas_bytes=(64_000, 163_840),
        absent_pins=range(26, 33),
    ),
    "rp2040": _PICO,
}


def port_of(mcu: str, part_type: str = "") -> Port:
    return PICO_W if part_type == "board-pi-pico-w" else _BY_MCU[mcu]
