"""The ESP32's two DACs, at a steady voltage. Their registers are in RTC IO and in SENS."""

from simulator.api_level.hardware.adc import DAC_TOP
from simulator.cpu32.timeline import TICKS_PER_NS
from simulator.errors import NotSimulated
from simulator.esp32.peripheral import Peripheral, unsimulated_message
from simulator.esp32.peripherals.rtc_io import RtcIo
from simulator.esp32.soc import Soc
from simulator.esp32.spec import Placement

_PADS = (25, 26)
PAD_DAC1, XPD_DAC, DAC_SHIFT = 0x84, 1 << 18, 19
SW_TONE_EN, DAC_DIG_FORCE, CW_EN_SHIFT = 1 << 16, 1 << 22, 24


class Dac(Peripheral):
    """It is placed on SAR_DAC_CTRL1 and SAR_DAC_CTRL2."""

    is_rtc = True

    def __init__(self, soc: Soc, place: Placement) -> None:
        super().__init__(soc, place)
        self.CTRL = self.block.registers(0, 2, write=self._write_control)
        self.block.register(4, 3 << CW_EN_SHIFT)
        self._volts: list[float | None] = [None, None]

    def connect(self) -> None:
        rtc_io = self.soc.peripheral("RTC_IO", RtcIo)
        self._pad_registers = [rtc_io.block.register(PAD_DAC1 + 4 * number) for number in range(2)]
        rtc_io.on_write.append(self._update)

    def reset(self, now: int) -> None:
        self._update(now)

    def _write_control(self, index: int, value: int, now: int) -> None:
        if value != self.CTRL[index]:
            self.CTRL[index] = value
            self._update(now)

    def _update(self, now: int) -> None:
        soc = self.soc
        for number, pad in enumerate(_PADS):
            setting, volts = self._pad_registers[number].value, None
            if setting & XPD_DAC:
                self._check_source(number)
                volts = soc.board.volts * (setting >> DAC_SHIFT & DAC_TOP) / DAC_TOP
            if volts != self._volts[number]:
                self._volts[number] = volts
                soc.listener.set_analog(soc.pads.names[pad], now // TICKS_PER_NS, volts)
                # So that an ADC on the same net, or a part, sees it from now on.
                self.machine.stop(now)

    def _check_source(self, number: int) -> None:
        if self.CTRL[0] & DAC_DIG_FORCE:
            raise NotSimulated(unsimulated_message("the DAC with DMA"))
        if self.CTRL[0] & SW_TONE_EN and self.CTRL[1] >> CW_EN_SHIFT + number & 1:
            raise NotSimulated(unsimulated_message("the DAC's cosine generator"))
