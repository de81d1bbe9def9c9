"""What the two AVR bootloaders share: the chip's memories, and the form of a session."""

from dataclasses import dataclass
from typing import Protocol

ERASED = b"\xff"


class Memory:
    """Flash or EEPROM, as a bootloader sees it.

    Addresses wrap around, as on the chip. Writes from `locked_from` on are ignored, as lock bits do.
    """

    def __init__(self, size: int, locked_from: int | None = None) -> None:
        self.contents = bytearray(ERASED * size)
        self._locked_from = size if locked_from is None else locked_from

    def read(self, address: int, count: int) -> bytes:
        return bytes(self.contents[(address + offset) % len(self.contents)] for offset in range(count))

    def write(self, address: int, data: bytes) -> None:
        for offset, byte in enumerate(data):
            if (place := (address + offset) % len(self.contents)) < self._locked_from:
                self.contents[place] = byte

    def erase(self) -> None:
        self.contents[: self._locked_from] = ERASED * self._locked_from


@dataclass(frozen=True)
class AvrMemories:
    signature: bytes
    page_bytes: int
    flash: Memory
    eeprom: Memory

    @property
    def is_blank(self) -> bool:
        return self.flash.contents.startswith(ERASED * 2)

    def write_page(self, address: int, data: bytes) -> None:
        """The whole page is erased first."""
        self.flash.write(address - address % self.page_bytes, ERASED * self.page_bytes)
        self.flash.write(address, data)


class AvrBootloader(Protocol):
    """One stay in the bootloader, from a reset."""

    is_uploading: bool
    """A command has come that no person would have typed."""
    has_left: bool
    """It was told to leave, or was sent something that is not its protocol."""

    def __init__(self, memories: AvrMemories) -> None: ...

    def receive(self, data: bytes) -> bytes:
        """The answers to the commands that these bytes complete."""

    @staticmethod
    def is_uploader(opening: bytes) -> bool:
        """Whether the first bytes of a connection are surely an upload tool's greeting."""
