"""`expect-pulses`, which counts how often a pin goes high or a part switches on."""

from collections.abc import Callable
from itertools import pairwise

from device_tools.device import Until
from device_tools.scenarios.context import StepContext, Unmet
from device_tools.scenarios.scenario import Action
from device_tools.scenarios.values import Value
from device_tools.support.durations import NS_PER_S, format_duration
from simulator.errors import nearest

RATE_TOLERANCE = 0.05
JITTER = 0.25
"""How far one period may be from the mean, as a share of it."""
PART_POLL_NS = 2_000_000
SHORTEST_PAUSE_NS = 10_000_000
"""A part that is off for less has not paused: a tone needs a few periods to be told from a steady level."""
_ON_STATES = ("lit", "playing", "energized")


class ExpectPulses(Action):
    def __init__(self, value: Value) -> None:
        value.allow(("part-id", "pin", "state", "for", "during", "count", "rate", "tolerance"))
        self._value, self._pin, self._state = value, value.get("pin"), value.get("state")
        self._part = value.get("part-id") if self._pin else value.need("part-id")
        self._part_id = self._part.text() if self._part else None
        """None is the board."""
        count, rate, tolerance = map(value.get, ("count", "rate", "tolerance"))
        if self._pin and self._state:
            raise self._state.error("expect-pulses counts on a pin or on a state. Give only one.")
        if bool(count) == bool(rate):
            raise value.error("expect-pulses needs either 'count' or 'rate', which is in pulses a second.")
        time = value.need("for", "during")
        self._duration_ns = time.nonzero_duration_ns()
        self._rate_hz = rate.number(0.001) if rate else None
        if self._rate_hz is None:
            self._count: float = value.need("count").whole(10**9)
            self._tolerance = tolerance.number(0) if tolerance else 0
        else:
            self._count = self._rate_hz * self._duration_ns / NS_PER_S
            self._tolerance = tolerance.number(0, 0.25) if tolerance else RATE_TOLERANCE
            if self._count < 3:
                raise time.error(f"a rate is measured on 3 pulses or more, which {time} is too short for.")
        source = f":{self._pin}" if self._pin else f" {self._state}" if self._state else ""
        wanted = f"{rate} times a second for" if rate else f"{count} times in"
        self.summary = f"{self._part_id or 'pin'}{source} pulses {wanted} {time}"

    @property
    def expected(self) -> str:
        if self._rate_hz:
            return f"{self.summary}, within {100 * self._tolerance:g}%"
        return self.summary + (f" ± {self._tolerance:g}" if self._tolerance else "")

    def verify(self, context: StepContext) -> None:
        self._reader(context)()
        shortest_ns = context.device.shortest_period_ns(is_part=not self._pin)
        if shortest_ns and not 0 < self._count <= self._duration_ns / shortest_ns:
            raise self._value.error(
                f"The bench can count only pulses that come, and at least {format_duration(shortest_ns)} "
                "apart. Use expect-pwm, or keep this test for the simulator."
            )

    def run(self, context: StepContext) -> None:
        starts_ns = self._pulse_starts(context)
        seen = f"{len(starts_ns)} pulse{'s' * (len(starts_ns) != 1)}"
        if self._rate_hz is None:
            is_right = abs(len(starts_ns) - self._count) <= self._tolerance
        elif len(starts_ns) < 2:
            is_right = False
        else:
            rate_hz = (len(starts_ns) - 1) * NS_PER_S / max(1, starts_ns[-1] - starts_ns[0])
            seen += f", at {rate_hz:.4g} a second"
            is_right = abs(rate_hz / self._rate_hz - 1) <= self._tolerance
            if is_right and (flaw := _irregularity(starts_ns, self._duration_ns)):
                is_right, seen = False, f"{seen}, but {flaw}"
        if not is_right:
            raise Unmet(seen)

    def _pulse_starts(self, context: StepContext) -> list[int]:
        """From the step's beginning. A pulse that is under way then is not counted."""
        is_on = self._reader(context)
        was_on = is_on()
        # Where none may come, the shortest counts. To look at a part on each edge of a tone would be slow.
        sees_all = bool(self._pin) or not self._count
        pins = ((self._part_id, self._pin.text() if self._pin else ""),) if sees_all else ()
        change = Until(lambda: is_on() != was_on, pins=pins, poll_ns=0 if self._pin else PART_POLL_NS)
        began_ns = context.elapsed_ns
        end_ns = began_ns + self._duration_ns
        starts_ns: list[int] = []
        off_since_ns = None
        while context.elapsed_ns < end_ns and context.wait(end_ns - context.elapsed_ns, change):
            was_on = not was_on
            if not was_on:
                off_since_ns = context.elapsed_ns
            elif sees_all or off_since_ns is None or context.elapsed_ns - off_since_ns >= SHORTEST_PAUSE_NS:
                starts_ns.append(context.elapsed_ns - began_ns)
        return starts_ns

    def _reader(self, context: StepContext) -> Callable[[], bool]:
        device, part, pin = context.device, self._part_id, self._pin
        if pin:
            with pin.blamed():
                device.read_pin(pin.text(), part)
            return lambda: device.read_pin(pin.text(), part) == 1
        assert part
        with self._value.blamed():
            state = device.read_state(part)
            names = [name for name in ([str(self._state)] if self._state else _ON_STATES) if name in state]
        if not names or not all(isinstance(state[name], bool) for name in names):
            switches = [name for name in state if isinstance(state[name], bool)]
            raise (self._state or self._value).error(
                f"Name a 'pin' of {part}, or a 'state' that is true or false. "
                f"{nearest(str(self._state or ''), switches)}"
            )
        return lambda: any(map(device.read_state(part).__getitem__, names))


def _irregularity(starts_ns: list[int], duration_ns: int) -> str | None:
    """What keeps pulses of the right mean rate from being a steady beat."""
    periods_ns = [later - earlier for earlier, later in pairwise(starts_ns)]
    mean_ns = sum(periods_ns) / len(periods_ns)
    if max(starts_ns[0], duration_ns - starts_ns[-1]) > (1 + JITTER) * mean_ns:
        return "not for the whole time"
    if any(abs(each - mean_ns) > JITTER * mean_ns for each in periods_ns):
        return f"from {format_duration(min(periods_ns))} to {format_duration(max(periods_ns))} apart"
    return None
