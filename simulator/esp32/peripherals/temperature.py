"""The temperature sensor in the chip, which is always at room temperature."""

from simulator.boards.ambient import ROOM_CELSIUS
from simulator.esp32.peripheral import Peripheral
from simulator.esp32.peripherals.analog_bus import AnalogBus
from simulator.esp32.soc import Soc
from simulator.esp32.spec import Placement

ESP32_TSENS_OUT = 1 << 30 | int(ROOM_CELSIUS * 1.8 + 32) << 22
"""The first ESP32's reading is in degrees Fahrenheit, under its "ready" bit."""
_TSENS_DAC = 0x69, 6
"""The device and register on the analog bus that choose the range."""
_RANGE_OFFSETS = {5: -2, 7: -1, 15: 0, 11: 1, 10: 2}
_CELSIUS_PER_COUNT, _CELSIUS_PER_OFFSET, _CELSIUS_BELOW_ZERO = 0.4386, 27.88, 20.52


class TemperatureSensor(Peripheral):
    """The C3's and the S3's. It is placed on TSENS_CTRL, whose lowest byte is the reading."""

    def __init__(self, soc: Soc, place: Placement, reset: int, ready: int = 0) -> None:
        super().__init__(soc, place)
        self._ready = ready
        self.CTRL = self.block.register(0, reset, read=self._read)

    def _read(self, now: int) -> int:
        setting = self.soc.peripheral("ANALOG_BUS", AnalogBus).value_of(*_TSENS_DAC) & 15
        above_zero = ROOM_CELSIUS + _CELSIUS_BELOW_ZERO + _CELSIUS_PER_OFFSET * _RANGE_OFFSETS.get(setting, 0)
        return self.CTRL.value & ~0xFF | self._ready | max(0, round(above_zero / _CELSIUS_PER_COUNT))
