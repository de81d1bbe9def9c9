"""Reads ESP-IDF's image header and partition table."""

import hashlib
import struct
from dataclasses import dataclass

from simulator.boards.link import ESP_LAYOUTS, EspLayout
from simulator.errors import InputError

SECTOR_BYTES = 0x1000
TABLE_BYTES = 0xC00
IMAGE_MAGIC = b"\xe9"

# esp_image_header_t: the segment count, the chip id and whether a SHA-256 follows.
_HEADER = struct.Struct("<xB10xH9xB")
_SEGMENT = struct.Struct("<4xI")
_MOST_SEGMENTS = 16
_CHECKSUM_ALIGNMENT = 16
# esp_partition_info_t: the magic, type, subtype, offset and size.
_PARTITION = struct.Struct("<2sBBII20x")
_PARTITION_MAGIC = b"\xaa\x50"
_APP, _DATA = 0, 1
_FACTORY, _OTA_0, _OTA_DATA = 0x00, 0x10, 0x00


@dataclass(frozen=True)
class Image:
    layout: EspLayout
    length: int
    is_intact: bool


@dataclass(frozen=True)
class Partition:
    offset: int
    size: int


@dataclass(frozen=True)
class Table:
    application: Partition
    """The one that boots while `ota_data` is blank."""
    ota_data: Partition | None


def read_image(data: bytes) -> Image:
    """The bootloader or application with which `data` starts. The error's text is a clause."""
    if not data.startswith(IMAGE_MAGIC) or len(data) < _HEADER.size:
        raise InputError("it is not an ESP32 image")
    segments, chip_id, has_digest = _HEADER.unpack_from(data)
    layout = next((each for each in ESP_LAYOUTS.values() if each.image_id == chip_id), None)
    if layout is None or not 0 < segments <= _MOST_SEGMENTS:
        raise InputError("it is not an image for a known ESP32 chip")
    end = _HEADER.size
    for _ in range(segments):
        if end + _SEGMENT.size <= len(data):
            end += _SEGMENT.unpack_from(data, end)[0]
        end += _SEGMENT.size
    end += _CHECKSUM_ALIGNMENT - end % _CHECKSUM_ALIGNMENT
    digest = hashlib.sha256(data[:end]).digest() if has_digest == 1 else b""
    if end + len(digest) > len(data):
        raise InputError("it is cut off")
    return Image(layout, end + len(digest), is_intact=data.startswith(digest, end))


def read_table(data: bytes) -> Table | None:
    """None unless `data` starts with a table that has an application."""
    found: dict[tuple[int, int], Partition] = {}
    for start in range(0, min(len(data), TABLE_BYTES) - _PARTITION.size + 1, _PARTITION.size):
        magic, kind, subtype, offset, size = _PARTITION.unpack_from(data, start)
        if magic != _PARTITION_MAGIC:
            break
        found.setdefault((kind, subtype), Partition(offset, size))
    application = found.get((_APP, _FACTORY)) or found.get((_APP, _OTA_0))
    return Table(application, found.get((_DATA, _OTA_DATA))) if application else None
