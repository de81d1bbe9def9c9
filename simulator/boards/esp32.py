"""The ESP32 boards. Pin rules are from ESP-IDF's GPIO summaries, default pins from Arduino-ESP32."""

from collections.abc import Mapping
from dataclasses import replace

from simulator.boards import link
from simulator.boards.board import Board, BoardPin
from simulator.boards.esp32_variants import VARIANTS
from simulator.boards.gpio import numbered_aliases, numbered_pins

_ADAPTERS = (link.CP210X, link.CH340, link.CH343, link.CH9102)
_RESET_NAMES = {"EN": "RESET", "RST": "RESET", "3.3V": "3V3"}


def _board(
    name: str,
    title: str,
    pins: tuple[BoardPin, ...],
    defaults: Mapping[str, int],
    *,
    part_types: tuple[str, ...],
    platformio_ids: tuple[str, ...],
    own_usb: tuple[link.UsbId, ...] = (),
    labels: Mapping[str, int] | None = None,
    clock_hz: int = 240_000_000,
) -> Board:
    chip = name.replace("-", "")
    uart = {label: defaults[label[:2]] for label in ("TX", "RX", "TX0", "RX0")}
    return Board(
        name=name,
        title=title,
        fqbn=f"esp32:esp32:{chip}",
        mcu=chip,
        clock_hz=clock_hz,
        volts=3.3,
        flash_bytes=1_310_720,  # One application partition of the default table.
        ram_bytes=327_680,
        eeprom_bytes=0,
        pins=pins,
        part_types=part_types,
        rails={"GND": 0, "3V3": 3.3, "5V": 5, "VIN": 5},
        aliases=numbered_aliases(pins, {**uart, **(labels or {})}) | _RESET_NAMES,
        upload=link.Upload("esptool", (460_800, 115_200), esp=link.ESP_LAYOUTS[chip]),
        lines=link.RESET_BY_RTS,
        usb_ids=(*own_usb, *_ADAPTERS),
        platformio_ids=platformio_ids,
        engines=("sketch",) if name == "esp32-s2" else ("sketch", "micropython"),
        other_fqbns=tuple(each.fqbn.lower() for each in VARIANTS if each.mcu == chip),
        cores=2 if name in ("esp32", "esp32-s3") else 1,
        default_pins=defaults,
    )


_ESP32_DEFAULTS = {
    "SDA": 21,
    "SCL": 22,
    "SCK": 18,
    "MOSI": 23,
    "MISO": 19,
    "SS": 5,
    "TX": 1,
    "RX": 3,
    "LED": 2,
}
_ESP32 = _board(
    "esp32",
    "ESP32 DevKit",
    numbered_pins(
        "GPIO",
        (*range(20), 21, 22, 23, 25, 26, 27, *range(32, 40)),
        _ESP32_DEFAULTS,
        adc={1: (36, 37, 38, 39, 32, 33, 34, 35), 2: (4, 0, 2, 15, 13, 12, 14, 27, 25, 26)},
        touch={gpio: pad for pad, gpio in enumerate((4, 0, 2, 15, 13, 12, 14, 27, 33, 32))},
        dac=(25, 26),
        input_only=range(34, 40),
        flash=range(6, 12),
        strapping=(0, 2, 5, 12, 15),
    ),
    _ESP32_DEFAULTS,
    part_types=("board-esp32-devkit-c-v4", "wokwi-esp32-devkit-v1", "board-esp32-devkit-v1"),
    platformio_ids=("esp32dev", "az-delivery-devkit-v4", "esp-wrover-kit", "node32s", "rymcu-esp32-devkitc"),
    labels={"VP": 36, "VN": 39, "RX2": 16, "TX2": 17, "CLK": 6, "CMD": 11},
)
ESP32 = replace(
    _ESP32,
    # On the DevKitC, D0 to D3 are the flash's data lines.
    part_aliases={"board-esp32-devkit-c-v4": {"D0": "GPIO7", "D1": "GPIO8", "D2": "GPIO9", "D3": "GPIO10"}},
)

_C3_DEFAULTS = {"SDA": 8, "SCL": 9, "SCK": 4, "MOSI": 6, "MISO": 5, "SS": 7, "TX": 21, "RX": 20, "RGB_LED": 8}
ESP32_C3 = _board(
    "esp32-c3",
    "ESP32-C3 DevKitM-1",
    numbered_pins(
        "GPIO", range(22), _C3_DEFAULTS, adc={1: range(5), 2: (5,)}, flash=range(12, 18), strapping=(2, 8, 9)
    ),
    _C3_DEFAULTS,
    part_types=("board-esp32-c3-devkitm-1",),
    platformio_ids=(
        "esp32-c3-devkitm-1",
        "esp32-c3-devkitc-02",
        "rymcu-esp32-c3-devkitm-1",
        "weactstudio_esp32c3coreboard",
    ),
    own_usb=(link.ESPRESSIF_USB_JTAG,),
    clock_hz=160_000_000,
)

_S_ADC = {1: range(1, 11), 2: range(11, 21)}
_S_TOUCH = {gpio: gpio for gpio in range(1, 15)}
# GPIO26 is on the same bus, but selects PSRAM, which not every module has.
_S_FLASH = range(27, 33)

_S3_DEFAULTS = {
    "SDA": 8,
    "SCL": 9,
    "SCK": 12,
    "MOSI": 11,
    "MISO": 13,
    "SS": 10,
    "TX": 43,
    "RX": 44,
    "RGB_LED": 48,
}
ESP32_S3 = _board(
    "esp32-s3",
    "ESP32-S3 DevKitC-1",
    numbered_pins(
        "GPIO",
        (*range(22), *range(26, 49)),
        _S3_DEFAULTS,
        adc=_S_ADC,
        touch=_S_TOUCH,
        flash=_S_FLASH,
        strapping=(0, 3, 45, 46),
    ),
    _S3_DEFAULTS,
    part_types=("board-esp32-s3-devkitc-1",),
    platformio_ids=(
        "esp32-s3-devkitc-1",
        "esp32-s3-devkitm-1",
        "freenove_esp32_s3_wroom",
        "rymcu-esp32-s3-devkitc-1",
    ),
    own_usb=(link.ESPRESSIF_USB_JTAG,),
)

_S2_DEFAULTS = {
    "SDA": 8,
    "SCL": 9,
    "SCK": 36,
    "MOSI": 35,
    "MISO": 37,
    "SS": 34,
    "TX": 43,
    "RX": 44,
    "RGB_LED": 18,
}
ESP32_S2 = _board(
    "esp32-s2",
    "ESP32-S2 DevKitM-1",
    numbered_pins(
        "GPIO",
        (*range(22), *range(26, 47)),
        _S2_DEFAULTS,
        adc=_S_ADC,
        touch=_S_TOUCH,
        dac=(17, 18),
        input_only=(46,),
        flash=_S_FLASH,
        strapping=(0, 45, 46),
    ),
    _S2_DEFAULTS,
    part_types=("board-esp32-s2-devkitm-1",),
    platformio_ids=("esp32-s2-saola-1", "esp32-s2-kaluga-1", "nodemcu-32s2"),
    own_usb=(link.UsbId(0x303A, 0x0002),),
)
