"""`machine.TouchPad`. A pad is touched while the circuit grounds it, as a button does."""

from simulator.api_level.micropython.calls import pins
from simulator.api_level.micropython.host_calls import HostCalls
from simulator.boards.esp32_chips import ESP_CHIPS

_MEASURING_NS = 500_000


class Calls(HostCalls):
    def setup(self) -> None:
        self._pins = self.runtime.calls(pins.Calls)
        self._readings = ESP_CHIPS[self.engine.board.mcu].touch_readings
        self._thresholds: dict[int, int] = {}

    def open(self, pin: pins.PinId) -> int:
        number = self._pins.number(pin)
        if self.engine.gpios[number].facts.touch is None:
            raise ValueError("invalid pin for touchpad")
        self._pins.init(number, "in", "up", None)
        self._thresholds[number] = 0
        return number

    def set_threshold(self, number: int, threshold: int) -> None:
        self._thresholds[number] = threshold

    def read(self, number: int) -> int:
        self.time.spend(_MEASURING_NS)
        return self._readings[self.engine.gpios[number].level]

    # For other host calls

    def waking_pins(self) -> list[int]:
        """Those whose threshold tells a touch."""
        touched, untouched = self._readings
        return [number for number, threshold in self._thresholds.items() if touched < threshold <= untouched]
