"""The serial protocol of the ESP32's ROM loader, and of the stub that esptool loads over it."""

import hashlib
import struct
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, IntEnum
from functools import partial, reduce
from operator import xor

from simulator.boards.esp32_chips import EspChip
from simulator.bootloaders import slip
from simulator.bootloaders.esp_chips import ROM_BAUD, Registers, SpiFlash, security_info
from simulator.images.esp_format import SECTOR_BYTES

_HEADER = struct.Struct("<BBHI")
"""Direction, command, length, and a request's checksum or a response's value."""
_REQUEST, _RESPONSE = 0, 1
_CHECKSUM_SEED = 0xEF
_BLOCK_HEADER_BYTES = 16
SYNC_PATTERN = b"\x07\x07\x12\x20" + b"\x55" * 32
_SYNC_REPLIES = 8
_ROM_SYNC_VALUE = 0x20120707
_SLOW_READ_BYTES = 64
_MOST_UNACKNOWLEDGED_BYTES = 64 * SECTOR_BYTES


class Command(IntEnum):
    FLASH_BEGIN, FLASH_DATA, FLASH_END = 0x02, 0x03, 0x04
    MEM_BEGIN, MEM_END, MEM_DATA = 0x05, 0x06, 0x07
    SYNC, WRITE_REG, READ_REG, SPI_SET_PARAMS = 0x08, 0x09, 0x0A, 0x0B
    SPI_ATTACH, READ_FLASH_SLOW, CHANGE_BAUDRATE = 0x0D, 0x0E, 0x0F
    FLASH_DEFL_BEGIN, FLASH_DEFL_DATA, FLASH_DEFL_END = 0x10, 0x11, 0x12
    SPI_FLASH_MD5, GET_SECURITY_INFO = 0x13, 0x14
    ERASE_FLASH, ERASE_REGION, READ_FLASH, RUN_USER_CODE = 0xD0, 0xD1, 0xD2, 0xD3


class Problem(Enum):
    """The ROM's code for it, and the stub's."""

    INVALID = (0x05, 0xC0)
    UNKNOWN_COMMAND = (0x05, 0xFF)
    NOT_BEGUN = (0x06, 0xC6)
    CHECKSUM = (0x07, 0xC1)
    FLASH = (0x08, 0xC4)
    INFLATE = (0x0B, 0xC7)
    TOO_MUCH_DATA = (0x08, 0xC9)


class _Refused(Exception):
    def __init__(self, problem: Problem) -> None:
        self.problem = problem


@dataclass
class _Writing:
    offset: int
    end: int
    inflater: "zlib._Decompress | None"
    sequence: int = 0


@dataclass
class _Reading:
    data: bytes
    block_bytes: int
    window_bytes: int
    sent: int = 0


def _words(data: bytes, count: int) -> tuple[int, ...]:
    if len(data) < 4 * count:
        raise _Refused(Problem.INVALID)
    return struct.unpack_from(f"<{count}I", data)


class EspLoader:
    """One stay in download mode. Whatever is loaded into RAM and started is taken for the stub."""

    def __init__(self, model: EspChip, flash: SpiFlash) -> None:
        self.baud: int | None = None
        """None until the ROM has learnt it from the first SYNC."""
        self.is_stub = self.has_left = self.has_written = False
        self._model, self._flash = model, flash
        self._registers = Registers(model)
        self._decoder = slip.Decoder()
        self._writing: _Writing | None = None
        self._reading: _Reading | None = None

    def receive(self, data: bytes, baud: int | None = None) -> bytes:
        """The answers to the packets that these bytes complete. `baud` is theirs, if the line has one."""
        if baud and self.baud not in (None, baud):
            return b""
        answers: list[bytes] = []
        for packet in self._decoder.feed(data):
            if self.has_left:
                break
            if self._reading and len(packet) == 4:
                answers += self._send_more(self._reading, *_words(packet, 1))
            elif len(packet) >= _HEADER.size and packet[0] == _REQUEST:
                self._reading = None
                answers += self._respond(packet, baud)
        return b"".join(map(slip.encode, answers))

    def _respond(self, packet: bytes, baud: int | None) -> list[bytes]:
        _, command, length, checksum = _HEADER.unpack_from(packet)
        data, was_stub = packet[_HEADER.size :], self.is_stub

        def response(result: bytes | int | None, code: int = 0) -> bytes:
            body = result if isinstance(result, bytes) else b""
            body += bytes([bool(code), code]) + (b"" if was_stub else b"\0\0")
            return (
                _HEADER.pack(_RESPONSE, command, len(body), result if isinstance(result, int) else 0) + body
            )

        try:
            if length != len(data):
                raise _Refused(Problem.INVALID)
            if command in (Command.FLASH_DATA, Command.FLASH_DEFL_DATA, Command.MEM_DATA):
                _check_block(data, checksum)
            answers = [response(self._handler(command)(data))]
        except _Refused as refusal:
            return [response(None, refusal.problem.value[was_stub])]
        except IndexError:
            return [response(None, Problem.FLASH.value[was_stub])]
        if command == Command.SYNC:
            if self.baud is None:
                self.baud = baud
                self._registers.set_baud(baud or ROM_BAUD)
            return answers * _SYNC_REPLIES
        if command == Command.MEM_END and self.is_stub and _words(data, 2)[1]:
            answers.append(b"OHAI")
        return answers + self._send_more(self._reading, 0) if self._reading else answers

    def _handler(self, command: int) -> Callable[[bytes], bytes | int | None]:
        """A handler gives the response's data, or its value."""
        handlers: dict[int, Callable[[bytes], bytes | int | None]] = {
            Command.SYNC: self._sync,
            Command.READ_REG: lambda data: self._registers.read(*_words(data, 1)),
            Command.WRITE_REG: lambda data: self._registers.write(*_words(data, 3)),
            Command.MEM_BEGIN: _accept,
            Command.MEM_DATA: _accept,
            Command.MEM_END: self._start_stub,
            Command.SPI_ATTACH: _accept,
            Command.SPI_SET_PARAMS: _accept,
            Command.CHANGE_BAUDRATE: self._change_baud,
            Command.FLASH_BEGIN: partial(self._begin, is_deflated=False),
            Command.FLASH_DEFL_BEGIN: partial(self._begin, is_deflated=True),
            Command.FLASH_DATA: self._write_block,
            Command.FLASH_DEFL_DATA: self._write_block,
            Command.FLASH_END: self._end,
            Command.FLASH_DEFL_END: self._end,
            Command.SPI_FLASH_MD5: self._md5,
            Command.READ_FLASH_SLOW: self._read_slowly,
        }
        if self._model.security_info_bytes:
            handlers[Command.GET_SECURITY_INFO] = lambda _: security_info(self._model)
        if self.is_stub:
            handlers[Command.ERASE_FLASH] = lambda _: self._flash.erase(0, len(self._flash.contents))
            handlers[Command.ERASE_REGION] = self._erase_region
            handlers[Command.READ_FLASH] = self._begin_reading
            handlers[Command.RUN_USER_CODE] = lambda _: self._end(bytes(4))
        if command not in handlers:
            raise _Refused(Problem.UNKNOWN_COMMAND)
        return handlers[command]

    def _sync(self, data: bytes) -> int:
        if data != SYNC_PATTERN:
            raise _Refused(Problem.INVALID)
        return 0 if self.is_stub else _ROM_SYNC_VALUE

    def _start_stub(self, data: bytes) -> None:
        _, entry = _words(data, 2)
        self.is_stub |= bool(entry)

    def _change_baud(self, data: bytes) -> None:
        (baud,) = _words(data, 1)
        if not baud:
            raise _Refused(Problem.INVALID)
        self.baud = baud
        self._registers.set_baud(baud)

    # Writing

    def _begin(self, data: bytes, *, is_deflated: bool) -> None:
        size, _, _, offset = _words(data, 4)
        self._writing = None
        if any(data[16:]):
            # An encrypted write needs a key, and the eFuses hold none.
            raise _Refused(Problem.INVALID)
        self._flash.erase(offset, size)
        self._writing = _Writing(offset, offset + size, zlib.decompressobj() if is_deflated else None)

    def _write_block(self, data: bytes) -> None:
        writing, block = self._writing, data[_BLOCK_HEADER_BYTES:]
        if writing is None:
            raise _Refused(Problem.NOT_BEGUN)
        if _words(data, 2)[1] != writing.sequence:
            raise _Refused(Problem.INVALID)
        room = writing.end - writing.offset
        if writing.inflater:
            try:
                block = writing.inflater.decompress(block, room + 1)
            except zlib.error:
                raise _Refused(Problem.INFLATE) from None
            if len(block) > room:
                raise _Refused(Problem.TOO_MUCH_DATA)
        # The last plain block is padded.
        block = block[:room]
        self._flash.write(writing.offset, block)
        writing.offset += len(block)
        writing.sequence += 1
        self.has_written = True

    def _end(self, data: bytes) -> None:
        (stays,) = _words(data, 1)
        self._writing = None
        self.has_left = not stays

    def _erase_region(self, data: bytes) -> None:
        offset, size = _words(data, 2)
        if offset % SECTOR_BYTES or size % SECTOR_BYTES:
            raise _Refused(Problem.INVALID)
        self._flash.erase(offset, size)

    # Reading

    def _md5(self, data: bytes) -> bytes:
        digest = _md5(self._flash.read(*_words(data, 2)))
        return digest if self.is_stub else digest.hex().encode()

    def _read_slowly(self, data: bytes) -> bytes:
        offset, size = _words(data, 2)
        if size > _SLOW_READ_BYTES:
            raise _Refused(Problem.INVALID)
        return self._flash.read(offset, size).ljust(_SLOW_READ_BYTES, b"\0")

    def _begin_reading(self, data: bytes) -> None:
        offset, size, block_bytes, blocks_in_flight = _words(data, 4)
        if not (0 < block_bytes <= SECTOR_BYTES and blocks_in_flight):
            raise _Refused(Problem.INVALID)
        window_bytes = min(block_bytes * blocks_in_flight, _MOST_UNACKNOWLEDGED_BYTES)
        self._reading = _Reading(self._flash.read(offset, size), block_bytes, window_bytes)

    def _send_more(self, reading: _Reading, acknowledged: int) -> list[bytes]:
        if acknowledged >= len(reading.data):
            self._reading = None
            return [_md5(reading.data)]
        end = min(len(reading.data), min(acknowledged, reading.sent) + reading.window_bytes)
        starts = range(reading.sent, end, reading.block_bytes)
        reading.sent += len(starts) * reading.block_bytes
        return [reading.data[start : start + reading.block_bytes] for start in starts]


def _accept(data: bytes) -> None:
    """RAM is not kept, and the flash needs no setting up."""


def _md5(data: bytes) -> bytes:
    return hashlib.md5(data, usedforsecurity=False).digest()


def _check_block(data: bytes, checksum: int) -> None:
    block = data[_BLOCK_HEADER_BYTES:]
    if _words(data, 4)[0] != len(block):
        raise _Refused(Problem.INVALID)
    if reduce(xor, block, _CHECKSUM_SEED) != checksum & 0xFF:
        raise _Refused(Problem.CHECKSUM)
