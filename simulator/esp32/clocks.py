"""The chip's clocks. Each is a cell with the ticks in one of its periods."""

from collections.abc import Callable

from simulator.cpu32.machine import Machine
from simulator.cpu32.timeline import TICKS_PER_SECOND
from simulator.esp32.spec import ChipSpec

XTAL_HZ = 40_000_000
APB_HZ = 80_000_000
"""While the CPU runs from the PLL. Otherwise APB is the CPU's clock."""
XTAL_32K_HZ = 32_768
REF_TICK_HZ = 1_000_000


def period_of(hz: int) -> int:
    return round(TICKS_PER_SECOND / hz)


class Clocks:
    """Only `apb` and `rtc_slow` ever change."""

    def __init__(self, machine: Machine, chip: ChipSpec, on_apb_change: Callable[[int], None]) -> None:
        self._machine, self._on_apb_change = machine, on_apb_change
        cell = machine.memory.cell
        self.apb, self.xtal = cell(period_of(XTAL_HZ)), cell(period_of(XTAL_HZ))
        self.pll_80m, self.ref_tick = cell(period_of(APB_HZ)), cell(period_of(REF_TICK_HZ))
        self.rc_fast, self.rc_slow = cell(period_of(chip.rc_fast_hz)), cell(period_of(chip.rc_slow_hz))
        self.rc_fast_d256, self.xtal_32k = cell(256 * self.rc_fast.value), cell(period_of(XTAL_32K_HZ))
        self.rtc_slow = cell(self.rc_slow.value)
        """The one that the RTC counts."""

    def set(self, cpu_hz: int, apb_hz: int, now: int) -> None:
        self._machine.set_clock(cpu_hz, now)
        if self.apb.value != period_of(apb_hz):
            self.apb.value = period_of(apb_hz)
            self._on_apb_change(now)
