"""A PNG or JPEG file, or a simulated display, as an image that model services accept."""

from base64 import b64encode
from collections.abc import Iterable
from io import BytesIO
from typing import TYPE_CHECKING

from host_agent.core.errors import ToolError
from host_agent.core.messages import Content, Image, Text

if TYPE_CHECKING:
    from simulator.circuit.component import Component

MOST_DISPLAYS = 4
SIGNATURES = (b"\x89PNG\r\n\x1a\n", b"\xff\xd8\xff")
MOST_SIDE_PIXELS = 2000
_MOST_PIXELS = 64_000_000
# Base64 makes this 4 MiB, and Anthropic's limit is 5 MB.
_MOST_SENT_BYTES = 3 * 2**20


def show_picture(path: str, content: bytes) -> Content:
    """Decodes all of it first: one image that a service refuses would fail every later request."""
    from PIL import Image as Pillow
    from PIL import ImageOps

    try:
        with Pillow.open(BytesIO(content), formats=["PNG", "JPEG"]) as picture:
            (width, height), kind = picture.size, "png" if picture.format == "PNG" else "jpeg"
            if width * height > _MOST_PIXELS:
                raise ToolError(f"{path} is too large: {width}x{height} pixels.")
            picture.load()
            if max(width, height) > MOST_SIDE_PIXELS or len(content) > _MOST_SENT_BYTES:
                smaller = ImageOps.exif_transpose(picture).convert("RGBA")
                smaller.thumbnail((MOST_SIDE_PIXELS, MOST_SIDE_PIXELS))
                paper, saved = Pillow.new("RGB", smaller.size, "white"), BytesIO()
                paper.paste(smaller, mask=smaller)
                paper.save(saved, "JPEG")
                content, kind = saved.getvalue(), "jpeg"
    except (OSError, ValueError, SyntaxError, Pillow.DecompressionBombError):
        raise ToolError(f"{path} is a damaged or oversized image.") from None
    return Text(f"{path}: {width}x{height} pixels."), Image(f"image/{kind}", b64encode(content).decode())


def show_displays(parts: Iterable["Component"]) -> Content:
    content: list[Text | Image] = []
    shown = 0
    for part in parts:
        if picture := part.picture():
            if shown == MOST_DISPLAYS:
                return *content, Text(f"\nOnly {shown} displays are shown. sim_inspect shows any one part.")
            saved = BytesIO()
            picture.save(saved, "PNG")
            content += show_picture(f"\n{part.id}", saved.getvalue())
            shown += 1
    return tuple(content) or (Text("\nThere is no display to show."),)
