"""Folds the pins of a display's or a keypad's bus into one line, as their timing tells a reader nothing."""

from collections.abc import Mapping

from simulator.boards.catalog import BoardPin
from simulator.circuit.activity import PinActivity
from simulator.circuit.component import Component

_LCD = ("RS", "RW", "E", *(f"D{bit}" for bit in range(8)), "SDA", "SCL")
_BUS_PINS = {
    "wokwi-lcd1602": _LCD,
    "wokwi-lcd2004": _LCD,
    "wokwi-membrane-keypad": ("R1", "R2", "R3", "R4", "C1", "C2", "C3", "C4"),
}


def fold_buses(
    board: Component, pins: Mapping[BoardPin, PinActivity]
) -> tuple[dict[BoardPin, PinActivity], list[str]]:
    """The pins that are on no such bus, and a line for each bus."""
    others, buses = {}, dict[str, dict[str, list[str]]]()
    for pin, activity in pins.items():
        if owners := _bus_owners(board, pin):
            state = "active" if activity.toggles or activity.releases else "steady"
            buses.setdefault(owners, {}).setdefault(state, []).append(pin.name)
        else:
            others[pin] = activity
    return others, [
        f"Bus of {owners}: "
        + "; ".join(f"{', '.join(names)} {state}" for state, names in sorted(bus.items()))
        for owners, bus in buses.items()
    ]


def _bus_owners(board: Component, pin: BoardPin) -> str:
    """Empty unless all that the pin is wired to is such a bus."""
    ends = [each for each in board.pin(pin.name).net.pins if each.is_electrical and each.part is not board]
    if all(each.name in _BUS_PINS.get(each.part.type, ()) for each in ends):
        return " and ".join(sorted({each.part.id for each in ends}))
    return ""
