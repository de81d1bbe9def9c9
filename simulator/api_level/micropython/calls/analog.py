"""`machine.ADC` and `machine.DAC`, and the sensors inside the chip."""

from simulator.api_level.hardware.adc import ATTENUATED_VOLTS, convert
from simulator.api_level.micropython.calls import HostCalls, pins

ROOM_CELSIUS = 27
_DAC_TOP = 255
_PICO_FIRST_ADC_PIN, _PICO_SENSOR, _PICO_SENSOR_VOLTS = 26, 4, 0.706
_ESP32_CONVERSION_NS, _PICO_CONVERSION_NS = 40_000, 2000


class Calls(HostCalls):
    def setup(self) -> None:
        self._dacs: set[int] = set()

    def close(self) -> None:
        for number in self._dacs:
            self._output(number, None)

    def open(self, source: pins.PinId, is_pin: bool) -> int | None:
        """The GPIO, or None for the Pico's temperature sensor."""
        if not (self.port.is_esp32 or is_pin) and isinstance(source, int) and 0 <= source <= _PICO_SENSOR:
            return None if source == _PICO_SENSOR else _PICO_FIRST_ADC_PIN + source
        owner = self.runtime.calls(pins.Calls)
        number = owner.number(source)
        if self.engine.gpios[number].facts.adc is None:
            raise ValueError("invalid pin" if self.port.is_esp32 else "Pin doesn't have ADC capabilities")
        owner.init(number, "in", "", None)
        return number

    def read(self, number: int | None, attenuation: int) -> int:
        """In 12 bits."""
        self.time.spend(_ESP32_CONVERSION_NS if self.port.is_esp32 else _PICO_CONVERSION_NS)
        if number is not None and self._is_taken_by_wifi(number):
            self.engine.note(
                f"GPIO{number} is on ADC2, which WiFi takes while it is on, so it reads 0 {{place}}. "
                "Use an ADC1 pin: GPIO32 to GPIO39."
            )
            return 0
        volts = _PICO_SENSOR_VOLTS if number is None else self.engine.gpios[number].volts
        return convert(volts, ATTENUATED_VOLTS[attenuation])

    def read_microvolts(self, number: int, attenuation: int) -> int:
        return 1000 * round(1000 * ATTENUATED_VOLTS[attenuation] * self.read(number, attenuation) / 4095)

    def _is_taken_by_wifi(self, number: int) -> bool:
        unit, _ = self.engine.gpios[number].facts.adc or (0, 0)
        return unit == 2 and self.engine.board.mcu == "esp32" and self._is_wifi_on()

    def _is_wifi_on(self) -> bool:
        settings = self.engine.kept_while_on.get("wifi", {})
        return any(value for name, value in settings.items() if name.endswith(".active"))

    def open_dac(self, pin: pins.PinId) -> int:
        owner = self.runtime.calls(pins.Calls)
        number = owner.number(pin)
        if self.engine.gpios[number].facts.dac is None:
            raise ValueError("invalid Pin for DAC")
        if number in self._dacs:
            raise OSError(-259, "ESP_ERR_INVALID_STATE")
        owner.init(number, "in", "", None)
        self._dacs.add(number)
        self._output(number, 0)
        return number

    def write(self, number: int, value: int) -> None:
        if not 0 <= value <= _DAC_TOP:
            raise ValueError("value out of range")
        self._output(number, self.engine.board.volts * value / _DAC_TOP)

    def _output(self, number: int, volts: float | None) -> None:
        self.engine.report()
        self.engine.listener.set_analog(self.engine.gpios[number].facts.chip_pin, self.time.now_ns, volts)
        self.time.stop_by(self.time.now_ns)

    def celsius(self) -> int:
        return ROOM_CELSIUS
