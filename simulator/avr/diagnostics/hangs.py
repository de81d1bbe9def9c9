"""Tells whether the program hangs in an interrupt handler, or is stuck in a loop.

The chip is run ahead with its inputs as they are, and put back, to tell a hang from a long wait.
"""

from collections.abc import Callable
from typing import NamedTuple

from simulator.avr.cpu import Cpu
from simulator.avr.diagnostics.main_loop import MainLoop
from simulator.avr.isa.decoder import JUMP_ON_THE_SPOT
from simulator.avr.machine.bus import Bus
from simulator.avr.machine.timebase import Timebase
from simulator.avr.machine.vectors import vector_name
from simulator.avr.skipping.idle import IDLE_GAP_CYCLES
from simulator.avr.skipping.speculation import Speculation
from simulator.images.firmware import Firmware
from simulator.position import Position, place_in_words

SHORT_HANDLER_US, LONG_HANDLER_US = 20, 1_000_000
HANDLER_TRIAL_US, LOOP_TRIAL_US, TRIAL_STEP_US = 5_000_000, 30_000_000, 20_000
LEAST_STUCK_US, SURELY_STUCK_US = 20_000, 500_000
"""Between these, a loop must have lasted for half of the time since the start."""


class _Trial(NamedTuple):
    """What running ahead showed."""

    has_ended: bool
    is_complete: bool
    """If not, the chip needed the circuit before the time was up."""
    reads_pins: bool


class Hangs:
    def __init__(
        self,
        bus: Bus,
        cpu: Cpu,
        speculation: Speculation,
        timebase: Timebase,
        firmware: Firmware,
        *,
        position: Callable[[], Position],
        is_reset_due: Callable[[], int],
    ) -> None:
        self._bus, self._core, self._cpu, self._speculation = bus, bus.core, cpu, speculation
        self._timebase, self._firmware, self._is_reset_due = timebase, firmware, is_reset_due
        self._position = position
        self._next_check = 0

    def check_handler(self, *, is_final: bool) -> None:
        """Marks the fault if a handler hangs. Until the run ends, one that waits for a pin may yet return."""
        core, cycles = self._core, self._handler_cycles()
        is_long = cycles >= self._timebase.cycles_in(LONG_HANDLER_US)
        if not is_final and not (is_long and core.now.value >= self._next_check):
            return
        self._next_check = core.now.value + cycles
        if trial := self._endless_handler():
            is_sure = trial.is_complete and not trial.reads_pins
            if is_sure or (is_final and is_long):
                core.handler_hangs.mark(core.handler_vector.value)

    def stuck(self, started: int) -> str | None:
        """`started` is the cycle of the last reset."""
        core, cycles_in, now = self._core, self._timebase.cycles_in, self._core.now.value
        if (trial := self._endless_handler()) and trial.is_complete:
            lasted, place = self._lasted(core.handler_entered_at.value), place_in_words(self._position())
            return f"The run ended while an interrupt handler had not returned for {lasted}, {place}."
        least = max(cycles_in(LEAST_STUCK_US), min(cycles_in(SURELY_STUCK_US), (now - started) // 2))
        if core.asleep.value or now - started < least:
            return None
        main_loop = MainLoop(core, self._cpu.translations.decoder, self._firmware)
        if self._is_idle() and now - core.idle_since.value >= least and self._is_stuck_idling(main_loop):
            lasted, place = self._lasted(core.idle_since.value), place_in_words(self._position())
            return f"The program has been stuck in one loop for {lasted}, {place}."
        if main_loop.is_out_of_reach() and self._is_in("setup") and self._stays(lambda: True):
            return f"The program is stuck {place_in_words(self._position())}, and never gets to loop()."
        return None

    def _lasted(self, since: int) -> str:
        to_ns = self._timebase.to_ns
        return f"{(to_ns(self._core.now.value) - to_ns(since)) / 1e9:.3f} s"

    def _is_in(self, function: str) -> bool:
        return any(each.function == function for each in self._position().locations)

    # Handlers

    def _handler_cycles(self) -> int:
        core = self._core
        return core.now.value - core.handler_entered_at.value if core.handler_sp.value else 0

    def _endless_handler(self) -> _Trial | None:
        """None unless a handler has run for a while, and is not seen to return."""
        core, entered_at = self._core, self._core.handler_entered_at.value
        if self._handler_cycles() < self._timebase.cycles_in(SHORT_HANDLER_US) or not self._is_in_handler():
            return None
        trial = self._try(
            HANDLER_TRIAL_US, lambda: not core.handler_sp.value or core.handler_entered_at.value != entered_at
        )
        return None if trial.has_ended else trial

    def _is_in_handler(self) -> bool:
        """A task switch or longjmp() leaves a handler without its RETI."""
        core, sp = self._core, self._core.handler_sp.value
        pushed = int.from_bytes(core.data.view[sp + 1 - core.chip.pc_bytes : sp + 1])
        if core.SP.value >= sp or pushed != core.handler_return.value or core.asleep.value:
            return False
        if not core.I.value and core.last_entered_at.value == core.handler_entered_at.value:
            return True
        return not core.stack.has_own_stacks.value and self._is_in(
            vector_name(core.chip, core.handler_vector.value)
        )

    # Loops

    def _is_idle(self) -> bool:
        return self._core.now.value - self._core.idle_until.value < IDLE_GAP_CYCLES

    def _is_stuck_idling(self, main_loop: MainLoop) -> bool:
        """Waiting for serial input is not being stuck, and nor is waiting for a pin within loop()."""
        core, since = self._core, self._core.idle_since.value
        last_loop = self._cpu.translations.skipper.last_loop
        passed = last_loop()
        if len(passed) == 1 and core.flash.view.cast("H")[passed[0]] == JUMP_ON_THE_SPOT:
            is_halted = not core.I.value and not self._firmware.functions
            return (is_halted or main_loop.is_in_sketch()) and bool(self._stays(lambda: True))
        if not main_loop.exists or main_loop.passes_through(passed):
            return False
        trial = self._stays(
            lambda: core.idle_since.value == since and self._is_idle() and bool({*passed} & {*last_loop()})
        )
        if not trial or (trial.reads_pins and not self._is_in("setup")):
            return False
        return not main_loop.reads_serial(passed)

    def _stays(self, is_same: Callable[[], bool]) -> _Trial | None:
        """None if the program would soon move on or give some output."""
        core, effects = self._core, self._core.effects.value
        trial = self._try(LOOP_TRIAL_US, lambda: core.effects.value != effects or not is_same())
        return trial if trial.is_complete and not trial.has_ended else None

    def _try(self, duration_us: int, has_ended: Callable[[], bool]) -> _Trial:
        core, bus, step = self._core, self._bus, self._timebase.cycles_in(TRIAL_STEP_US)
        saved = self._speculation.save()
        try:
            for address in bus.pin_registers:
                bus.floating[address], bus.floating_used[address] = 0xFF, 0
            is_running = True
            for _ in range(duration_us // TRIAL_STEP_US):
                is_running = self._cpu.run(core.now.value + step)
                if not is_running or has_ended():
                    break
            return _Trial(has_ended() or bool(self._is_reset_due()), is_running, any(bus.floating_used.view))
        finally:
            self._speculation.restore(saved)
