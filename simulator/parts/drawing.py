"""What the displays' pictures share. Pillow is imported only when one is taken."""

import base64
from collections.abc import Sequence
from typing import TYPE_CHECKING

from simulator.parts.part import Part

if TYPE_CHECKING:
    from PIL.Image import Image

Color = tuple[int, int, int]
BLACK: Color = (0, 0, 0)
UNLIT: Color = (36, 36, 36)
LED_PIXELS = 8
"""The side of one LED in the picture of a matrix."""


def packed(data: bytes | bytearray) -> str:
    """Bytes as they go into a part's `appearance`."""
    return base64.b64encode(data).decode()


def color_of(part: Part, attribute: str, default: str) -> Color:
    """A colour is only cosmetic, so one that Pillow does not know gives the default."""
    from PIL.ImageColor import getrgb

    try:
        red, green, blue, *_ = getrgb(part.text(attribute, default))
    except ValueError:
        red, green, blue, *_ = getrgb(default)
    return red, green, blue


def rgb_picture(rgb: bytes, width: int, scale: int) -> "Image":
    from PIL import Image

    height = len(rgb) // 3 // width
    picture = Image.frombytes("RGB", (width, height), rgb)
    return picture.resize((width * scale, height * scale), Image.Resampling.NEAREST)


def palette_picture(
    rows: Sequence[bytes], scale: int, palette: Sequence[Color] = (BLACK, (255, 255, 255))
) -> "Image":
    """Each byte of a row is a place in `palette`."""
    colors = [bytes(color) for color in palette]
    return rgb_picture(b"".join(map(colors.__getitem__, b"".join(rows))), len(rows[0]), scale)
