"""Compiles a project's custom chips, with the compiler and the C library of ESP32 sketches."""

import json
import re
import shutil
from pathlib import Path

from device_tools.build.compiler import Unit, compile_unit, products_of, scan
from device_tools.build.context import BuildContext, Rejected
from device_tools.build.diagnostics import printable
from device_tools.build.esp32.system import c_library
from device_tools.build.esp32.target import PLATFORM, esp32_target
from device_tools.build.esp32.variant import SketchBoard
from device_tools.errors import ProjectError
from device_tools.support.project_files import require_inside
from device_tools.support.snapshot import key_of
from device_tools.toolchain.store import Record
from simulator.boards.esp32 import ESP32
from simulator.parts.custom_chip import ChipDesign
from simulator.support.job import Job

_INCLUDES = (PLATFORM / "chips",)
_OPTIONS = ("--no-entry", "--export=chip_init", "--export-table")
_LACKING = re.compile(rb"\b(?:(?:uart|spi|framebuffer|attr_string)_init|symbol_resolve)(?=\s*\()")
_ERROR = re.compile(r"^.*\berror: .*", re.MULTILINE)


def build_chip(source: Path, job: Job) -> ChipDesign:
    """`source` is NAME.chip.c, beside NAME.chip.json. Raises ProjectError."""
    pins, ranges = _read_description(require_inside(source.with_suffix(".json"), job))
    context = BuildContext(esp32_target(SketchBoard.of_devkit(ESP32), ESP32.name), job)
    text = context.snapshot.content(str(require_inside(source, job))) or b""
    if lacking := _LACKING.search(text):
        raise ProjectError(f"{source}: a custom chip's {lacking[0].decode()} is not simulated.")
    try:
        unit = Unit(source, is_own=True)
        [product] = products_of([compile_unit(context, unit, _INCLUDES, scan(context, unit, _INCLUDES))])
        return ChipDesign(_link(context, product), pins, ranges)
    except Rejected as failure:
        first = _ERROR.search("\n".join(failure.outputs))
        problem = printable(first[0]) if first else "the compiler gave no reason"
        raise ProjectError(f"The custom chip {source.name} does not compile: {problem}") from None


def _read_description(file: Path) -> tuple[tuple[str, ...], dict[str, tuple[float, float]]]:
    try:
        described = json.loads(file.read_bytes())
        pins = tuple(dict.fromkeys(each.strip() for each in described["pins"] if each))
        controls = described.get("controls") or ()
        return pins, {each["id"]: (float(each["min"]), float(each["max"])) for each in controls}
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise ProjectError(
            f"{file} must be JSON with a list of `pins`, and perhaps `controls` with `id`, `min` and `max`."
        ) from None


def _link(context: BuildContext, product: Path) -> bytes:
    key = key_of("chip", context.toolchain.identity, _OPTIONS, product)
    if not (record := context.store.recall(key)):
        command = [context.target.paths["zig"], "wasm-ld", *_OPTIONS, "chip.o", *map(str, c_library(context))]
        with context.store.scratch() as scratch:
            shutil.copyfile(product, scratch / "chip.o")
            finished = context.runner.run([*command, "-o", "chip.wasm"], scratch)
            if not finished.ok:
                raise Rejected(finished.stderr)
            kept = context.store.keep((scratch / "chip.wasm").read_bytes(), ".wasm")
        record = context.store.remember(key, Record(None, {}, {"chip": kept}))
    return record.products["chip"].read_bytes()
