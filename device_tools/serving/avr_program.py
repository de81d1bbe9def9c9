"""Moves a program between an AVR's memories and its engine. Serving knows nothing else of that engine."""

from dataclasses import replace

from simulator.avr.engine import AvrEngine
from simulator.bootloaders.avr import ERASED, AvrMemories
from simulator.circuit.board import BoardPart
from simulator.engine import Engine
from simulator.engines import install_avr
from simulator.images.firmware import Firmware


def start(part: BoardPart, memories: AvrMemories, last: Firmware, *, has_old_bootloader: bool) -> None:
    """While the flash is as `last` has it, its symbols still serve to find and place faults."""
    flash = bytes(memories.flash.contents.rstrip(ERASED))
    program = last if flash == last.flash.rstrip(ERASED) else Firmware(flash)
    image = replace(program, eeprom=bytes(memories.eeprom.contents))
    install_avr(part, image, has_old_bootloader=has_old_bootloader)


def has_old_bootloader(engine: Engine | None) -> bool:
    return isinstance(engine, AvrEngine) and engine.has_old_bootloader


def save(engine: Engine, memories: AvrMemories) -> Firmware:
    """Gives the firmware with which the engine started."""
    assert isinstance(engine, AvrEngine)
    memories.flash.contents[:] = engine.flash
    memories.eeprom.contents[:] = engine.eeprom
    return engine.firmware


def unread_bytes(engine: Engine) -> int:
    assert isinstance(engine, AvrEngine)
    return engine.unread_bytes
