"""STK500 version 2 (Atmel's note AVR068), as the Mega's bootloader speaks it."""

from functools import reduce
from operator import xor

from simulator.bootloaders.avr import AvrMemories

START, TOKEN = 0x1B, 0x0E
SIGN_ON, SET_PARAMETER, GET_PARAMETER, LOAD_ADDRESS = 0x01, 0x02, 0x03, 0x06
ENTER_PROGMODE, LEAVE_PROGMODE, CHIP_ERASE = 0x10, 0x11, 0x12
PROGRAM_FLASH, READ_FLASH, PROGRAM_EEPROM, READ_EEPROM = 0x13, 0x14, 0x15, 0x16
READ_FUSE, READ_LOCK, READ_SIGNATURE, SPI_MULTI = 0x18, 0x1A, 0x1B, 0x1D
OK, FAILED = b"\x00", b"\xc0"

_HEADER_BYTES = 5
_LONGEST_BODY = 275
_DATA_OFFSET = 10
_NAME = b"AVRISP_2"
_VERSION = {0x90: 0x0F, 0x91: 2, 0x92: 0x0A}
"""The hardware's, and the software's major and minor, by parameter."""
_FUSES = {b"\x50\x00": 0xFF, b"\x58\x08": 0xD8, b"\x50\x08": 0xFD, b"\x58\x00": 0xCF}
"""A Mega's low, high and extended fuses and its lock bits, by the ISP instruction that reads each."""
_ISP_READ_SIGNATURE = 0x30
_EXTENDED_ADDRESS_FLAG = 1 << 31


def framed(sequence: int, body: bytes) -> bytes:
    message = bytes([START, sequence, *len(body).to_bytes(2), TOKEN]) + body
    return message + bytes([reduce(xor, message)])


class Stk500v2:
    """The bootloader's side of STK500 version 2.

    Once an upload has begun, a damaged message is passed over without an answer.
    """

    def __init__(self, memories: AvrMemories) -> None:
        self.is_uploading = self.has_left = False
        self._memories = memories
        self._pending = bytearray()
        self._address = 0
        """In words for the flash, and in bytes for the EEPROM."""

    @staticmethod
    def is_uploader(opening: bytes) -> bool:
        return len(opening) > 1 and opening == framed(opening[1], bytes([SIGN_ON]))

    def receive(self, data: bytes) -> bytes:
        pending, answers = self._pending, bytearray()
        pending += data
        while pending and not self.has_left:
            if pending[0] != START:
                self._pass_over(1)
                continue
            if len(pending) < _HEADER_BYTES:
                break
            size = int.from_bytes(pending[2:4])
            length = _HEADER_BYTES + size + 1
            if pending[4] != TOKEN or not 0 < size <= _LONGEST_BODY:
                self._pass_over(1)
            elif len(pending) < length:
                break
            elif reduce(xor, pending[:length]):
                self._pass_over(length)
            else:
                self.is_uploading = True
                body = bytes(pending[_HEADER_BYTES : length - 1])
                answers += framed(pending[1], body[:1] + self._answer(body))
                del pending[:length]
        return bytes(answers)

    def _pass_over(self, count: int) -> None:
        del self._pending[:count]
        self.has_left = not self.is_uploading

    def _answer(self, body: bytes) -> bytes:
        command, data = body[0], body[_DATA_OFFSET:]
        body = body.ljust(_DATA_OFFSET, b"\0")
        if command in (PROGRAM_FLASH, READ_FLASH, PROGRAM_EEPROM, READ_EEPROM):
            return self._transfer(command, int.from_bytes(body[1:3]), data)
        if command == SIGN_ON:
            return OK + bytes([len(_NAME)]) + _NAME
        if command == GET_PARAMETER:
            return OK + bytes([_VERSION.get(body[1], 0)])
        if command in (READ_FUSE, READ_LOCK, READ_SIGNATURE):
            return OK + bytes([self._isp_read(body[2:6])]) + OK
        if command == SPI_MULTI:
            return OK + bytes([0, body[4], 0, self._isp_read(body[4:8])]) + OK
        if command == LOAD_ADDRESS:
            self._address = int.from_bytes(body[1:5]) & ~_EXTENDED_ADDRESS_FLAG
        elif command == CHIP_ERASE:
            self._memories.flash.erase()
        elif command == LEAVE_PROGMODE:
            self.has_left = True
        elif command not in (SET_PARAMETER, ENTER_PROGMODE):
            return FAILED
        return OK

    def _isp_read(self, instruction: bytes) -> int:
        if instruction[0] == _ISP_READ_SIGNATURE:
            return self._memories.signature[min(instruction[2], 2)]
        return _FUSES.get(instruction[:2], 0)

    def _transfer(self, command: int, count: int, data: bytes) -> bytes:
        memories = self._memories
        is_flash, is_read = command in (PROGRAM_FLASH, READ_FLASH), command in (READ_FLASH, READ_EEPROM)
        if count > _LONGEST_BODY or not (is_read or count == len(data)):
            return FAILED
        unit = 2 if is_flash else 1
        address = self._address * unit
        self._address += count // unit
        if is_read:
            return OK + (memories.flash if is_flash else memories.eeprom).read(address, count) + OK
        (memories.write_page if is_flash else memories.eeprom.write)(address, data)
        return OK
