"""`machine.PWM`."""

from dataclasses import dataclass

from simulator.api_level.hardware import ledc
from simulator.api_level.micropython.calls import pins
from simulator.api_level.micropython.host_calls import HostCalls
from simulator.boards.esp32_chips import ESP_CHIPS
from simulator.engine import Drive

_SECOND_NS = 10**9
_FULL = {"duty": 1023, "duty_u16": 65_535}
_BITS = {"duty": 10, "duty_u16": 16}
_ESP32_USUAL_HZ, _ESP32_MOST_HZ = 5000, 40_000_000
_PICO_LEAST_HZ = 8


@dataclass
class _Channel:
    duty: tuple[str, int] | None = None
    """The unit that it was set in, which a change of frequency keeps, and the value."""
    is_inverted: bool = False
    is_on: bool = True


class Calls(HostCalls):
    def setup(self) -> None:
        self._pins = self.runtime.calls(pins.Calls)
        self._channels: dict[int, _Channel] = {}
        self._frequencies_hz: dict[int, int] = {}
        """By counter."""
        count = ESP_CHIPS[self.engine.board.mcu].ledc.channels if self.port.is_esp32 else 0
        self._ledc = ledc.make_channels(ledc.Channel, count)
        self._ledc_by_pin: dict[int, ledc.Channel] = {}

    def close(self) -> None:
        for number in self._channels:
            self.stop(number)

    def _counter(self, number: int) -> int:
        """On the Pico, the pins of a slice share their frequency."""
        return number if self.port.is_esp32 else number >> 1 & 7

    def start(self, pin: pins.PinId, frequency_hz: int | None) -> int:
        number = self._pins.number(pin)
        if self.port.is_esp32 and number not in self._running():
            if self.engine.gpios[number].facts.is_input_only:
                raise OSError(-258, "ESP_ERR_INVALID_ARG")
            if len(self._running()) >= len(self._ledc):
                raise RuntimeError(f"out of PWM channels:{len(self._ledc)}")
            self._set_frequency(number, _ESP32_USUAL_HZ if frequency_hz is None else frequency_hz)
            self._channels[number] = _Channel(("duty_u16", 32_768))
        elif frequency_hz is not None:
            self._set_frequency(number, frequency_hz)
        self._channels.setdefault(number, _Channel())
        self._pins.take(number)
        return number

    def apply(self, number: int, unit: str | None, value: int | None, invert: int | None) -> None:
        channel = self._active(number)
        if unit == "freq" and value is not None:
            self._set_frequency(number, value)
        elif unit and value is not None:
            most = _FULL.get(unit) or self._period_ns(number) or value
            if not 0 <= value <= most and (self.port.is_esp32 or unit == "duty_ns"):
                esp32_text = f"{unit} must be from 0 to {most}" + " ns" * (unit == "duty_ns")
                raise ValueError(esp32_text if self.port.is_esp32 else "duty larger than period")
            channel.duty = unit, value if 0 <= value <= most else most
        channel.is_inverted = channel.is_inverted if invert is None else bool(invert)
        channel.is_on = True
        for each in self._running():
            if self._counter(each) == self._counter(number):
                self._output(each)

    def get(self, number: int, unit: str) -> int:
        duty = self._active(number).duty
        if unit == "freq":
            return self._frequencies_hz.get(self._counter(number), 0)
        if duty and duty[0] == unit:
            return duty[1]
        if self.port.is_esp32 and unit in _BITS:
            return min(_FULL[unit], int(self._share(number) * 2 ** _BITS[unit]))
        return round(self._share(number) * (_FULL.get(unit) or self._period_ns(number)))

    def stop(self, number: int) -> None:
        self._channels[number].is_on = False
        if held := self._ledc_by_pin.pop(number, None):
            held.timer = None
        if self._pins.setting(number).mode == "taken":
            self.engine.gpios[number].set_drive(Drive.LOW)

    def _running(self) -> list[int]:
        return [number for number, channel in self._channels.items() if channel.is_on]

    def _active(self, number: int) -> _Channel:
        if self.port.is_esp32 and not self._channels[number].is_on:
            raise RuntimeError("PWM is inactive")
        return self._channels[number]

    def _set_frequency(self, number: int, frequency_hz: int) -> None:
        if self.port.is_esp32:
            if not 1 <= frequency_hz <= _ESP32_MOST_HZ:
                raise ValueError("frequency must be from 1Hz to 40MHz")
            self._take_ledc_channel(number, frequency_hz)
        elif not _PICO_LEAST_HZ <= frequency_hz <= self.port.clock_hz // 2:
            raise ValueError("freq too small" if frequency_hz < _PICO_LEAST_HZ else "freq too large")
        self._frequencies_hz[self._counter(number)] = frequency_hz

    def _take_ledc_channel(self, number: int, frequency_hz: int) -> None:
        """In place of the one that the pin has. A timer's resolution follows from its frequency."""
        held = self._ledc_by_pin.get(number) or ledc.Channel([])
        old_timer, held.timer = held.timer, None
        channel = ledc.free_channel(self._ledc, frequency_hz, 0)
        timer = channel and ledc.timer_for(channel, self._ledc, frequency_hz, 0)
        if not (channel and timer):
            held.timer = old_timer
            timers = {timer for each in self._ledc for timer in each.timers}
            raise RuntimeError(f"out of PWM timers:{len(timers)}")
        self._ledc_by_pin[number], channel.timer, timer.frequency_hz = channel, timer, frequency_hz

    def _period_ns(self, number: int) -> int:
        frequency_hz = self._frequencies_hz.get(self._counter(number))
        if not frequency_hz:
            return 0
        return ledc.period_ns(frequency_hz) if self.port.is_esp32 else round(_SECOND_NS / frequency_hz)

    def _share(self, number: int) -> float:
        unit, value = self._channels[number].duty or ("duty", 0)
        if self.port.is_esp32 and unit in _BITS:
            return ledc.high_counts(value, _BITS[unit]) / (1 << _BITS[unit])
        return min(1, value / (_FULL.get(unit) or self._period_ns(number) or 1))

    def _output(self, number: int) -> None:
        channel, period_ns = self._channels[number], self._period_ns(number)
        if self._pins.setting(number).mode == "taken":
            high_ns = round(period_ns * self._share(number))
            high_ns = period_ns - high_ns if channel.is_inverted else high_ns
            self.engine.gpios[number].set_pwm(period_ns, high_ns)
