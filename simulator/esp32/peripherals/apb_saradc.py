"""The C3's ADC controller, for one-shot conversions. The GDMA refuses the continuous mode."""

from simulator.esp32.peripheral import Peripheral
from simulator.esp32.peripherals.adc_input import CONVERSION_TICKS, AdcInputs, burn_calibration
from simulator.esp32.peripherals.interrupt_flags import FlagOffsets, InterruptFlags
from simulator.esp32.soc import Soc
from simulator.esp32.spec import Placement
from simulator.wasm.marking import compiled

RESETS = {0x00: 0x40038240, 0x04: 0xA1FE, 0x24: 0x900, 0x50: 0xFF, 0x54: 4, 0x5C: 0x4002}
ATTEN_SHIFT, CHANNEL_SHIFT, ONETIME_START = 23, 25, 1 << 29
UNIT_BITS = (1 << 31, 1 << 30)
"""Each ADC's enable in ONETIME_SAMPLE, and its "done" interrupt."""
_UNIT_CHANNELS = 8
_FLAGS = FlagOffsets(RAW=0x44, ST=0x48, ENA=0x40, CLR=0x4C)


class ApbSarAdc(Peripheral):
    def __init__(self, soc: Soc, place: Placement) -> None:
        super().__init__(soc, place)
        for offset, value in RESETS.items():
            self.block.register(offset, value)
        self.ONETIME_SAMPLE = self.block.register(0x20, 0x1A000000, write=self._write_sample)
        self.DATA_STATUS = self.block.registers(0x2C, 2)
        self._flags = InterruptFlags(self, _FLAGS, [(soc.interrupts.source("APB_ADC"), -1)])
        self._inputs, self._units, self._result = AdcInputs(soc), self.state(), self.state()
        self._end, self._call_convert = self.event(self._finish), self.machine.host.wrap(self._convert)

    def connect(self) -> None:
        burn_calibration(self.soc)

    def reset(self, now: int) -> None:
        self._flags.set(0)

    @compiled
    def _write_sample(self, value: int, now: int) -> None:
        if value & ~self.ONETIME_SAMPLE.value & ONETIME_START:
            self._units.value = value & sum(UNIT_BITS)
            self._result.value = self._call_convert(value)
            self._end.schedule(now + CONVERSION_TICKS)
        self.ONETIME_SAMPLE.value = value

    def _convert(self, sample: int) -> int:
        unit, channel = divmod(sample >> CHANNEL_SHIFT & 15, _UNIT_CHANNELS)
        return self._inputs.convert(unit, channel, sample >> ATTEN_SHIFT & 3)

    @compiled
    def _finish(self, now: int) -> None:
        for unit in range(len(UNIT_BITS)):
            if self._units.value & UNIT_BITS[unit]:
                self.DATA_STATUS[unit] = self._result.value
        self._flags.set(self._units.value)
