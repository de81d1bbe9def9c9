"""Notices where analogWrite() and something else, such as tone() or Servo, use the same timer.

analogWrite() sets one COM bit, and relies on the 8-bit PWM mode in which the Arduino core starts each timer.
"""

from collections.abc import Callable, Sequence

from simulator.avr.machine.deferred import DeferredCall, DeferredCalls
from simulator.avr.peripherals import timer_modes as modes
from simulator.avr.peripherals.timer import Timer
from simulator.wasm.marking import compiled

WGM_BITS, NON_INVERTING_BITS = 0x03, 0xA8
"""Of TCCRA. The latter are COMnA1, COMnB1 and COMnC1."""
MOST_REPORTS = 8
_ADVICE = "Move the PWM to a pin of another timer."


class TimerSharing:
    """For one timer. `pins` are the names of its compare units' pins, as the board has them."""

    def __init__(
        self,
        timer: Timer,
        number: int,
        pins: Sequence[str],
        deferred: DeferredCalls,
        function_at: Callable[[int], str | None],
    ) -> None:
        core = timer.core
        self.timer, self._name, self._pins = timer, f"Timer{number}", pins
        self._tell, self._function_at = deferred.tell, function_at
        self.arduino_counting = modes.PHASE_CORRECT if number else modes.FAST_PWM
        self.analog_writes = core.state(size=1)
        """The COM bits that were set as analogWrite() does it."""
        self.clashing, self.reports, self.reported_pc = (core.memory.cell() for _ in range(3))
        self.report = DeferredCall(deferred, self._report)
        timer.before_tccra.append(self.tccra_changes)

    @compiled
    def tccra_changes(self, value: int) -> None:
        timer = self.timer
        changed = value ^ timer.TCCRA.value
        if changed & WGM_BITS and self.analog_writes.value & ~value:
            self._clash(self.analog_writes.value & ~value)
        self.analog_writes.value &= value
        if changed & value & NON_INVERTING_BITS and not changed & changed - 1 and timer.CS.value:
            if timer.counting.value == self.arduino_counting and timer.top_source.value == 0xFF:
                self.analog_writes.value |= changed
            elif timer.counting.value <= modes.NON_PWM or timer.top_source.value == modes.OCRA:
                self._clash(changed if timer.TIMSK.value else 0)

    @compiled
    def _clash(self, bits: int) -> None:
        pc = self.timer.core.pc.value
        if bits and self.reports.value < MOST_REPORTS and pc != self.reported_pc.value:
            self.reports.value += 1
            self.reported_pc.value = pc
            self.clashing.value = bits
            self.report.request()

    def _report(self, now: int) -> None:
        bits, name = self.clashing.value, self._name
        pins = " and ".join(pin for unit, pin in enumerate(self._pins) if bits & 0x80 >> 2 * unit)
        if not bits & self.timer.TCCRA.value:
            self._tell(
                f"{name} has two users: it was set up anew {{place}}, as tone() and Servo do, "
                f"and that ended the PWM of analogWrite() on {pins}. {_ADVICE}"
            )
        elif self._function_at(self.reported_pc.value) == "analogWrite":
            self._tell(
                f"{name} has two users: analogWrite() {{place}} needs it for the PWM on {pins}, "
                f"but tone(), Servo or other code has taken it for its interrupt. {_ADVICE}"
            )
