"""The calls of the `board` fixture that no scenario step has, as steps, so that a test can be rerun."""

from collections.abc import Callable

from device_tools.device import Device, Until
from device_tools.scenarios.context import StepContext, Unmet
from device_tools.scenarios.scenario import Action
from device_tools.support.durations import format_duration


class HoldPin(Action):
    is_check = False

    def __init__(self, pin: str, volts: float | None) -> None:
        self._pin, self._volts = pin, volts
        self.summary = f"release {pin}" if volts is None else f"hold {pin} at {volts} V"

    def run(self, context: StepContext) -> None:
        context.stimulate()
        context.device.hold_pin(self._pin, self._volts)


class Write(Action):
    is_check = False

    def __init__(self, data: str | bytes) -> None:
        self._data = data.encode() if isinstance(data, str) else data
        self.summary = f"write {data!r}"

    def run(self, context: StepContext) -> None:
        context.stimulate()
        context.device.write_serial(self._data)


class AwaitLevel(Action):
    awaits_firmware = True

    def __init__(self, pin: str, level: int, timeout_ns: int) -> None:
        self._pin, self._level, self._timeout_ns = pin, level, timeout_ns
        self.summary = f"pin {pin} = {level:d} within {format_duration(timeout_ns)}"

    def run(self, context: StepContext) -> None:
        def level() -> int | None:
            return context.device.read_pin(self._pin)

        if not context.wait(
            self._timeout_ns, Until(lambda: level() == self._level, pins=((None, self._pin),))
        ):
            raise Unmet("it floats" if level() is None else f"it is {1 - self._level}")


class Fails(Action):
    """A check that did not hold, in a test that went on, as with `pytest.raises`."""

    is_check = False

    def __init__(self, check: Action) -> None:
        self._check = check

    def run(self, context: StepContext) -> None:
        try:
            self._check.run(context)
        except Unmet:
            return
        raise Unmet("it holds this time")


class Reading(Action):
    """A value that a test has read for its own `assert`. A rerun must read the same."""

    def __init__(self, read: Callable[[Device], object], value: object) -> None:
        self._read, self._value = read, value

    def run(self, context: StepContext) -> None:
        if self._read(context.device) != self._value:
            raise Unmet("another value")
