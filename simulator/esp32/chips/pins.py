"""Where each chip has its GPIO block, its IO MUX, and the peripherals that make or count pulses."""

from functools import partial

from simulator.esp32.peripheral import Unsimulated
from simulator.esp32.peripherals import pad_hold, rmt_specs, rtc_io
from simulator.esp32.peripherals.gpio import Gpio
from simulator.esp32.peripherals.gpio_matrix import GpioMatrix
from simulator.esp32.peripherals.ledc import Ledc, LedcSpec
from simulator.esp32.peripherals.pad_hold import PadHold
from simulator.esp32.peripherals.pcnt import Pcnt
from simulator.esp32.peripherals.rmt import Rmt
from simulator.esp32.peripherals.rtc_io import RtcIo
from simulator.esp32.spec import Placement

_ESP32_LEDC = LedcSpec(16, 71, has_high_speed=True, counter_bits=20, TIMER0_CONF=0x140, INT_RAW=0x180)
_SIGMA_DELTA = partial(Unsimulated, what="the sigma-delta modulator")

PERIPHERALS = {
    "esp32": (
        Placement("GPIO", Gpio, 0x3FF44000),
        Placement("GPIO_SD", _SIGMA_DELTA, 0x3FF44F00, 0x20),
        Placement("IO_MUX", GpioMatrix, 0x3FF49000),
        Placement("RTC_IO", partial(RtcIo, spec=rtc_io.ESP32), 0x3FF48400, 0x400),
        Placement("PAD_HOLD", partial(PadHold, holds=pad_hold.ESP32, dig_iso=0x3FF48088), 0x3FF480C8, 4),
        Placement("RMT", partial(Rmt, spec=rmt_specs.ESP32), 0x3FF56000),
        Placement("PCNT", partial(Pcnt, first_signals=(39, 43, 47, 51, 55, 71, 75, 79)), 0x3FF57000),
        Placement("LEDC", partial(Ledc, spec=_ESP32_LEDC), 0x3FF59000),
    ),
    "esp32c3": (
        Placement("GPIO", Gpio, 0x60004000),
        Placement("GPIO_SD", _SIGMA_DELTA, 0x60004F00, 0x20),
        Placement("IO_MUX", GpioMatrix, 0x60009000),
        Placement("PAD_HOLD", partial(PadHold, holds=pad_hold.ESP32C3, dig_iso=0x6000808C), 0x600080D0, 8),
        Placement("RMT", partial(Rmt, spec=rmt_specs.ESP32C3), 0x60016000),
        Placement("LEDC", partial(Ledc, spec=LedcSpec(6, 45)), 0x60019000),
    ),
    "esp32s3": (
        Placement("GPIO", Gpio, 0x60004000),
        Placement("GPIO_SD", _SIGMA_DELTA, 0x60004F00, 0x20),
        Placement("IO_MUX", GpioMatrix, 0x60009000),
        Placement("RTC_IO", partial(RtcIo, spec=rtc_io.ESP32S3), 0x60008400, 0x400),
        Placement("PAD_HOLD", partial(PadHold, holds=pad_hold.ESP32S3, dig_iso=0x60008094), 0x600080D8, 8),
        Placement("RMT", partial(Rmt, spec=rmt_specs.ESP32S3), 0x60016000),
        Placement("PCNT", partial(Pcnt, first_signals=(33, 37, 41, 45)), 0x60017000),
        Placement("LEDC", partial(Ledc, spec=LedcSpec(8, 73)), 0x60019000),
    ),
}
