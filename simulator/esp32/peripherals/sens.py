"""The SENS block of the ESP32 and S3: one-shot conversions of both ADCs."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from simulator.errors import NotSimulated
from simulator.esp32.peripheral import Peripheral, unsimulated_message
from simulator.esp32.peripherals.adc_curves import TOP
from simulator.esp32.peripherals.adc_input import CONVERSION_TICKS, AdcInputs, burn_calibration
from simulator.esp32.soc import Soc
from simulator.esp32.spec import Placement
from simulator.wasm.marking import compiled

DATA, DONE, START, EN_PAD_SHIFT = 0xFFFF, 1 << 16, 1 << 17, 19
SAMPLE_BIT_SHIFT, DATA_INV_SHIFT = 16, 28
"""In READ_CTRL. ADC2's DATA_INV is one higher."""


class UnitLayout(NamedTuple):
    READ_CTRL: int
    read_ctrl_reset: int
    MEAS_START: int
    ATTEN: int


class SensLayout(NamedTuple):
    units: tuple[UnitLayout, UnitLayout]
    resets: Mapping[int, int]
    touch_results: Collection[int]
    is_first_chip: bool
    """The ESP32 has a choice of 9 to 12 bits, results that are upside down, and a Hall sensor."""


ESP32_SENS = SensLayout(
    (UnitLayout(0x00, 0x70902, 0x54, 0x34), UnitLayout(0x90, 0x70902, 0x94, 0x38)),
    resets={0x0C: 0x20000A, 0x2C: 0xF, 0x4C: 0x66002, 0x84: 0x400C00, 0x8C: 0x3FFFFFFF},
    touch_results=range(0x70, 0x84, 4),
    is_first_chip=True,
)
S3_SENS = SensLayout(
    (UnitLayout(0x00, 0x20040002, 0x0C, 0x14), UnitLayout(0x24, 0x40050002, 0x30, 0x38)),
    resets={0x54: 0x4002, 0x5C: 0xFFF07FFF},
    touch_results=range(0x9C, 0xDC, 4),
    is_first_chip=False,
)
_HALL_SENS, XPD_HALL = 0x3FF48478, 1 << 31


class _Unit:
    def __init__(self, sens: Peripheral, layout: SensLayout, number: int) -> None:
        offsets, register = layout.units[number], sens.block.register
        self._bus, self._inputs = sens.machine.bus, AdcInputs(sens.soc)
        self._number, self._is_first_chip = number, layout.is_first_chip
        self.READ_CTRL = register(offsets.READ_CTRL, offsets.read_ctrl_reset)
        self.ATTEN = register(offsets.ATTEN, 0xFFFFFFFF)
        self.MEAS_START = register(offsets.MEAS_START, write=self._write_start)
        self._result, self._end = sens.state(), sens.event(self._finish)
        self._call_convert = sens.machine.host.wrap(self._convert)

    @compiled
    def _write_start(self, value: int, now: int) -> None:
        before = self.MEAS_START.value
        self.MEAS_START.value = value & ~(DATA | DONE) | before & (DATA | DONE)
        if value & ~before & START:
            self.MEAS_START.value &= ~DONE
            self._result.value = self._call_convert(now)
            self._end.schedule(now + CONVERSION_TICKS)

    def _convert(self, now: int) -> int:
        number, control = self._number, self.READ_CTRL.value
        channel = (self.MEAS_START.value >> EN_PAD_SHIFT & 0xFFF).bit_length() - 1
        count = self._inputs.convert(number, channel, self.ATTEN.value >> 2 * max(channel, 0) & 3)
        if control >> DATA_INV_SHIFT + number & 1 != self._is_first_chip:
            count ^= TOP
        if not self._is_first_chip:
            return count
        if number == 0 and channel in (0, 3) and self._bus.read(_HALL_SENS, 4, now) & XPD_HALL:
            raise NotSimulated(unsimulated_message("the Hall sensor"))
        return count >> 3 - (control >> SAMPLE_BIT_SHIFT & 3)

    @compiled
    def _finish(self, now: int) -> None:
        self.MEAS_START.value = self.MEAS_START.value & ~DATA | DONE | self._result.value


class Sens(Peripheral):
    is_rtc = True

    def __init__(self, soc: Soc, place: Placement, layout: SensLayout) -> None:
        super().__init__(soc, place)
        for offset, value in layout.resets.items():
            self.block.register(offset, value)
        self._units = [_Unit(self, layout, number) for number in range(2)]
        for offset in layout.touch_results:
            self.block.register(offset, read=self._refuse_touch)

    def connect(self) -> None:
        burn_calibration(self.soc)

    def _refuse_touch(self, now: int) -> int:
        raise NotSimulated(unsimulated_message("the touch sensor"))
