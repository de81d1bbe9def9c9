"""The PSRAM chip that some modules have. It answers both as a quad and as an octal one of AP Memory."""

from simulator.boards.esp32_memory import MOST_PSRAM_BYTES
from simulator.cpu32.memory_map import Storage
from simulator.errors import InputError
from simulator.images.esp_format import MIB

_QUAD_READS, _QUAD_WRITES, _READ_ID = (0x03, 0x0B, 0xEB), (0x02, 0x38), 0x9F
_OCTAL_READ, _OCTAL_WRITE, _READ_MODE, _WRITE_MODE = 0x0000, 0x8080, 0x4040, 0xC0C0
_MAKER, _GOOD_DIE = 0x0D, 0x5D
_SIZE_CODES = {2 * MIB: (0x02, 0x90), 4 * MIB: (0x22, 0x91), MOST_PSRAM_BYTES: (0x52, 0x93)}
"""The first byte of a quad chip's EID, and an octal chip's mode register 2."""
PSRAM_SIZES = tuple(_SIZE_CODES)
_REST_OF_EID = b"\xff" * 5


class PsramChip:
    def __init__(self, storage: Storage, size: int) -> None:
        """A size of 0 is a module without one."""
        if size and size not in _SIZE_CODES:
            raise InputError(f"A PSRAM of {size / MIB:g} MiB is not simulated. Give 2, 4 or 8.")
        self.storage, self.size = storage, size
        self._eid, density = _SIZE_CODES.get(size, (0, 0))
        self._modes = bytearray([0x09, _MAKER, density, 0x60, 0x40, 0, 0, 0, 0x05, 0])

    def transfer(self, command: int, address: int, sent: bytes, wanted: int) -> bytes:
        """Gives the answer, which may be shorter than is wanted."""
        if not self.size:
            return b""
        if command in (*_QUAD_READS, _OCTAL_READ):
            return self.storage.read(address % self.size, wanted)
        if command == _READ_ID:
            return bytes([_MAKER, _GOOD_DIE, self._eid]) + _REST_OF_EID
        if command == _READ_MODE:
            return bytes(self._modes[address:])
        if command in (*_QUAD_WRITES, _OCTAL_WRITE):
            address %= self.size
            self.storage.write(address, sent[: self.size - address])
        elif command == _WRITE_MODE and sent and address in (0, 4, 8):
            self._modes[address] = sent[0]
        return b""
