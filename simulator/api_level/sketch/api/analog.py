"""The ADCs, the DACs and the touch pads."""

from collections.abc import Callable
from functools import partial

from simulator.api_level.sketch.host import Api, Chip, query
from simulator.api_level.sketch.pads import Pad, Pads
from simulator.engine import Drive

ADC, DAC, TOUCH = "the ADC", "the DAC", "the touch sensor"
NOT_OPEN = -1
DAC_TOP = 255


class Analog(Api):
    def __init__(self, chip: Chip) -> None:
        super().__init__(chip)
        self._pads = chip.api(Pads)
        self._touch_watchers: dict[int, Callable[[int], None]] = {}

    def _claim(
        self, pin: int, owner: str, fact: str, on_loss: Callable[[], None] | None = None
    ) -> Pad | None:
        """`fact` is the field of BoardPin that a pin must have."""
        able = [each.gpio for each in self.engine.board.pins if getattr(each, fact) is not None]
        if pin not in able:
            listed = ", ".join(map(str, able))
            self.chip.warn(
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
    def microvolts(self, pin: int) -> int:
        if not self._has(pin, ADC):
            return NOT_OPEN
        gpio, mcu = self._pads.all[pin].gpio, self.engine.board.mcu
        if gpio.facts.adc and gpio.facts.adc[0] == 2:
            problem = f"GPIO{pin} is on ADC2, which"
            if mcu == "esp32c3":
                self.chip.warn(f"{problem} does not work on the ESP32-C3, so it reads 0. Use an ADC1 pin.")
                return 0
            if self._is_wifi_on():
                outcome = "it reads 0" if mcu == "esp32" else "readings fail at times on the chip"
                self.chip.warn(f"{problem} WiFi takes while it is on, so {outcome}. Use an ADC1 pin.")
                if mcu == "esp32":
                    return 0
        return round(gpio.volts * 1e6)

    def _is_wifi_on(self) -> bool:
        from simulator.api_level.sketch.api.wifi import Wifi

        return self.engine.has_station and bool(self.chip.api(Wifi).mode)

    @query
    def channel(self, pin: int) -> int:
        """As digitalPinToAnalogChannel counts them."""
        pad = self._pads.all.get(pin)
        if pad is None or pad.gpio.facts.adc is None:
            return -1
        unit, channel = pad.gpio.facts.adc
        return (unit - 1) * (5 if self.engine.board.mcu == "esp32c3" else 10) + channel

    # The DACs

    def write(self, pin: int, value: int) -> bool:
        pad = self._claim(pin, DAC, "dac", partial(self._output, pin, None))
        if pad:
            pad.gpio.set_drive(Drive.FLOATING)
            self._output(pin, self.engine.board.volts * value / DAC_TOP)
        return pad is not None

    def stop_writing(self, pin: int) -> bool:
        if was_on := self._has(pin, DAC):
            self._pads.release(self._pads.all[pin])
        return was_on

    def _output(self, pin: int, volts: float | None) -> None:
        self.engine.report()
        self.engine.listener.set_analog(self._pads.all[pin].gpio.facts.chip_pin, self.time.now_ns, volts)
        self.time.stop_by(self.time.now_ns)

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
            self._touch_watchers[pin] = lambda _level: self.chip.interrupt(handler, pin)
            watchers.append(self._touch_watchers[pin])
