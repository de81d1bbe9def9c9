"""The ESP32-S3."""

from functools import partial

from simulator.cpu32.machine import Machine
from simulator.cpu32.memory_map import EXECUTE, READ, WORDS_ONLY, WRITE
from simulator.cpu32.xtensa.config import ESP32_S3
from simulator.cpu32.xtensa.core import Xtensa
from simulator.esp32.chips import sources
from simulator.esp32.peripherals.interrupt_matrix import InterruptMap, InterruptStatus
from simulator.esp32.spec import ChipSpec, Placement, Region, View

_DATA, _CODE = READ | WRITE, READ | WRITE | EXECUTE | WORDS_ONLY


def _make_cores(machine: Machine) -> list[Xtensa]:
    return [Xtensa(machine, ESP32_S3) for _ in range(2)]


CHIP = ChipSpec(
    "esp32s3",
    _make_cores,
    regions=(
        Region("ROM", 0x60000, (View(0x40000000, READ | EXECUTE), View(0x3FF00000, READ, 0x40000))),
        Region("SRAM", 0x80000, (View(0x40370000, _CODE), View(0x3FC88000, _DATA, 0x8000))),
        Region("RTC_FAST", 0x2000, (View(0x600FE000, _DATA | EXECUTE),)),
        Region("RTC_SLOW", 0x2000, (View(0x50000000, _DATA | EXECUTE),)),
    ),
    sources=sources.ESP32S3,
    peripherals=(
        Placement("INTERRUPT_MAP0", partial(InterruptMap, core=0), 0x600C2000, 0x18C),
        Placement("INTERRUPT_STATUS0", partial(InterruptStatus, core=0), 0x600C218C, 16),
        Placement("INTERRUPT_MAP1", partial(InterruptMap, core=1), 0x600C2800, 0x18C),
        Placement("INTERRUPT_STATUS1", partial(InterruptStatus, core=1), 0x600C298C, 16),
    ),
    rc_fast_hz=17_500_000,
    rc_slow_hz=136_000,
)
