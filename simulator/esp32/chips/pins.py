"""Where each chip has its GPIO block, its IO MUX, and the peripherals that make or count pulses."""

from simulator.esp32.peripheral import Inert
from simulator.esp32.peripherals.gpio import Gpio
from simulator.esp32.peripherals.gpio_matrix import GpioMatrix
from simulator.esp32.spec import Placement

PERIPHERALS = {
    "esp32": (
        Placement("GPIO", Gpio, 0x3FF44000),
        Placement("RTC_IO", Inert, 0x3FF48400, 0x400),
        Placement("IO_MUX", GpioMatrix, 0x3FF49000),
        Placement("RMT", Inert, 0x3FF56000),
        Placement("PCNT", Inert, 0x3FF57000),
        Placement("LEDC", Inert, 0x3FF59000),
    ),
    "esp32c3": (
        Placement("GPIO", Gpio, 0x60004000),
        Placement("IO_MUX", GpioMatrix, 0x60009000),
        Placement("RMT", Inert, 0x60016000),
        Placement("LEDC", Inert, 0x60019000),
    ),
    "esp32s3": (
        Placement("GPIO", Gpio, 0x60004000),
        Placement("RTC_IO", Inert, 0x60008400, 0x400),
        Placement("IO_MUX", GpioMatrix, 0x60009000),
        Placement("RMT", Inert, 0x60016000),
        Placement("PCNT", Inert, 0x60017000),
        Placement("LEDC", Inert, 0x60019000),
    ),
}
