"""Checks the attributes in a diagram that no part's model has read."""

import re
from collections.abc import Iterator, Mapping

from simulator.circuit.circuit import Circuit
from simulator.circuit.diagram import Diagram, PartEntry
from simulator.circuit.spelling import meant_by
from simulator.errors import InputError
from simulator.parts.board import BoardPart
from simulator.parts.catalog import PART_TYPES
from simulator.parts.part import Part

_BOARD = "board"
_ON_ANY_PART = ("color", "label")
_PIXEL_LOOKS = ("pixelShape", "pixelSize", "brightness", "matrixBrightness")
_WITHOUT_EFFECT: Mapping[str, tuple[str, ...]] = {
    _BOARD: ("env", "builder", "cpuFrequency", "serialInterface", "psramType", "firmwareOffset"),
    "wokwi-led": ("lightColor", "gamma", "flip", "fps"),
    "wokwi-rgb-led": ("fps",),
    "wokwi-servo": ("horn", "hornColor"),
    "wokwi-buzzer": ("volume", "mode"),
    "wokwi-stepper-motor": ("arrow", "display", "size"),
    "wokwi-led-strip": _PIXEL_LOOKS,
    "wokwi-led-ring": _PIXEL_LOOKS,
    "wokwi-led-matrix": _PIXEL_LOOKS,
    "wokwi-neopixel-matrix": _PIXEL_LOOKS,
    "wokwi-neopixel-canvas": _PIXEL_LOOKS,
    "wokwi-lcd1602": ("background", "i2cAddress", "i2c-address"),
    "wokwi-lcd2004": ("background", "i2cAddress", "i2c-address"),
    "wokwi-logic-analyzer": ("bufferSize", "channelNames", "triggerPin", "triggerLevel"),
    "wokwi-pushbutton": ("key", "xray"),
    "wokwi-pushbutton-6mm": ("key", "xray"),
    "wokwi-potentiometer": ("value",),
    "wokwi-slide-potentiometer": ("value", "travelLength"),
    "wokwi-hx711": ("type", "weight"),
}
"""Wokwi's attributes for looks and for its own editor, and those that a model reads only at times."""

_NOT_MODELLED: Mapping[str, Mapping[str, str]] = {
    _BOARD: {"flashSize": "4", "psramSize": "", "macAddress": "24:0a:c4:00:01:10"},
    "board-ssd1306": {"width": "128", "height": "64"},
    "wokwi-ks2e-m-dc5": {"bounce": "0"},
    "wokwi-logic-analyzer": {"triggerMode": "off", "filename": ""},
}
"""Attributes that are meant to change behaviour and do not, with a pattern of their harmless values."""


def check_attributes(circuit: Circuit, diagram: Diagram) -> None:
    """Once the parts have started. Raises InputError for all that are misspelt; others become findings."""
    entries = (each for each in diagram.parts if each.attrs and each.id in circuit.parts)
    if slips := [text for each in entries for text in _slips(circuit.parts[each.id], each, diagram)]:
        raise InputError("\n".join(slips))


def _slips(part: Part, entry: PartEntry, diagram: Diagram) -> Iterator[str]:
    kind = _BOARD if isinstance(part, BoardPart) else entry.type
    is_built_in = kind == _BOARD or kind in PART_TYPES
    not_modelled = _NOT_MODELLED.get(kind, {})
    if isinstance(part, BoardPart):
        megahertz = f"{part.board.clock_hz // 10**6}(m|mhz|000000)?"
        not_modelled = {**not_modelled, "frequency": megahertz}
    known = [*part.attribute_names, *_WITHOUT_EFFECT.get(kind, ()), *not_modelled, *_ON_ANY_PART]
    for name, value in entry.attrs.items():
        if name in not_modelled and not re.fullmatch(f"|{not_modelled[name]}", value.strip().lower()):
            problem = f"{diagram.place(part.id)}: {name} of {part.id} is not simulated"
            part.circuit.warn(f"{problem}, so '{value[:40]}' has no effect.")
        if name in known:
            continue
        problem = f"{diagram.place(part.id)}: {part.id} has no attribute '{name[:60]}'"
        meant = meant_by(name, (each for each in known if each not in entry.attrs))
        if meant and is_built_in:
            yield f"{problem}. Did you mean '{meant}'?"
        # A project's own part may yet read it.
        elif meant or is_built_in:
            its_own = ", ".join(part.attribute_names)
            part.circuit.warn(
                f"{problem}, so it has no effect." + (f" It takes {its_own}." if its_own else "")
            )
