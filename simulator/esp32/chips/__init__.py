"""The chips, as data."""

from dataclasses import replace
from importlib import import_module

from simulator.boards.board import Board
from simulator.errors import NotSimulated
from simulator.esp32.chips import buses, pins
from simulator.esp32.spec import ChipSpec

CHIP_NAMES = ("esp32", "esp32c3", "esp32s3")


def chip_of(board: Board) -> ChipSpec:
    """Only this chip's file, and so only its instruction set, is imported."""
    if board.mcu not in CHIP_NAMES:
        raise NotSimulated(
            f"Images for the {board.title} cannot be run. Those for the ESP32, ESP32-C3 and ESP32-S3 can."
        )
    chip: ChipSpec = import_module(f"{__name__}.{board.mcu}").CHIP
    added = (*pins.PERIPHERALS[chip.name], *buses.PERIPHERALS[chip.name])
    return replace(chip, peripherals=(*chip.peripherals, *added))
