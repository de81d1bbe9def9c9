"""The watchdog timer and the causes of a reset (datasheet: System Control and Reset)."""

from simulator.avr.chips import MCUSR
from simulator.avr.machine.bus import Bus
from simulator.avr.machine.core import NEVER, Event, Interrupt, TimedBit
from simulator.avr.machine.deferred import DeferredCall
from simulator.avr.machine.timebase import Timebase
from simulator.avr.specs import WatchdogSpec
from simulator.errors import NotSimulated
from simulator.wasm.marking import compiled

PORF, EXTRF, WDRF = 0x01, 0x02, 0x08
WDP_BITS = 0x27
SHORTEST_US = 16_000
"""2048 cycles of its own 128 kHz oscillator."""
LARGEST_WDP = 9


class Watchdog:
    """WDR only notes the time, outside the compared state, so that a loop with one can be idle.

    The event that comes too early because of it is put off when it fires.
    """

    def __init__(
        self,
        bus: Bus,
        spec: WatchdogSpec,
        timebase: Timebase,
        system_reset: DeferredCall,
        *,
        has_bootloader: bool,
    ) -> None:
        core = self.core = bus.core
        self.timebase = timebase
        self.system_reset = system_reset
        self.WDTCSR, self.MCUSR = core.register(spec.WDTCSR), core.register(MCUSR)
        self.WDE, self.WDIE = self.WDTCSR.bits(3), self.WDTCSR.bits(6)
        self.WDP_low, self.WDP3 = self.WDTCSR.bits(0, 3), self.WDTCSR.bits(5)
        self.WDCE = TimedBit(core, self.WDTCSR.bits(4))
        self.WDIF = Interrupt(core, spec.vector, self.WDTCSR.bits(7), self.WDIE)
        self.forcing_causes = core.memory.cell(0 if has_bootloader else WDRF)
        """WDRF holds WDE on. Arduino's bootloaders undo that, so that a sketch need not."""
        self.set_at = core.memory.cell()
        self.runs_out = Event(core, self._run_out)
        self.reserved = core.fault(NotSimulated, "the reserved watchdog timeout {} (WDP)")
        timebase.real_moments += [core.fed_at, self.set_at, self.runs_out.due]
        core.hooks["wdr"] = self.feed
        core.on_entry[self.WDIF.vector] = self._enter_vector
        core.on_reset.append(self._restart)
        bus.on_write(spec.WDTCSR, self.write_wdtcsr)
        bus.on_write(MCUSR, self.write_mcusr)

    @compiled
    def feed(self, unused: int, now: int) -> None:
        self.core.fed_at.value = now + 1

    @compiled
    def timeout_us(self) -> int:
        return SHORTEST_US << self._wdp()

    @compiled
    def _wdp(self) -> int:
        return self.WDP3.value << 3 | self.WDP_low.value

    @compiled
    def write_mcusr(self, value: int, now: int) -> None:
        self.MCUSR.value &= value

    @compiled
    def write_wdtcsr(self, value: int, now: int) -> None:
        if not self.WDE.value and not self.WDIE.value:
            self.core.fed_at.value = now
        self.set_at.value = now
        self.WDIE.value = value >> self.WDIE.shift
        if value & self.WDCE.bit.mask and value & self.WDE.mask:
            self.WDCE.set(now)
        elif self.WDCE.bit.value:
            self.WDCE.clear(now)
            self.WDTCSR.value = (self.WDTCSR.value & ~(WDP_BITS | self.WDE.mask)) | (value & WDP_BITS)
        if value & self.WDE.mask or self.MCUSR.value & self.forcing_causes.value:
            self.WDE.value = 1
        self.WDIF.clear_if_written(value)
        self.WDIF.update()
        self._plan(now)

    def _restart(self, now: int) -> None:
        self.write_wdtcsr(0, now)

    @compiled
    def _end(self) -> int:
        return self.core.fed_at.value + self.timebase.cycles_in(self.timeout_us())

    @compiled
    def _plan(self, now: int) -> None:
        is_on = self.WDE.value or self.WDIE.value
        if is_on and self._wdp() > LARGEST_WDP:
            self.reserved.trip(self._wdp(), now)
        self.runs_out.schedule(max(self._end(), now + 1) if is_on else NEVER)

    @compiled
    def _run_out(self, now: int) -> None:
        if now >= self._end():
            # With both on, it resets if the interrupt from the last timeout has not been taken.
            if self.WDE.value and (self.WDIF.flag.value or not self.WDIE.value):
                self.system_reset.request()
                return
            self.core.fed_at.value = now
            self.WDIF.trigger()
        self._plan(now)

    @compiled
    def _enter_vector(self) -> None:
        if self.WDE.value:
            self.WDIE.value = 0
        self.WDIF.clear()
