"""The chip's resets, and all that holds a core still."""

from collections.abc import Callable
from enum import Enum, IntEnum
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from simulator.esp32.soc import Soc


class Cause(IntEnum):
    """As RTC_CNTL_RESET_CAUSE gives it, and the ROM prints it."""

    POWER_ON = 1
    SOFTWARE_SYSTEM = 3
    DEEP_SLEEP = 5
    TIMG0_WDT_SYSTEM = 7
    TIMG1_WDT_SYSTEM = 8
    RTC_WDT_SYSTEM = 9
    TIMG_WDT_CPU = 11
    SOFTWARE_CPU = 12
    RTC_WDT_CPU = 13
    RTC_WDT_RTC = 16

    @property
    def is_watchdog(self) -> bool:
        return "WDT" in self.name


class Scope(Enum):
    CORE0 = 0
    CORE1 = 1
    DIGITAL = 2
    """The cores, and all peripherals but those of the RTC domain."""
    CHIP = 3


class Reset(NamedTuple):
    scope: Scope
    cause: Cause


class Resets:
    def __init__(self, soc: "Soc") -> None:
        self._soc = soc
        self.causes = [Cause.POWER_ON, Cause.POWER_ON]
        """Of each core's latest reset."""
        self.on_restart: list[Callable[[Cause, int], None]] = []
        """Called with the cause and the time, just before the first core is reset."""
        self._holds: list[set[str]] = [set() for _ in soc.cores]
        self._asked: list[Reset] = []
        self._event = soc.machine.event(self._serve, lasting=True)

    def hold(self, core: int, reason: str, is_held: bool) -> None:
        """A core runs while no reason holds it."""
        if core < len(self._holds) and (reason in self._holds[core]) != is_held:
            self._holds[core] ^= {reason}
            self._soc.cores[core].set_stalled(bool(self._holds[core]))

    def ask(self, scope: Scope, cause: Cause, now: int) -> None:
        """The reset comes once the running instruction is over."""
        self._asked.append(Reset(scope, cause))
        self._event.schedule(now)

    def _serve(self, now: int) -> None:
        while self._asked:
            self.perform(*self._asked.pop(0), now)

    def perform(self, scope: Scope, cause: Cause, now: int) -> None:
        """Call it between runs or from an event."""
        soc = self._soc
        if scope != Scope.CORE1:
            for each in self.on_restart:
                each(cause, now)
        if scope in (Scope.DIGITAL, Scope.CHIP):
            self.causes = [cause, cause]
            if cause in (Cause.POWER_ON, Cause.DEEP_SLEEP):
                soc.lose_memory(with_rtc=cause == Cause.POWER_ON)
            soc.reset(now, with_rtc=scope == Scope.CHIP)
        elif scope.value < len(soc.cores):
            self.causes[scope.value] = cause
            soc.reset_core(scope.value)
