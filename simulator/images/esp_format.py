"""Reads and writes ESP-IDF's image format and partition table."""

import hashlib
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import xor
from typing import NamedTuple

from simulator.boards.link import ESP_LAYOUTS, EspLayout
from simulator.errors import InputError

SECTOR_BYTES = 0x1000
TABLE_BYTES = 0xC00
IMAGE_MAGIC = b"\xe9"
ERASED = b"\xff"
MIB = 2**20

# esp_image_header_t: the magic, segment count, flash mode, flash size and speed, entry, write-protect pin,
# chip id, highest chip revision, and whether a SHA-256 follows.
HEADER = struct.Struct("<cBBBIB3xH3xH4xB")
SEGMENT_HEADER = struct.Struct("<II")
_SIZE_AND_SPEED_AT, _SPEED_MASK = 3, 0x0F
_DIO, _NO_PIN, _ANY_REVISION = 2, 0xEE, 0xFFFF
_LARGEST_SIZE_CODE = 7
_MOST_SEGMENTS = 16
_CHECKSUM_ALIGNMENT, _CHECKSUM_SEED = 16, 0xEF
_DIGEST_BYTES = 32
# esp_partition_info_t: the magic, type, subtype, offset, size and label.
_PARTITION = struct.Struct("<2sBBII16s4x")
_PARTITION_MAGIC = b"\xaa\x50"
_MD5_MAGIC = b"\xeb\xeb" + ERASED * 14
APP, DATA = 0, 1
FACTORY, _OTA_0 = 0x00, 0x10
_OTA_DATA, PHY, NVS, CORE_DUMP, SPIFFS = 0x00, 0x01, 0x02, 0x03, 0x82


class Segment(NamedTuple):
    address: int
    data: bytes


@dataclass(frozen=True)
class Image:
    """What the start of a bootloader or an application says of it."""

    layout: EspLayout
    length: int
    is_intact: bool
    addresses: tuple[int, ...]
    """Of its segments."""
    flash_bytes: int
    """The size of the flash that it was built for."""


class Partition(NamedTuple):
    kind: int
    subtype: int
    offset: int
    size: int
    label: str


@dataclass(frozen=True)
class Table:
    partitions: tuple[Partition, ...]
    application: Partition
    """The one that boots while `ota_data` is blank."""
    ota_data: Partition | None

    @property
    def end(self) -> int:
        return max(each.offset + each.size for each in self.partitions)


def read_image(data: bytes) -> Image:
    """The bootloader or application with which `data` starts. The error's text is a clause."""
    if not data.startswith(IMAGE_MAGIC):
        raise InputError("it is not an ESP32 image")
    if len(data) < HEADER.size:
        raise InputError("it is cut off")
    _, segments, _, size_and_speed, _, _, chip_id, _, has_digest = HEADER.unpack_from(data)
    layout = next((each for each in ESP_LAYOUTS.values() if each.image_id == chip_id), None)
    if layout is None or not 0 < segments <= _MOST_SEGMENTS:
        raise InputError("it is not an image for a known ESP32 chip")
    end, addresses = HEADER.size, []
    for _ in range(segments):
        if end + SEGMENT_HEADER.size <= len(data):
            address, length = SEGMENT_HEADER.unpack_from(data, end)
            addresses.append(address)
            end += length
        end += SEGMENT_HEADER.size
    end += _CHECKSUM_ALIGNMENT - end % _CHECKSUM_ALIGNMENT
    digest = hashlib.sha256(data[:end]).digest() if has_digest == 1 else b""
    if end + len(digest) > len(data):
        raise InputError("it is cut off")
    flash_bytes = MIB << min(size_and_speed >> 4, _LARGEST_SIZE_CODE)
    return Image(layout, end + len(digest), data.startswith(digest, end), tuple(addresses), flash_bytes)


def write_image(layout: EspLayout, entry: int, segments: Sequence[Segment]) -> bytes:
    """An image of these segments, in this order. Each must be whole words."""
    if len(segments) > _MOST_SEGMENTS:
        raise InputError(f"it has more than the {_MOST_SEGMENTS} separate parts that an image can hold")
    fields = (len(segments), _DIO, _size_code(4 * MIB), entry, _NO_PIN, layout.image_id, _ANY_REVISION)
    image, words = bytearray(HEADER.pack(IMAGE_MAGIC, *fields, True)), _CHECKSUM_SEED
    for address, data in segments:
        image += SEGMENT_HEADER.pack(address, len(data)) + data
        words = reduce(xor, memoryview(data).cast("I"), words)
    image += bytes(-(len(image) + 1) % _CHECKSUM_ALIGNMENT)
    image.append(reduce(xor, words.to_bytes(4)))
    return bytes(image + hashlib.sha256(image).digest())


def with_flash_size(bootloader: bytes, flash_bytes: int) -> bytes:
    """The bootloader, told the size of the flash, as esptool does while it writes one."""
    length = read_image(bootloader).length
    image = bytearray(bootloader[:length])
    image[_SIZE_AND_SPEED_AT] = _size_code(flash_bytes) | image[_SIZE_AND_SPEED_AT] & _SPEED_MASK
    if image[HEADER.size - 1] == 1:
        image[-_DIGEST_BYTES:] = hashlib.sha256(image[:-_DIGEST_BYTES]).digest()
    return bytes(image)


def _size_code(flash_bytes: int) -> int:
    return (flash_bytes // MIB).bit_length() - 1 << 4


def read_table(data: bytes) -> Table | None:
    """None unless `data` starts with a table that has an application."""
    partitions = []
    for start in range(0, min(len(data), TABLE_BYTES) - _PARTITION.size + 1, _PARTITION.size):
        magic, kind, subtype, offset, size, label = _PARTITION.unpack_from(data, start)
        if magic != _PARTITION_MAGIC:
            break
        partitions.append(Partition(kind, subtype, offset, size, label.rstrip(b"\0").decode("latin-1")))
    first = {(each.kind, each.subtype): each for each in reversed(partitions)}
    application = first.get((APP, FACTORY)) or first.get((APP, _OTA_0))
    return Table(tuple(partitions), application, first.get((DATA, _OTA_DATA))) if application else None


def write_table(partitions: Sequence[Partition]) -> bytes:
    entries = b"".join(
        _PARTITION.pack(_PARTITION_MAGIC, *each[:4], each.label.encode()) for each in partitions
    )
    digest = hashlib.md5(entries, usedforsecurity=False).digest()
    return (entries + _MD5_MAGIC + digest).ljust(TABLE_BYTES, ERASED)
