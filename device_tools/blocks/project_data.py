"""Puts back the large values that the IDE keeps in `assets/project-data/`, as generators read them."""

import base64
import hashlib
import json
import re
import zlib
from pathlib import Path
from typing import Any

from device_tools.blocks.problems import UnusableData
from device_tools.blocks.workspace import FlatBlock, Json
from device_tools.support.project_files import require_inside
from simulator.support.job import Job

MAX_DATA_BYTES = 64 * 2**20
MAX_PIXELS = 2**23

_REFERENCE, _ENVELOPE = "$ailyData", "$ailyProjectDataValue"
_MAGIC = b"AILYDAT1"
_HEADER_START = len(_MAGIC) + 4
_PIXEL_BYTES = {"tft-rgb565-be-frames-v1": 2, "tft-rgb332-frames-v1": 1}


class ProjectData:
    def __init__(self, project: Path, job: Job) -> None:
        self._folder = project / "assets" / "project-data"
        self._job = job
        self._bytes_left = MAX_DATA_BYTES

    def fill(self, record: FlatBlock) -> None:
        """Replaces the record's references, or sets its fault."""
        state = record.state
        try:
            for name, value in state["fields"].items():
                state["fields"][name] = self._field(self.value(value), state)
            for key in state.keys() & {"extraState", "data", "icons"}:
                state[key] = self.value(state[key])
        except UnusableData as error:
            record.fault = f"{error}. Restore assets/project-data, or import the data again in the IDE"
        except (KeyError, TypeError, ValueError, AttributeError, OverflowError, RecursionError):
            record.fault = "its reference to project data is malformed. Import the data again in the IDE"

    def value(self, value: Any) -> Any:
        """Text or JSON that was moved out for its size alone."""
        if isinstance(value, list):
            return list(map(self.value, value))
        if not isinstance(value, dict):
            return value
        if _ENVELOPE not in value:
            return {key: self.value(inner) for key, inner in value.items()}
        reference = value[_ENVELOPE]["ref"][_REFERENCE]
        text = self._read(reference).decode()
        return text if reference["codec"] == "utf8-v1" else json.loads(text)

    def _field(self, value: Any, block: Json) -> Any:
        if isinstance(value, str) and value.startswith("{") and f'"{_REFERENCE}"' in value:
            value = json.loads(value)
        if not isinstance(value, dict):
            return value
        if "filePath" in value and (value.get("image") or value.get("imageData")):
            return self._preview(value, block["fields"])
        if empty := next(
            (key for key in ("bitmap", "pixels", "frames") if value.get(key, ...) is None), None
        ):
            return _blank(value, empty, block["type"])
        for inner in (value, *value.values()):
            if isinstance(inner, dict) and _REFERENCE in inner:
                reference = inner[_REFERENCE]
                return _picture(value, reference["codec"], self._read(reference), block["type"])
        return value

    def _preview(self, state: Json, fields: Json) -> Json:
        """The block's own size counts. Older files hold the picture itself, as a data URL."""
        from device_tools.blocks.picture_preview import previewed

        if state.get("image"):
            data = self._read(state["image"][_REFERENCE])
        else:
            data = base64.b64decode(state["imageData"].partition(",")[2])
        size = {key: int(fields.get(key.upper()) or state.get(key) or 0) for key in ("width", "height")}
        plain = {key: value for key, value in state.items() if key not in ("image", "imageData")}
        return plain | previewed(data, *_size(size))

    def _read(self, reference: Json) -> bytes:
        if not (named := re.fullmatch(r"sha256:([0-9a-f]{64})", reference["id"])):
            raise ValueError
        digest, length = named[1], reference["rawLength"]
        file = require_inside(self._folder / digest[:2] / f"{digest}.bin", self._job)
        if not file.is_file():
            raise UnusableData(f"its data file {file.name} is missing")
        if not 0 <= length <= self._bytes_left or file.stat().st_size > 2 * MAX_DATA_BYTES:
            raise UnusableData(f"the project's data is over {MAX_DATA_BYTES >> 20} MiB, the limit")
        self._bytes_left -= length
        content = file.read_bytes()
        data = content[_HEADER_START + int.from_bytes(content[len(_MAGIC) : _HEADER_START], "little") :]
        if reference["storage"] == "deflate-raw-v1":
            try:
                data = zlib.decompressobj(-zlib.MAX_WBITS).decompress(data, length + 1)
            except zlib.error:
                data = b""
        kind = f"{reference['codec']}\0{reference['storage']}\0".encode()
        if hashlib.sha256(kind + data).hexdigest() != digest:
            raise UnusableData(f"its data file {file.name} is damaged")
        return data


def _size(state: Json) -> tuple[int, int]:
    width, height = state["width"], state["height"]
    if min(width, height) < 1 or width * height * (state.get("frameCount") or 1) > MAX_PIXELS:
        raise UnusableData(f"its picture is empty, or has over {MAX_PIXELS} pixels, the limit")
    return width, height


def _blank(state: Json, key: str, block_type: str) -> Any:
    """A field in which nothing was drawn, or to which no file was given."""
    if key == "frames":
        return "" if block_type == "tft_bitmap_image" else state | {"frames": [], "data": ""}
    width, height = _size(state)
    pixels = [[None if state.get("mode") == "rgb" else 0] * width] * height
    return pixels if key == "bitmap" else state | {"pixels": pixels}


def _picture(state: Json, codec: str, data: bytes, block_type: str) -> Any:
    if not codec.startswith(("tft-", "u8g2-xbm-", "led-matrix-")):
        raise UnusableData(f"only the IDE can convert its data, of the kind {codec}")
    width, height = _size(state)
    count = state.get("frameCount") or 1
    plain = {key: state[key] for key in ("width", "height", "fps", "format", "mode") if key in state}
    if pixel_bytes := _PIXEL_BYTES.get(codec):
        frames = _split(data, width * height * pixel_bytes, count)
        if block_type == "tft_bitmap_image":
            colours = [_rgb888(pixel) for pixel in _split(frames[0], pixel_bytes, width * height)]
            return json.dumps({"width": width, "height": height, "pixels": colours})
        texts = [base64.b64encode(frame).decode() for frame in frames]
        encoding = "rgb565-be-base64" if pixel_bytes == 2 else "rgb332-base64"
        return plain | {"version": 1, "encoding": encoding, "frames": texts, "data": texts[0]}
    if codec == "led-matrix-rgba8888-v1":
        rows = [_split(row, 4, width) for row in _split(data, 4 * width, height)]
        return plain | {
            "pixels": [[f"#{each[:3].hex()}" if each[3] else None for each in row] for row in rows]
        }
    row_bytes = (width + 7) // 8
    bitmaps = [
        [[row[x // 8] >> x % 8 & 1 for x in range(width)] for row in _split(frame, row_bytes, height)]
        for frame in _split(data, row_bytes * height, count)
    ]
    forms = {
        "u8g2-xbm-v1": bitmaps[0],
        "u8g2-xbm-frames-v1": plain | {"frames": bitmaps},
        "led-matrix-mono-v1": plain | {"pixels": bitmaps[0]},
    }
    return forms[codec]


def _split(data: bytes, size: int, count: int) -> list[bytes]:
    if len(data) != size * count:
        raise UnusableData("its picture's data does not match its size")
    return [data[start : start + size] for start in range(0, len(data), size)]


def _rgb888(pixel: bytes) -> int:
    """Each channel's bits become the high bits of a byte."""
    packed, colour = int.from_bytes(pixel), 0
    for place, bits in enumerate((5, 6, 5) if len(pixel) == 2 else (2, 3, 3)):
        packed, channel = divmod(packed, 1 << bits)
        colour |= channel << (8 - bits) << (8 * place)
    return colour
