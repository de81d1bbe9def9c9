"""Turns an ESP32 program's ELF file into the image that is flashed, and tells its chip."""

from collections.abc import Iterable
from typing import NamedTuple

from simulator.boards.link import ESP_LAYOUTS
from simulator.errors import InputError
from simulator.images.elf import RISC_V, XTENSA, Elf, Section
from simulator.images.esp_format import HEADER, SEGMENT_HEADER, Image, Segment, write_image

_PAGE_BYTES = 0x10000
"""Of the flash MMU. A mapped segment has the same place within a page of the image as in memory."""
_LONGEST_RAM_GAP = 256
_SPARE_DATA_OFFSET, _DESCRIPTION_BYTES = 0x300020, 256
_TARGET_SYMBOL = "IDF_TARGET_"
_COMPARED_BYTES = 1024


class _Addresses(NamedTuple):
    machine: str
    IRAM: range
    IROM: range
    DROM: range


# From ESP-IDF's soc.h. IROM and DROM are the windows through which code and data are read from flash.
_CHIPS = {
    "esp32": _Addresses(
        XTENSA, range(0x40070000, 0x400C2000), range(0x400D0000, 0x40400000), range(0x3F400000, 0x3F800000)
    ),
    "esp32s2": _Addresses(
        XTENSA, range(0x40020000, 0x40070000), range(0x40080000, 0x40800000), range(0x3F000000, 0x3FF80000)
    ),
    "esp32c3": _Addresses(
        RISC_V, range(0x4037C000, 0x403E0000), range(0x42000000, 0x42800000), range(0x3C000000, 0x3C800000)
    ),
    "esp32s3": _Addresses(
        XTENSA, range(0x40370000, 0x403E0000), range(0x42000000, 0x44000000), range(0x3C000000, 0x3E000000)
    ),
}


def chip_of_elf(elf: Elf) -> str:
    """As esptool names it. ESP-IDF records it, and otherwise the code's lowest address tells."""
    for symbol in elf.symbols(absolute=True):
        if (chip := symbol.name.removeprefix(_TARGET_SYMBOL).lower()) in ESP_LAYOUTS:
            return chip
    lowest = min((each.address for each in elf.sections() if each.is_code), default=0)
    alike = {chip: each for chip, each in _CHIPS.items() if each.machine == elf.machine}
    fitting = [chip for chip, each in alike.items() if lowest in each.IRAM]
    fitting += [chip for chip, each in alike.items() if lowest in each.IROM]
    if not fitting:
        raise InputError(f"its {elf.machine} code at {lowest:#x} is not for an ESP32, ESP32-C3 or ESP32-S3")
    return fitting[0]


def image_of_elf(elf: Elf, chip: str) -> bytes:
    """The application or bootloader image. The error's text is a clause."""
    windows = (_CHIPS[chip].DROM, _CHIPS[chip].IROM)
    sections = sorted(elf.sections())
    if [any(each.address in window for each in sections) for window in windows] == [False, True]:
        # ESP-IDF's bootloader aborts unless it maps both data and code. Zeros serve as a description.
        sections.append(Section(windows[0].start + _SPARE_DATA_OFFSET, bytes(_DESCRIPTION_BYTES), False))
    segments: list[Segment] = []
    # The data comes first, since the bootloader reads the application's description at its start.
    for window in windows:
        for mapped in _joined((each for each in sections if each.address in window), len(window)):
            at = HEADER.size + sum(SEGMENT_HEADER.size + len(each.data) for each in segments)
            if gap := (mapped.address - at - SEGMENT_HEADER.size) % _PAGE_BYTES:
                segments.append(Segment(0, bytes((gap - SEGMENT_HEADER.size) % _PAGE_BYTES)))
            segments.append(mapped)
    in_ram = (each for each in sections if not any(each.address in window for window in windows))
    return write_image(ESP_LAYOUTS[chip], elf.entry, [*segments, *_joined(in_ram, _LONGEST_RAM_GAP)])


def _joined(sections: Iterable[Section], longest_gap: int) -> list[Segment]:
    """Sections that lie close together, as one segment of whole words."""
    runs: list[tuple[int, bytearray]] = []
    for address, data, _ in sections:
        if not runs or address - runs[-1][0] - len(runs[-1][1]) > longest_gap:
            runs.append((address - address % 4, bytearray()))
        start, run = runs[-1]
        run += bytes(max(0, address - start - len(run)))
        run[address - start : address - start + len(data)] = data
    return [Segment(start, bytes(run) + bytes(-len(run) % 4)) for start, run in runs]


def is_loaded_by_rom(image: Image) -> bool:
    """Whether it lies wholly in RAM, as a bootloader does, so that the ROM can start it alone."""
    chip = _CHIPS[image.layout.chip]
    return not any(address in chip.IROM or address in chip.DROM for address in image.addresses)


def describes(elf: Elf, image: bytes) -> bool:
    """Whether the ELF file is of the very build that the image is of."""
    code = max(
        (each for each in elf.sections() if each.is_code), key=lambda each: len(each.data), default=None
    )
    if code is None:
        return False
    # An image may hold code for RAM in several pieces, and holds mapped code whole.
    is_mapped = any(code.address in each.IROM for each in _CHIPS.values())
    sample = code.data if is_mapped else code.data[:_COMPARED_BYTES]
    return sample in image
