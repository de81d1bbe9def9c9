"""Checks that the fixture's wires make contact, so that a loose one cannot pass a test."""

from device_tools.hardware.wiring import Wiring
from device_tools.probe.pins import Pins
from simulator.errors import InputError

_LOOKS = 3
"""Quick pulses can happen to follow the fixture's pulls once."""


class ContactCheck:
    """The contact check for the wires of one test. A wire is named by the fixture's pin."""

    def __init__(self, fixture: Pins, wiring: Wiring) -> None:
        self._fixture, self._wiring = fixture, wiring
        self._inputs = wiring.inputs()
        self._doubted: set[str] = set()
        self._grounded: set[str] = set()

    def sense(self, wire: str) -> int | None:
        # The board would take the discharge of one of its inputs for a pulse.
        discharge = wire not in self._inputs
        level = self._fixture.sense(wire, discharge=discharge)
        if level == 1 and not discharge:
            self._doubted.add(wire)
        elif level is not None:
            self._doubted.discard(wire)
        return level

    def rely_on(self, wire: str) -> int | None:
        """As `sense`, for a check that a floating wire could satisfy."""
        for _ in range(_LOOKS):
            if (level := self.sense(wire)) is not None:
                return level
        self._doubted.add(wire)
        return None

    def note_driven(self, wire: str) -> None:
        self._inputs.add(wire)

    def note_switched(self, wire: str, before: int | None, after: int | None) -> None:
        """A switch to ground that has no resistor relies on the board's pull-up, which shows the contact."""
        if {before, after} == {0, None}:
            self._grounded.add(wire)

    def require_sound(self) -> None:
        """For the end of a test, since it disturbs the wires. Raises InputError."""
        for wire in sorted(self._grounded):
            self._fixture.write(wire, 0)
            if not self._fixture.read(wire):
                raise self._loose(wire, "is not pulled up", "did not turn on that pin's pull-up")
        for wire in sorted(self._doubted - self._grounded):
            if all(self._fixture.sense(wire, discharge=True) is None for _ in range(_LOOKS)):
                raise self._loose(wire, "floats", "left that pin an input")

    def _loose(self, wire: str, state: str, mistake: str) -> InputError:
        pin = next(pin for pin, end in self._wiring.wires.items() if end == wire)
        return InputError(
            f"The wire from {pin} of the board to pin {wire} of the fixture {state}, so the steps that use "
            f"it prove nothing. Either it is loose, or the firmware {mistake}."
        )
