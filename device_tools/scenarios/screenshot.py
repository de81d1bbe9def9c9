"""The step `take-screenshot`, which saves a display's picture or compares it with a file."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from device_tools.scenarios.context import StepContext, Unmet
from device_tools.scenarios.scenario import Action
from device_tools.scenarios.values import Value
from device_tools.support.output_files import not_replaceable, output_file, require_replaceable

if TYPE_CHECKING:
    from PIL.Image import Image

_SOFTWARE = "aily-lex"


class TakeScreenshot(Action):
    def __init__(self, value: Value) -> None:
        value.allow(("part-id", "save-to", "compare-with"))
        self._part = value.need("part-id")
        self._save_to, self._compare_with = value.get("save-to"), value.get("compare-with")
        if not self._save_to and not self._compare_with:
            raise value.error("take-screenshot needs 'save-to' or 'compare-with'.")
        self.is_check = self._compare_with is not None
        self.saves = _path(self._save_to) if self._save_to else None
        if self._compare_with and _path(self._compare_with) == self.saves:
            raise value.error("save-to would overwrite the picture that compare-with names.")
        what = f"looks like {self._compare_with}" if self._compare_with else f"to {self._save_to}"
        self.summary = f"{self._part.text()} {what}"

    def verify(self, context: StepContext) -> None:
        with self._part.blamed():
            picture = context.device.take_picture(self._part.text())
        for value in filter(None, (self._save_to, self._compare_with)):
            context.require_inside(_path(value), value)
        if self._save_to:
            with self._save_to.blamed():
                _require_earlier_screenshot(_path(self._save_to), picture)

    def run(self, context: StepContext) -> None:
        picture = context.device.take_picture(self._part.text())
        if self._save_to and not context.is_rerun:
            with self._save_to.blamed():
                save_picture(picture, _path(self._save_to))
        if self._compare_with:
            _compare(picture, self._compare_with)


def save_picture(picture: "Image", path: Path) -> None:
    from PIL.PngImagePlugin import PngInfo

    _require_earlier_screenshot(path, picture)
    notes = PngInfo()
    notes.add_text("Software", _SOFTWARE)
    with output_file(path, "png") as file:
        picture.save(file, "PNG", pnginfo=notes)


def _require_earlier_screenshot(path: Path, picture: "Image") -> None:
    """Spares a photo or a drawing. Another simulator's screenshot is known by having the display's size."""
    from PIL import Image

    require_replaceable(path, "png")
    if path.is_file() and path.stat().st_size:
        with suppress(*_unreadable_errors()), Image.open(path, formats=["PNG"]) as earlier:
            if earlier.info.get("Software") == _SOFTWARE or earlier.size == picture.size:
                return
        raise not_replaceable(path, "png")


def _unreadable_errors() -> tuple[type[Exception], ...]:
    from PIL.Image import DecompressionBombError

    return OSError, SyntaxError, ValueError, DecompressionBombError


def _path(value: Value) -> Path:
    text = value.text().replace("\\", "/")
    if not text.lower().endswith(".png") or "\0" in text:
        raise value.error(f"{value.key} must name a .png file.")
    return Path(value.file).parent / text


def _compare(picture: "Image", reference: Value) -> None:
    """The file is read only now, since an earlier step may have saved it."""
    from PIL import Image, ImageChops

    try:
        with Image.open(_path(reference), formats=["PNG"]) as opened:
            if opened.size != picture.size:
                raise Unmet(
                    f"the sizes differ: the display gives {picture.width}x{picture.height}, and {reference} "
                    f"is {opened.width}x{opened.height}. Make a picture to compare with by save-to"
                )
            difference = ImageChops.difference(opened.convert("RGB"), picture.convert("RGB"))
    except _unreadable_errors() as error:
        raise reference.error(f"cannot read the picture {reference}: {error}") from None
    if box := difference.getbbox():
        left, top, right, bottom = box
        raise Unmet(f"the pictures differ between ({left}, {top}) and ({right - 1}, {bottom - 1})")
