"""`machine.Pin`, and the rules for the pins that other peripherals take."""

from dataclasses import dataclass

from simulator.api_level.hardware.gpio import Gpio
from simulator.api_level.micropython.calls.core import not_simulated
from simulator.api_level.micropython.host_calls import HostCalls
from simulator.engine import OUTPUT_DRIVES, Drive
from simulator.errors import FirmwareCrash, NotSimulated

PinId = int | str
ASK = 2
"""In `Runtime.levels`: the level changes unannounced, as PWM's does, or the read must be noted."""
_PICO_LED = 25
"""The circuit has the LED of both Picos on this GPIO."""
_NOT_THE_LED = 'On a Pico W, GPIO25 selects the radio chip, and the LED is Pin("LED").'
_PULLS = {"": Drive.FLOATING, "up": Drive.PULL_UP, "down": Drive.PULL_DOWN}


@dataclass
class Setting:
    mode: str = "in"
    """Or "out", "open", or "taken" by a peripheral."""
    pull: str = ""
    value: int = 0


class Calls(HostCalls):
    def setup(self) -> None:
        self._settings: dict[int, Setting] = self.engine.kept_while_on.setdefault("pins", {})
        self._triggers: dict[int, tuple[bool, bool]] = {}
        self._watched: set[int] = set()

    def close(self) -> None:
        for gpio in self.engine.gpios.values():
            gpio.watchers.clear()

    def find(self, pin: PinId) -> int:
        """The number of any pin, which may be on the radio chip."""
        if isinstance(pin, str) and not self.port.is_esp32:
            if pin not in self.port.named_pins:
                raise ValueError(f'unknown named pin "{pin}"')
            number = self.port.named_pins[pin]
            if number in self.port.radio_pins[1:]:
                raise not_simulated(f'Pin("{pin}")')
        elif isinstance(pin, int) and pin in self.engine.gpios and pin not in self.port.absent_pins:
            number = int(pin)
        else:
            raise ValueError("invalid pin")
        if number not in self._watched:
            self._watched.add(number)
            self._settings.setdefault(number, Setting())
            self._gpio(number).watchers.append(lambda level: self._changed(number, level))
            self._publish(number)
        return number

    def number(self, pin: PinId) -> int:
        """As `find`, for a peripheral or an interrupt, which only the chip's own pins have."""
        if (self.port.named_pins.get(pin) if isinstance(pin, str) else pin) in self.port.radio_pins:
            raise ValueError("expecting a regular GPIO Pin")
        return self.find(pin)

    def _gpio(self, number: int) -> Gpio:
        return self.engine.gpios[_PICO_LED if number in self.port.radio_pins else number]

    def _selects_radio(self, number: int) -> bool:
        return number == _PICO_LED and bool(self.port.radio_pins)

    def init(self, number: int, mode: str | None, pull: str | None, value: bool | None) -> None:
        """None keeps what was set."""
        setting = self._settings[number]
        if pull and number in self.port.radio_pins:
            raise ValueError("pulls are not supported for external pins")
        if mode:
            self._usable(number, is_output=mode != "in")
        setting.mode = mode or setting.mode
        setting.pull = setting.pull if pull is None else pull
        self.write(number, setting.value if value is None else value)

    def write(self, number: int, value: int) -> None:
        setting, gpio = self._settings[number], self._gpio(number)
        setting.value = int(value)
        if self._selects_radio(number):
            if setting.mode != "in":
                self.engine.note(f"{_NOT_THE_LED} The program drives it {{place}}.")
        elif setting.mode == "out" or (setting.mode == "open" and not value):
            gpio.set_drive(OUTPUT_DRIVES[value])
        elif setting.mode != "taken":
            gpio.set_drive(Drive.FLOATING if gpio.facts.is_input_only else _PULLS[setting.pull])
        self._publish(number)

    def toggle(self, number: int) -> None:
        self.write(number, not self._settings[number].value)

    def read(self, number: int) -> int:
        if self._selects_radio(number):
            return self._settings[number].value
        level = self._gpio(number).read()
        self._publish(number)
        return level

    def set_trigger(self, number: int, on_falling: bool, on_rising: bool) -> None:
        self.number(number)
        if on_falling or on_rising:
            self.read(number)
        self._triggers[number] = on_falling, on_rising

    def _publish(self, number: int) -> None:
        setting, gpio = self._settings[number], self._gpio(number)
        self.runtime.latches[number] = setting.value
        is_news = gpio.drive not in OUTPUT_DRIVES and (
            not gpio.is_read or gpio.floats > gpio.was_read_floating
        )
        must_ask = setting.mode == "taken" or is_news or self._selects_radio(number)
        self.runtime.levels[number] = ASK if must_ask else gpio.level

    def _changed(self, number: int, level: int) -> None:
        self._publish(number)
        if number in self._triggers and self._triggers[number][level]:
            self.runtime.schedule(f"pin{number}{'-+'[level]}")

    def _usable(self, number: int, *, is_output: bool) -> Gpio:
        gpio = self._gpio(number)
        if is_output and gpio.facts.is_input_only:
            raise ValueError("pin can only be input")
        if gpio.facts.is_flash and self.engine.board.mcu == "esp32":
            raise FirmwareCrash(f"The program took GPIO{number} from the flash chip, which stops an ESP32.")
        return gpio

    # For other host calls

    def gpio(self, pin: PinId) -> Gpio:
        return self.engine.gpios[self.number(pin)]

    def setting(self, pin: PinId) -> Setting:
        return self._settings[self.number(pin)]

    def take(self, pin: PinId, *, is_output: bool = True) -> Gpio:
        gpio = self._usable(number := self.number(pin), is_output=is_output)
        if self._selects_radio(number):
            raise NotSimulated(f"{_NOT_THE_LED} Giving it to a peripheral is not simulated.")
        self._settings[number].mode = "taken"
        self._publish(number)
        return gpio
