"""The sketch's memory, as host calls read and write it."""

import struct
from typing import Any

from simulator.errors import FirmwareCrash

NULL_BYTES = 65536
"""Nothing lies below this address, so that a null pointer is caught, also with an offset."""
_TEXT_STEP_BYTES = 256
# A pointer that was read from freed memory, with any likely offset. See core/sim/heap.c.
_FROM_FREED_MEMORY = range(0xFEFE0000, 0xFF000000)


def bad_address(address: int, constants: range) -> FirmwareCrash:
    """The fault of an access that the memory refuses."""
    if address < NULL_BYTES:
        return FirmwareCrash("The program used a null pointer.")
    if address in constants:
        return FirmwareCrash(
            "The program wrote to a string literal or a constant, which lies in flash. "
            "Copy it to an array first."
        )
    if address in _FROM_FREED_MEMORY:
        return FirmwareCrash("The program followed a pointer in memory that it had freed.")
    return FirmwareCrash(f"The program used the address {address:#x}, where there is no memory.")


class Memory:
    """The sketch's linear memory.

    A bad pointer raises FirmwareCrash.
    """

    def __init__(self, view: memoryview, constants: range) -> None:
        self._view, self._constants = view, constants

    def read(self, address: int, size: int) -> bytes:
        return bytes(self._span(address, size))

    def write(self, address: int, data: bytes | bytearray) -> None:
        if data and address < self._constants.stop and address + len(data) > self._constants.start:
            raise bad_address(self._constants.start, self._constants)
        self._span(address, len(data))[:] = data

    def fill(self, address: int, room: int, data: bytes | bytearray) -> int:
        """Writes as much as there is room for, and gives how much that was."""
        self.write(address, data[:room])
        return min(room, len(data))

    def unpack(self, layout: str, address: int) -> tuple[Any, ...]:
        """`layout` is for `struct`, such as `<IH`."""
        return struct.unpack(layout, self._span(address, struct.calcsize(layout)))

    def pack(self, layout: str, address: int, *values: Any) -> None:
        self.write(address, struct.pack(layout, *values))

    def text(self, address: int) -> str:
        """A C string. Bytes that are not UTF-8 become surrogate escapes."""
        found = bytearray()
        while (end := found.find(0, max(0, len(found) - _TEXT_STEP_BYTES))) < 0:
            start = address + len(found)
            found += self._span(start, max(1, min(_TEXT_STEP_BYTES, len(self._view) - start)))
        return found[:end].decode(errors="surrogateescape")

    def _span(self, address: int, size: int) -> memoryview:
        if size and (address < NULL_BYTES or address + size > len(self._view)):
            raise bad_address(address, range(0))
        return self._view[address : address + size]
