"""The ADCs, the DACs and the touch pads."""

from collections.abc import Callable
from functools import partial

from simulator.api_level.hardware import adc
from simulator.api_level.sketch.host import Api, BootContext, query
from simulator.api_level.sketch.pads import Pad, Pads
from simulator.boards.esp32_chips import ESP_CHIPS
from simulator.engine import Drive

ADC, DAC, TOUCH = "the ADC", "the DAC", "the touch sensor"
NOT_OPEN = -1


class Analog(Api):
    def __init__(self, boot: BootContext) -> None:
        super().__init__(boot)
        self._pads = boot.api(Pads)
        self._touch_watchers: dict[int, Callable[[int], None]] = {}

    def _claim(
        self, pin: int, owner: str, fact: str, on_loss: Callable[[], None] | None = None
    ) -> Pad | None:
        """`fact` is the field of BoardPin that a pin must have."""
        able = [each.gpio for each in self.engine.board.pins if getattr(each, fact) is not None]
        if pin not in able:
            listed = ", ".join(map(str, able))
            self.boot.warn(
                f"GPIO{pin} is not connected to {owner}, so using it so does nothing. Use: {listed}."
            )
            return None
        return self._pads.claim(pin, owner, on_loss)

    def _has(self, pin: int, owner: str) -> bool:
        return pin in self._pads.all and self._pads.all[pin].owner == owner

    def open(self, pin: int) -> bool:
        pad = self._claim(pin, ADC, "adc")
        if pad:
            pad.is_input = False
            pad.gpio.set_drive(Drive.FLOATING)
        return pad is not None

    @query
    def counts(self, pin: int, attenuation: int, bits: int) -> int:
        return adc.counts(self._sample(pin), attenuation, bits) if self._has(pin, ADC) else NOT_OPEN

    @query
    def millivolts(self, pin: int, attenuation: int) -> int:
        return adc.millivolts(self._sample(pin), attenuation) if self._has(pin, ADC) else NOT_OPEN

    def _sample(self, pin: int) -> float:
        return adc.sample(self._pads.all[pin].gpio, self.engine.board.mcu, self._is_wifi_on, self._warn)

    def _warn(self, text: str) -> None:
        """`boot.warn` adds the place itself."""
        self.boot.warn(text.replace(" {place}", ""))

    def _is_wifi_on(self) -> bool:
        from simulator.api_level.sketch.api.wifi import Wifi

        return self.engine.has_station and bool(self.boot.api(Wifi).mode)

    @query
    def channel(self, pin: int) -> int:
        """As digitalPinToAnalogChannel counts them."""
        pad = self._pads.all.get(pin)
        if pad is None or pad.gpio.facts.adc is None:
            return -1
        unit, channel = pad.gpio.facts.adc
        return (unit - 1) * ESP_CHIPS[self.engine.board.mcu].adc1_channels + channel

    # The DACs

    def write(self, pin: int, value: int) -> bool:
        pad = self._claim(pin, DAC, "dac", partial(self._output, pin, None))
        if pad:
            pad.gpio.set_drive(Drive.FLOATING)
            self._output(pin, self.engine.board.volts * value / adc.DAC_TOP)
        return pad is not None

    def stop_writing(self, pin: int) -> bool:
        if was_on := self._has(pin, DAC):
            self._pads.release(self._pads.all[pin])
        return was_on

    def _output(self, number: int, volts: float | None) -> None:
        self.engine.set_analog(self.engine.gpios[number], volts)

    def on_reset(self) -> None:
        for pin in self._pads.all:
            if self._has(pin, DAC):
                self._output(pin, None)

    # Touch

    def open_touch(self, pin: int) -> bool:
        pad = self._claim(pin, TOUCH, "touch", partial(self.listen_for_touch, pin, 0))
        if pad:
            pad.gpio.set_drive(Drive.PULL_UP)
        return pad is not None

    @query
    def is_touched(self, pin: int) -> int:
        return 1 - self._pads.all[pin].gpio.level if self._has(pin, TOUCH) else NOT_OPEN

    def listen_for_touch(self, pin: int, handler: int) -> None:
        """The handler, unless it is 0, gets the pin's number at each touch and release."""
        watchers = self._pads.all[pin].gpio.watchers
        if pin in self._touch_watchers:
            watchers.remove(self._touch_watchers.pop(pin))
        if handler:
            self._touch_watchers[pin] = lambda _level: self.boot.interrupt(handler, pin)
            watchers.append(self._touch_watchers[pin])
