"""The steps on pins: `expect-pin`, `wait-pin` and `expect-pwm`."""

from device_tools.device import Until
from device_tools.scenarios.context import OutOfTime, StepContext, Unmet
from device_tools.scenarios.scenario import Action
from device_tools.scenarios.values import Value
from device_tools.support.durations import NS_PER_S

PWM_TOLERANCE = 0.01
MEASURING_NS = 100_000_000
MEASURED_PERIODS = 3


class _PinAction(Action):
    def __init__(self, value: Value, *keys: str) -> None:
        value.allow(("part-id", "pin", "name", *keys))
        self._part_value, self._pin_value = value.need("part-id"), value.need("pin", "name")
        self.part, self.pin = self._part_value.text(), self._pin_value.text()

    def verify(self, context: StepContext) -> None:
        with self._part_value.blamed():
            context.device.read_state(self.part)
        with self._pin_value.blamed():
            self.level(context)

    def level(self, context: StepContext) -> int | None:
        return context.device.read_pin(self.pin, self.part)

    def seen(self, context: StepContext) -> str:
        level = self.level(context)
        return "it floats: nothing drives or pulls it" if level is None else f"it is {level}"


class ExpectPin(_PinAction):
    def __init__(self, value: Value, *keys: str) -> None:
        super().__init__(value, "value", "expected", *keys)
        self.wanted = value.need("value", "expected").whole(1)
        self.summary = f"{self.part}:{self.pin} = {self.wanted}"

    def run(self, context: StepContext) -> None:
        if self.level(context) != self.wanted:
            raise Unmet(self.seen(context))


class WaitPin(ExpectPin):
    awaits_firmware = True

    def __init__(self, value: Value) -> None:
        super().__init__(value, "timeout")
        self._timeout_ns = value.timeout_ns()
        self.summary += self._within

    def run(self, context: StepContext) -> None:
        until = Until(lambda: self.level(context) == self.wanted, pins=((self.part, self.pin),))
        try:
            is_met = context.wait(self._timeout_ns, until)
        except OutOfTime as error:
            raise OutOfTime(f"{self.seen(context)}; {error}") from None
        if not is_met:
            raise Unmet(self.seen(context))


class ExpectPwm(_PinAction):
    def __init__(self, value: Value) -> None:
        super().__init__(value, "frequency", "duty", "tolerance")
        frequency, duty, tolerance = map(value.get, ("frequency", "duty", "tolerance"))
        if not frequency and not duty:
            raise value.error("expect-pwm needs 'frequency' or 'duty', or it would check nothing.")
        self._frequency_hz = frequency.number(0.001) if frequency else None
        self._duty = duty.number(0, 1) if duty else None
        self._tolerance = tolerance.number(0, 0.25) if tolerance else PWM_TOLERANCE
        wanted = [*([f"{frequency} Hz"] if frequency else []), *([f"duty {duty}"] if duty else [])]
        self.summary = f"{self.part}:{self.pin} at {', '.join(wanted)}"

    @property
    def expected(self) -> str:
        return f"{self.summary}, within {100 * self._tolerance:g}%"

    def run(self, context: StepContext) -> None:
        if self._mismatch(context):
            # A signal that has only just been set has no whole periods yet.
            periods_ns = MEASURED_PERIODS * NS_PER_S / self._frequency_hz if self._frequency_hz else 0
            context.wait(max(MEASURING_NS, round(periods_ns)))
            if seen := self._mismatch(context):
                raise Unmet(seen)

    def _mismatch(self, context: StepContext) -> str | None:
        pulses = context.device.read_pulses(self.pin, self.part)
        if pulses is None:
            is_steady_as_asked = self._frequency_hz is None and self.level(context) == self._duty
            return None if is_steady_as_asked else f"no pulses; {self.seen(context)}"
        errors = [
            0 if self._frequency_hz is None else pulses.frequency_hz / self._frequency_hz - 1,
            0 if self._duty is None else pulses.duty - self._duty,
        ]
        if max(map(abs, errors)) <= self._tolerance:
            return None
        return f"{pulses.frequency_hz:.5g} Hz, duty {pulses.duty:.3f}"
