"""The ESP32-C3."""

from functools import partial

from simulator.cpu32.machine import Machine
from simulator.cpu32.memory_map import EXECUTE, READ, WRITE
from simulator.cpu32.riscv.core import RiscV
from simulator.esp32.chips import sources
from simulator.esp32.peripheral import Inert
from simulator.esp32.peripherals.interrupt_matrix import InterruptController, InterruptMap, InterruptStatus
from simulator.esp32.spec import ChipSpec, Placement, Region, View

_CYCLE_CSRS = (0x7E2, 0x802)
_COUNTER_CONTROL_CSRS = (0x7E0, 0x7E1, 0x800, 0x801)


def _make_cores(machine: Machine) -> list[RiscV]:
    core = RiscV(machine, 0x40000000, cycle_csrs=_CYCLE_CSRS)
    for number in _COUNTER_CONTROL_CSRS:
        core.add_csr(number)
    return [core]


CHIP = ChipSpec(
    "esp32c3",
    _make_cores,
    regions=(
        Region("ROM", 0x60000, (View(0x40000000, READ | EXECUTE), View(0x3FF00000, READ, 0x40000))),
        Region(
            "SRAM",
            0x64000,
            (View(0x4037C000, READ | WRITE | EXECUTE), View(0x3FC80000, READ | WRITE, 0x4000)),
        ),
        Region("RTC_FAST", 0x2000, (View(0x50000000, READ | WRITE | EXECUTE),)),
    ),
    sources=sources.ESP32C3,
    peripherals=(
        Placement("UART0", Inert, 0x60000000),
        Placement("SYSTEM", partial(Inert), 0x600C0000),
        Placement("INTERRUPT_MAP0", partial(InterruptMap, core=0), 0x600C2000, 0xF8),
        Placement("INTERRUPT_STATUS0", partial(InterruptStatus, core=0), 0x600C20F8, 8),
        Placement("INTERRUPT_CONTROLLER", InterruptController, 0x600C2104, 0x94),
    ),
    rc_fast_hz=17_500_000,
    rc_slow_hz=136_000,
)
