"""The ESP32."""

from functools import partial

from simulator.cpu32.machine import Machine
from simulator.cpu32.memory_map import EXECUTE, READ, WORDS_ONLY, WRITE
from simulator.cpu32.xtensa.config import ESP32
from simulator.cpu32.xtensa.core import Xtensa
from simulator.esp32.chips import sources
from simulator.esp32.peripherals.interrupt_matrix import InterruptMap, InterruptStatus
from simulator.esp32.spec import ChipSpec, Placement, Region, View

_DATA, _CODE = READ | WRITE, READ | WRITE | EXECUTE | WORDS_ONLY


def _make_cores(machine: Machine) -> list[Xtensa]:
    return [Xtensa(machine, ESP32) for _ in range(2)]


CHIP = ChipSpec(
    "esp32",
    _make_cores,
    regions=(
        Region("ROM", 0x70000, (View(0x40000000, READ | EXECUTE), View(0x3FF90000, READ, 0x60000))),
        # The last 128 KiB are SRAM1 again on the chip, with its words in reverse order. Here they are apart.
        Region("IRAM", 0x50000, (View(0x40070000, _CODE),)),
        Region("DRAM", 0x52000, (View(0x3FFAE000, _DATA),)),
        Region("RTC_FAST", 0x2000, (View(0x3FF80000, _DATA), View(0x400C0000, _CODE))),
        Region("RTC_SLOW", 0x2000, (View(0x50000000, _DATA | EXECUTE),)),
    ),
    sources=sources.ESP32,
    peripherals=(
        Placement("INTERRUPT_STATUS0", partial(InterruptStatus, core=0), 0x3FF000EC, 12),
        Placement("INTERRUPT_STATUS1", partial(InterruptStatus, core=1), 0x3FF000F8, 12),
        Placement("INTERRUPT_MAP0", partial(InterruptMap, core=0), 0x3FF00104, 0x114),
        Placement("INTERRUPT_MAP1", partial(InterruptMap, core=1), 0x3FF00218, 0x114),
    ),
    rc_fast_hz=8_500_000,
    rc_slow_hz=150_000,
    mirror=(range(0x3FF40000, 0x3FF80000), 0x60000000),
)
