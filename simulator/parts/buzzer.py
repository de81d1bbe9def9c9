"""The piezo buzzer."""

from simulator.circuit.nets import Pin, Resistor
from simulator.parts.part import Part, State

AUDIBLE_HZ = (20, 20_000)
WINDOW_NS = 10_000_000
"""Long enough to even out an interrupt's jitter, and shorter than a note."""


def _is_open(leg: Pin) -> bool:
    """Whether it has floated all along, and not because of a switch."""
    island = leg.net.island
    if island is None or any(isinstance(each, Resistor) and each.is_variable for each in island.elements):
        return False
    return all(leg.net.node not in solution.volts for _, solution in island.history)


class Buzzer(Part):
    """A passive piezo buzzer from 2 (+) to 1 (-). It needs a square wave, as from tone().

    State: `playing`; `frequency` in Hz, or 0; `energized`, for a steady voltage, which would sound only an
    active buzzer.
    """

    types = ("wokwi-buzzer",)
    ignored_attributes = ("volume", "mode")
    sample_wiring = "1=GND 2=8"
    pins = ("1", "2")

    def setup(self) -> None:
        self._ends = (self.pin("1"), self.pin("2"))

    def _ends_move_together(self) -> bool:
        one, other = (end.net for end in self._ends)
        return one is other or (
            one.island is other.island and one.waveform().changes == other.waveform().changes
        )

    def check_after_run(self) -> None:
        for driven, other in (self._ends, self._ends[::-1]):
            if (
                _is_open(other)
                and driven.net.island
                and any(level for _, level in driven.net.waveform().changes)
            ):
                fault = "floats, as nothing drives or grounds it" if other.is_wired else "is not wired"
                self.warn(
                    f"its pin {driven.name} is driven, but pin {other.name} {fault}, so it stays silent."
                )

    def state(self) -> State:
        minus, plus = self._ends
        if minus.volts is None or plus.volts is None or self._ends_move_together():
            return {"playing": False, "frequency": 0, "energized": False}
        pulses = plus.net.waveform().pulses(self.now_ns, WINDOW_NS)
        pulses = pulses or minus.net.waveform().pulses(self.now_ns, WINDOW_NS)
        hertz = round(pulses.frequency_hz) if pulses else 0
        is_audible = AUDIBLE_HZ[0] <= hertz <= AUDIBLE_HZ[1]
        return {
            "playing": is_audible,
            "frequency": hertz if is_audible else 0,
            "energized": not is_audible and plus.level > minus.level,
        }
