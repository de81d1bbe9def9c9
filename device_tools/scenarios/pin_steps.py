"""`expect-pin`, `wait-pin` and `expect-pwm`."""

from device_tools.device import Until
from device_tools.scenarios.scenario import Action
from device_tools.scenarios.stage import OutOfTime, Stage, Unmet
from device_tools.scenarios.values import Value
from device_tools.support.durations import NS_PER_S, format_duration

PWM_TOLERANCE = 0.01
MEASURING_NS = 100_000_000
MEASURED_PERIODS = 3


class _PinAction(Action):
    def __init__(self, value: Value, *keys: str) -> None:
        value.allow(("part-id", "pin", "name", *keys))
        self._part_value, self._pin_value = value.need("part-id"), value.need("pin", "name")
        self.part, self.pin = self._part_value.text(), self._pin_value.text()

    def verify(self, stage: Stage) -> None:
        with self._part_value.blamed():
            stage.device.read_state(self.part)
        with self._pin_value.blamed():
            self.level(stage)

    def level(self, stage: Stage) -> int | None:
        return stage.device.read_pin(self.pin, self.part)

    def seen(self, stage: Stage) -> str:
        level = self.level(stage)
        return "it floats: nothing drives or pulls it" if level is None else f"it is {level}"


class ExpectPin(_PinAction):
    def __init__(self, value: Value, *keys: str) -> None:
        super().__init__(value, "value", "expected", *keys)
        self.wanted = value.need("value", "expected").whole(1)
        self.summary = f"{self.part}:{self.pin} = {self.wanted}"

    def run(self, stage: Stage) -> None:
        if self.level(stage) != self.wanted:
            raise Unmet(self.seen(stage))


class WaitPin(ExpectPin):
    awaits_firmware = True

    def __init__(self, value: Value) -> None:
        super().__init__(value, "timeout")
        timeout = value.get("timeout")
        self._timeout_ns = timeout.duration_ns() if timeout else None
        if self._timeout_ns is not None:
            self.summary += f" within {format_duration(self._timeout_ns)}"

    def run(self, stage: Stage) -> None:
        until = Until(lambda: self.level(stage) == self.wanted, pins=((self.part, self.pin),))
        try:
            is_met = stage.wait(self._timeout_ns, until)
        except OutOfTime as error:
            raise OutOfTime(f"{self.seen(stage)}; {error}") from None
        if not is_met:
            raise Unmet(self.seen(stage))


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

    def run(self, stage: Stage) -> None:
        if self._mismatch(stage):
            # A signal that has only just been set has no whole periods yet.
            periods_ns = MEASURED_PERIODS * NS_PER_S / self._frequency_hz if self._frequency_hz else 0
            stage.wait(max(MEASURING_NS, round(periods_ns)))
            if seen := self._mismatch(stage):
                raise Unmet(seen)

    def _mismatch(self, stage: Stage) -> str | None:
        pulses = stage.device.read_pulses(self.pin, self.part)
        if pulses is None:
            is_steady_as_asked = self._frequency_hz is None and self.level(stage) == self._duty
            return None if is_steady_as_asked else f"no pulses; {self.seen(stage)}"
        errors = [
            0 if self._frequency_hz is None else pulses.frequency_hz / self._frequency_hz - 1,
            0 if self._duty is None else pulses.duty - self._duty,
        ]
        if max(map(abs, errors)) <= self._tolerance:
            return None
        return f"{pulses.frequency_hz:.5g} Hz, duty {pulses.duty:.3f}"
