"""The simulator's platform for an ESP32 board: its macros, its pins and the compiler."""

import os
from importlib.util import find_spec
from pathlib import Path

import firmware_stubs
from device_tools.build.compile_target import CompileTarget
from device_tools.errors import ToolchainError
from device_tools.support.extras import install_line
from device_tools.support.snapshot import key_of, read_source, stamp
from device_tools.toolchain.identity import Toolchain
from simulator.boards.catalog import Board
from simulator.support.atomic_files import atomic_file
from simulator.support.cache import cache_folder

PLATFORM = Path(firmware_stubs.__file__).parent / "esp32"

_SYSTEM_INCLUDES = (
    "libcxx/include",
    "libcxxabi/include",
    "include",
    "libc/include/wasm-wasi-musl",
    "libc/include/generic-musl",
)
_DEBUG_LEVELS = ("none", "error", "warn", "info", "debug", "verbose")


def find_zig() -> Path:
    """The program of the package ziglang, which has clang, its linker and the C library's sources."""
    package = find_spec("ziglang")
    if package is None or package.origin is None:
        raise ToolchainError(
            f"Simulating an ESP32 sketch needs the extra `esp32`. Install it with: {install_line('esp32')}"
        )
    return Path(package.origin).with_name("zig.exe" if os.name == "nt" else "zig")


def _toolchain(zig: Path) -> Toolchain:
    includes = tuple(str(zig.parent / "lib" / name) for name in _SYSTEM_INCLUDES)
    return Toolchain("zig", includes, key_of(zig, stamp(str(zig))))


def esp32_target(board: Board, name: str) -> CompileTarget:
    """`name` is the user's for it, and may be an FQBN with options."""
    zig, variant = find_zig(), _write_variant(board)
    options = dict(each.partition("=")[::2] for each in "".join(name.split(":")[3:]).split(","))
    board_macro = f"{board.mcu.upper()}_DEV"
    macros = [
        "ARDUINO=10607",
        "ARDUINO_ARCH_ESP32",
        f"ARDUINO_{board_macro}",
        f'ARDUINO_BOARD="{board_macro}"',
        f'ARDUINO_VARIANT="{board.mcu}"',
        "ESP32=ESP32",
        "ESP_PLATFORM",
        f"F_CPU={board.clock_hz}L",
    ]
    if options.get("DebugLevel") in _DEBUG_LEVELS:
        macros.append(f"CORE_DEBUG_LEVEL={_DEBUG_LEVELS.index(options['DebugLevel'])}")
    defined = " ".join(f"'-D{macro}'" for macro in macros)
    compiling = f"{{zig}} clang -c {defined} {{includes}} {{source_file}} -o {{object_file}}"
    return CompileTarget(
        fqbn=board.fqbn,
        properties={
            "build.mcu": board.mcu,
            "build.f_cpu": str(board.clock_hz),
            "upload.maximum_size": str(board.flash_bytes),
            "upload.maximum_data_size": str(board.ram_bytes),
            "recipe.ar.pattern": "{zig} ar rcs core.a {object_file}",
            **{f"recipe.{language}.o.pattern": compiling for language in ("c", "cpp", "S")},
        },
        paths={"zig": str(zig)},
        platforms=(PLATFORM, variant),
        core_folders=(PLATFORM / "core", variant),
        compiler_folder=zig.parent,
        architecture="esp32",
        toolchain=_toolchain(zig),
    )


def _write_variant(board: Board) -> Path:
    headers = {"pins_arduino.h": _pins_header(board), "sdkconfig.h": _settings_header(board)}
    folder = cache_folder("esp32") / f"{board.mcu}-{key_of(headers)[:8]}"
    for name, lines in headers.items():
        content = "\n".join(["#pragma once", *lines, ""]).encode()
        if read_source(str(folder / name)) != content:
            folder.mkdir(parents=True, exist_ok=True)
            with atomic_file(folder / name) as file:
                file.write(content)
    return folder


def _pins_header(board: Board) -> list[str]:
    numbered = [(pin, pin.gpio) for pin in board.pins if pin.gpio is not None]
    count = max(gpio for _, gpio in numbered) + 1
    named = {name: gpio for name, gpio in board.default_pins.items() if not name.endswith("LED")}
    for pin, gpio in numbered:
        if pin.adc:
            # The C3 has one channel of ADC2, which follows the five of ADC1.
            named[f"A{gpio if board.mcu == 'esp32c3' else 10 * (pin.adc[0] - 1) + pin.adc[1]}"] = gpio
        if pin.touch is not None:
            named[f"T{pin.touch}"] = gpio
        if pin.dac:
            named[f"DAC{pin.dac}"] = gpio
    lines = ["#include <stdint.h>", '#include "sdkconfig.h"']
    lines += [f"static const uint8_t {name} = {gpio};" for name, gpio in named.items()]
    rgb = board.default_pins.get("RGB_LED")
    if rgb is not None:
        lines += [f"#define PIN_RGB_LED {rgb}", f"#define PIN_NEOPIXEL {rgb}"]
        lines += ["#define RGB_BUILTIN LED_BUILTIN", "#define RGB_BRIGHTNESS 64"]
    # As in the core, an RGB LED answers to a number past the last pin. Some of the first ESP32's variants
    # have no LED_BUILTIN, so a sketch may define its own.
    led = board.default_pins["LED"] if rgb is None else count + rgb
    lines += ["#ifndef SIM_OWN_LED_BUILTIN", f"static const uint8_t LED_BUILTIN = {led};", "#endif"]
    return [*lines, "#define BUILTIN_LED LED_BUILTIN"]


def _settings_header(board: Board) -> list[str]:
    settings = {
        "IDF_TARGET": f'"{board.mcu}"',
        f"IDF_TARGET_{board.mcu.upper()}": 1,
        "FREERTOS_HZ": 1000,
        "FREERTOS_NUMBER_OF_CORES": board.cores,
        "ARDUINO_RUNNING_CORE": board.cores - 1,
        **({"FREERTOS_UNICORE": 1} if board.cores == 1 else {}),
    }
    return [f"#define CONFIG_{name} {value}" for name, value in settings.items()]
