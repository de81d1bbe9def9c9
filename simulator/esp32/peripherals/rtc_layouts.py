"""Where each chip has the registers of RTC_CNTL that are simulated."""

from collections.abc import Mapping
from typing import NamedTuple

from simulator.esp32.peripherals.interrupt_flags import FlagOffsets
from simulator.esp32.peripherals.watchdog import WatchdogLayout


class RtcLayout(NamedTuple):
    RESET_STATE: int
    flags: FlagOffsets
    CLK_CONF: int
    DIG_PWC: int
    SW_CPU_STALL: int
    watchdog: WatchdogLayout
    watchdog_pause_in_sleep: int
    main_timer_flag: int
    wakeup_enable: tuple[int, int]
    """Offset and lowest bit, as in the next."""
    wakeup_cause: tuple[int, int]
    values: Mapping[int, int]
    """Reset values."""
    unsimulated: Mapping[tuple[int, int], str]
    """By offset and bit, what that bit starts."""
    ones: Mapping[int, int]
    zeros: Mapping[int, int]
    EXT_WAKEUP_CONF: int = 0
    EXT_WAKEUP1: int = 0
    """EXT_WAKEUP1_STATUS follows it."""
    ext0_select: int = 0
    """The address of RTC_IO_EXT_WAKEUP0."""
    rtc_gpios: tuple[int, ...] = ()
    """By RTC pin."""
    GPIO_WAKEUP: int = 0


_ULP, _TOUCH = "the ULP coprocessor", "the touch sensors"
_LATER_FLAGS = FlagOffsets(RAW=0x44, ST=0x48, ENA=0x40, CLR=0x4C)
_LATER_VALUES = {0x00: 0x1C00A000, 0x1C: 0x28140403, 0x38: 0x3000, 0x3C: 0x60000}
_SLOW_CLK_NEXT_EDGE, _MEM_CRC_FINISH = 1 << 31, 1 << 31

ESP32 = RtcLayout(
    RESET_STATE=0x34,
    flags=FlagOffsets(RAW=0x40, ST=0x44, ENA=0x3C, CLR=0x48),
    CLK_CONF=0x70,
    DIG_PWC=0x84,
    SW_CPU_STALL=0xAC,
    watchdog=WatchdogLayout(0x8C, 0x90, config_reset=0x4C80, flashboot_en=1 << 10, action_bits=3),
    watchdog_pause_in_sleep=1 << 7,
    main_timer_flag=1 << 8,
    wakeup_enable=(0x38, 11),
    wakeup_cause=(0x38, 0),
    values={0x00: 0x1C492000, 0x1C: 0x28140403, 0x34: 0x3000, 0x38: 0x6000, 0x70: 0x2210, 0x7C: 0x29002400},
    unsimulated={(0x18, 24): _ULP, (0x18, 23): _TOUCH},
    ones={0x100: _MEM_CRC_FINISH},
    zeros={},
    EXT_WAKEUP_CONF=0x60,
    EXT_WAKEUP1=0xCC,
    ext0_select=0x3FF484BC,
    rtc_gpios=(36, 37, 38, 39, 34, 35, 25, 26, 33, 32, 4, 0, 2, 15, 13, 12, 14, 27),
)
ESP32C3 = RtcLayout(
    RESET_STATE=0x38,
    flags=_LATER_FLAGS,
    CLK_CONF=0x70,
    DIG_PWC=0x88,
    SW_CPU_STALL=0xB4,
    watchdog=WatchdogLayout(0x90, 0x94, 0x13214, flashboot_en=1 << 12, action_bits=3, first_stage_shift=1),
    watchdog_pause_in_sleep=1 << 9,
    main_timer_flag=1 << 10,
    wakeup_enable=(0x3C, 15),
    wakeup_cause=(0xF8, 0),
    values={**_LATER_VALUES, 0x70: 0x11583218, 0x80: 0xA0000000, 0x88: 0x555010},
    unsimulated={},
    ones={},
    zeros={0x74: _SLOW_CLK_NEXT_EDGE},
    GPIO_WAKEUP=0x110,
)
ESP32S3 = RtcLayout(
    RESET_STATE=0x38,
    flags=_LATER_FLAGS,
    CLK_CONF=0x74,
    DIG_PWC=0x90,
    SW_CPU_STALL=0xBC,
    watchdog=ESP32C3.watchdog._replace(CONFIG0=0x98, HOLD=0x9C),
    watchdog_pause_in_sleep=1 << 9,
    main_timer_flag=1 << 10,
    wakeup_enable=(0x3C, 15),
    wakeup_cause=(0x130, 0),
    values={**_LATER_VALUES, 0x74: 0x1158321C, 0x84: 0xA0000000, 0x90: 0x545010},
    unsimulated={(0xFC, 31): _ULP, (0x10C, 13): _TOUCH},
    ones={},
    zeros={0x78: _SLOW_CLK_NEXT_EDGE},
    EXT_WAKEUP_CONF=0x64,
    EXT_WAKEUP1=0xE0,
    ext0_select=0x600084DC,
    rtc_gpios=tuple(range(22)),
)
