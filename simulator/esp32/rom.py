"""The mask ROM's content, from the ELF file that Espressif publishes."""

import struct
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from pathlib import Path

from simulator.errors import InputError
from simulator.images.elf import Elf, Section

_DATA_RECORD = struct.Struct("<III4x")
"""The start and end of some variables in RAM, and where in the ROM their first values are."""
_SHT_PROGBITS = 1
_DATA_TABLE = ("_data_start", "_data_end")


@dataclass(frozen=True)
class Rom:
    """What is in memory at power-on. A bare program can stand in for the ROM."""

    chunks: Sequence[tuple[int, bytes]]
    """Each with its address."""
    elf: bytes = b""
    """The mask ROM's file. A bare program has none, and is itself the application."""


class _RomElf(Elf):
    def all_sections(self) -> list[Section]:
        """The file marks its variables, and some of its tables, as taking no memory."""
        return [
            Section(address, self._slice(offset, size), False)
            for kind, _, address, offset, size, _ in self._sections
            if kind == _SHT_PROGBITS and address and size
        ]


def read_rom(path: Path) -> Rom:
    try:
        return _parsed(path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read the ROM file {path}: {error.strerror}.") from None
    except InputError as error:
        raise InputError(f"{path} cannot be used as the chip's ROM: {error}.") from None


@lru_cache(maxsize=1)
def _parsed(content: bytes) -> Rom:
    elf = _RomElf(content)
    sections = elf.all_sections()
    symbols = chain(elf.symbols(), elf.symbols(absolute=True))
    table = {each.name: each.address for each in symbols if each.name in _DATA_TABLE}
    if len(table) < len(_DATA_TABLE):
        raise InputError("it is not one of Espressif's ROM files")
    return Rom([*(each[:2] for each in sections), *_first_values(sections, table)], content)


def _first_values(sections: list[Section], table: Mapping[str, int]) -> Iterable[tuple[int, bytes]]:
    """The file has them at their addresses in RAM, but the reset code copies them from the ROM."""
    records = _read(sections, *(table[name] for name in _DATA_TABLE))
    for start, end, source in _DATA_RECORD.iter_unpack(records):
        yield source, _read(sections, start, end)


def _read(sections: list[Section], start: int, end: int) -> bytes:
    found = bytearray(end - start)
    for address, data, _ in sections:
        first, last = max(start, address), min(end, address + len(data))
        if first < last:
            found[first - start : last - start] = data[first - address : last - address]
    return bytes(found)
