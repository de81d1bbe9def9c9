"""A board's variant: the headers with its pin names and its chip's settings.

The pin names are those of an installed Arduino-ESP32 core where it has the board, and else from our table.
"""

from dataclasses import dataclass
from pathlib import Path

from device_tools.build.locations import Locations, newest_first
from device_tools.support.snapshot import key_of, read_source
from device_tools.support.sources import subfolders
from device_tools.toolchain.properties import parse_properties, subtree
from simulator.boards.catalog import Board, known_board
from simulator.boards.esp32_variants import Variant, find_variant
from simulator.support.atomic_files import atomic_file
from simulator.support.cache import cache_folder

_MACROS = ("RX1", "TX1", "RX2", "TX2", "PIN_NEOPIXEL")


@dataclass(frozen=True)
class SketchBoard:
    """An ESP32 board as a sketch is compiled for it."""

    devkit: Board
    """The simulated board that has its chip."""
    fqbn: str
    macro: str
    row: Variant | None = None
    installed: Path | None = None
    """The variant's folder in an installed core."""
    has_psram: bool = False

    @classmethod
    def of_devkit(cls, devkit: Board) -> "SketchBoard":
        return cls(devkit, devkit.fqbn, f"{devkit.mcu.upper()}_DEV")


def sketch_board(name: str, locations: Locations) -> SketchBoard | None:
    """The board with this short name or FQBN, if its chip is a simulated ESP32."""
    devkit, row = known_board(name), find_variant(name)
    if devkit and not row:
        return SketchBoard.of_devkit(devkit) if "sketch" in devkit.engines else None
    if installed := _installed(name, locations):
        return installed
    return SketchBoard(devkit, row.fqbn, row.macro, row, None, row.has_psram) if devkit and row else None


def _installed(name: str, locations: Locations) -> SketchBoard | None:
    parts = name.strip().split(":")[:3]
    if len(parts) < 3 or parts[1] != "esp32":
        return None
    vendor, _, board_id = parts
    vendors = (each for each in subfolders(locations.data / "packages") if each.name == vendor)
    cores = [core for each in vendors for core in newest_first(subfolders(each / "hardware" / "esp32"))]
    cores += newest_first(each for each in subfolders(locations.aily / "sdk") if "esp32" in each.name)
    for core in cores:
        # The file has some 50,000 lines.
        lines = (read_source(str(core / "boards.txt")) or b"").decode("utf-8-sig", "replace").split("\n")
        own = "\n".join(line for line in lines if line.startswith(f"{board_id}."))
        settings = subtree(parse_properties(own), f"{board_id}.build")
        devkit = known_board(f"esp32:esp32:{settings.get('mcu')}")
        folder = core / "variants" / settings.get("variant", "")
        defines = settings.get("defines", "")
        # With a remap, as on the Nano ESP32, a sketch's pin numbers are not the chip's.
        if devkit and (folder / "pins_arduino.h").is_file() and "BOARD_HAS_PIN_REMAP" not in own:
            macro = settings.get("board", "ESP32_DEV")
            return SketchBoard(devkit, ":".join(parts), macro, None, folder, "BOARD_HAS_PSRAM" in defines)
    return None


def write_variant(board: SketchBoard) -> Path:
    """Gives the folder of its headers, in the cache."""
    pins = [f'#include "{board.installed.as_posix()}/pins_arduino.h"'] if board.installed else _pins(board)
    headers = {
        "pins_arduino.h": ["#include <stdint.h>", '#include "sdkconfig.h"', *pins],
        "sdkconfig.h": _settings(board.devkit),
    }
    folder = cache_folder("esp32") / f"{board.devkit.mcu}-{key_of(headers)[:8]}"
    for name, lines in headers.items():
        content = "\n".join(["#pragma once", *lines, ""]).encode()
        if read_source(str(folder / name)) != content:
            folder.mkdir(parents=True, exist_ok=True)
            with atomic_file(folder / name) as file:
                file.write(content)
    return folder


def _pins(board: SketchBoard) -> list[str]:
    devkit = board.devkit
    own = board.row.named_pins() if board.row else {}
    numbered = [(pin, pin.gpio) for pin in devkit.pins if pin.gpio is not None]
    named = {name: gpio for name, gpio in devkit.default_pins.items() if not name.endswith("LED")}
    for pin, gpio in numbered:
        if pin.adc and "A0" not in own:
            # The C3 has one channel of ADC2, which follows the five of ADC1.
            named[f"A{gpio if devkit.mcu == 'esp32c3' else 10 * (pin.adc[0] - 1) + pin.adc[1]}"] = gpio
        if pin.touch is not None:
            named[f"T{pin.touch}"] = gpio
        if pin.dac:
            named[f"DAC{pin.dac}"] = gpio
    # The core's variant for the first ESP32's DevKit has no LED_BUILTIN.
    led = own.pop("LED", None)
    rgb = own.pop("RGB_LED", None) if board.row else devkit.default_pins.get("RGB_LED")
    lines = [
        f"#define {name} {gpio}" if name in _MACROS else f"static const uint8_t {name} = {gpio};"
        for name, gpio in (named | own).items()
    ]
    if rgb is not None:
        lines += [f"#define PIN_RGB_LED {rgb}", f"#define PIN_NEOPIXEL {rgb}"]
        lines += ["#define RGB_BUILTIN LED_BUILTIN", "#define RGB_BRIGHTNESS 64"]
        # As in the core, an RGB LED answers to a number past the last pin.
        led = max(gpio for _, gpio in numbered) + 1 + rgb
    if led is not None:
        lines += [f"static const uint8_t LED_BUILTIN = {led};", "#define LED_BUILTIN LED_BUILTIN"]
        lines += ["#define BUILTIN_LED LED_BUILTIN"]
    return lines


def _settings(devkit: Board) -> list[str]:
    settings = {
        "IDF_TARGET": f'"{devkit.mcu}"',
        f"IDF_TARGET_{devkit.mcu.upper()}": 1,
        "ESP_CONSOLE_UART_TX_GPIO": devkit.default_pins["TX"],
        "ESP_CONSOLE_UART_RX_GPIO": devkit.default_pins["RX"],
        "FREERTOS_HZ": 1000,
        "FREERTOS_NUMBER_OF_CORES": devkit.cores,
        "ARDUINO_RUNNING_CORE": devkit.cores - 1,
        **({"FREERTOS_UNICORE": 1} if devkit.cores == 1 else {}),
    }
    return [f"#define CONFIG_{name} {value}" for name, value in settings.items()]
