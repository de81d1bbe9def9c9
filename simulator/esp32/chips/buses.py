"""Where each chip has its I2C and SPI masters, its DMA, and its analog converters."""

from functools import partial

from simulator.esp32.peripheral import Inert
from simulator.esp32.spec import Placement

PERIPHERALS = {
    "esp32": (
        Placement("SENS", partial(Inert, ones={0x54: 1 << 16, 0x94: 1 << 16}), 0x3FF48800, 0x400),
        Placement("I2C0", Inert, 0x3FF53000),
        Placement("SPI2", Inert, 0x3FF64000),
        Placement("SPI3", Inert, 0x3FF65000),
        Placement("I2C1", Inert, 0x3FF67000),
    ),
    "esp32c3": (
        Placement("I2C0", Inert, 0x60013000),
        Placement("SPI2", Inert, 0x60024000),
        Placement("DMA", Inert, 0x6003F000),
        Placement("APB_SARADC", partial(Inert, ones={0x44: 3 << 30}), 0x60040000),
    ),
    "esp32s3": (
        Placement(
            "SENS", partial(Inert, ones={0x0C: 1 << 16, 0x30: 1 << 16, 0x50: 1 << 8}), 0x60008800, 0x400
        ),
        Placement("I2C0", Inert, 0x60013000),
        Placement("SPI2", Inert, 0x60024000),
        Placement("SPI3", Inert, 0x60025000),
        Placement("I2C1", Inert, 0x60027000),
        Placement("DMA", Inert, 0x6003F000),
        Placement("APB_SARADC", Inert, 0x60040000),
    ),
}
