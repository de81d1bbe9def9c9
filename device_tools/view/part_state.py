"""What the page is told about parts. All of it is plain JSON, for `page/parts/index.js`."""

from typing import Any

from simulator.circuit.component import Component


def part_state(part: Component) -> dict[str, Any]:
    """What a part shows now, with the values of its controls. It is read for every frame, so it must be quick."""
    return part.read_state()


def part_controls(part: Component) -> dict[str, dict[str, Any]]:
    """The range of each control, by its name."""
    return {
        name: {"least": each.least, "most": each.most, "whole": each.whole}
        for name, each in part.controls.items()
    }
