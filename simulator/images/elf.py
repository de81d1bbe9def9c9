"""The segments and symbols of a 32-bit little-endian ELF file. Importing pyelftools takes too long."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from simulator.errors import InputError

# From the System V ABI. Fields that are not needed are padding here.
_HEADER = struct.Struct("<4s14xH8xIII4xH2xH2x")
_SEGMENT = struct.Struct("<II4xII12x")
_SECTION = struct.Struct("<4xI8xIII12x")
_SYMBOL = struct.Struct("<IIIBxH")
_MAGIC = b"\x7fELF"
_EM_AVR, _PT_LOAD, _SHT_SYMTAB = 83, 1, 2
_OTHER_MACHINES = {3: "x86", 40: "ARM", 62: "x64", 183: "AArch64"}
_FIRST_RESERVED_SECTION = 0xFF00
_LONGEST_NAME_BYTES = 1024


class Symbol(NamedTuple):
    name: str
    address: int
    size: int


class AvrElf:
    """An AVR program's ELF file.

    Raises InputError, with a clause that says what is wrong.
    """

    def __init__(self, content: bytes) -> None:
        self._content = content
        magic, machine, segments_at, sections_at, self.flags, segments, sections = _HEADER.unpack(
            self._slice(0, _HEADER.size)
        )
        if magic != _MAGIC:
            raise InputError("it is no ELF file")
        if machine != _EM_AVR:
            name = _OTHER_MACHINES.get(machine, "another processor")
            raise InputError(f"it is built for {name}, and only AVR machine code is simulated")
        self._segments = list(_SEGMENT.iter_unpack(self._slice(segments_at, segments * _SEGMENT.size)))
        self._sections = list(_SECTION.iter_unpack(self._slice(sections_at, sections * _SECTION.size)))

    def _slice(self, offset: int, size: int) -> bytes:
        if offset + size > len(self._content):
            raise InputError("it is cut off, or no ELF file")
        return self._content[offset : offset + size]

    def chunks(self) -> Iterator[tuple[int, bytes]]:
        """What is loaded, and at which address."""
        for kind, offset, address, size in self._segments:
            if kind == _PT_LOAD:
                yield address, self._slice(offset, size)

    def symbols(self) -> Iterator[Symbol]:
        """Those that stand for a place in memory. A stripped file has none."""
        table = next((each for each in self._sections if each[0] == _SHT_SYMTAB), None)
        if table is None:
            return
        _, offset, size, names_section = table
        if names_section >= len(self._sections) or size % _SYMBOL.size:
            raise InputError("its symbol table is damaged")
        names = self._slice(*self._sections[names_section][1:3])
        for name_at, address, length, _, section in _SYMBOL.iter_unpack(self._slice(offset, size)):
            if name_at and 0 < section < _FIRST_RESERVED_SECTION:
                name = names[name_at : name_at + _LONGEST_NAME_BYTES].partition(b"\0")[0]
                yield Symbol(name.decode(errors="replace"), address, length)
