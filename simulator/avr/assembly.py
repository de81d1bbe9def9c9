"""Builds the peripherals that a chip's data lists, and connects them to their pins, clocks and each other."""

from collections.abc import Callable, Mapping

from simulator.avr.machine.bus import Bus
from simulator.avr.machine.deferred import DeferredCall, DeferredCalls, Note
from simulator.avr.machine.timebase import Timebase
from simulator.avr.peripherals import power as clocks
from simulator.avr.peripherals.adc import Adc
from simulator.avr.peripherals.analog import Voltages
from simulator.avr.peripherals.comparator import Comparator
from simulator.avr.peripherals.control import Control
from simulator.avr.peripherals.eeprom import Eeprom
from simulator.avr.peripherals.external_interrupts import ExternalInterrupts, PinChangeInterrupts
from simulator.avr.peripherals.gpio import Port
from simulator.avr.peripherals.self_programming import SelfProgramming
from simulator.avr.peripherals.spi import Spi
from simulator.avr.peripherals.timer import Timer
from simulator.avr.peripherals.timer_prescalers import Prescalers
from simulator.avr.peripherals.timer_sharing import TimerSharing
from simulator.avr.peripherals.twi import Twi
from simulator.avr.peripherals.usart import Usart
from simulator.avr.peripherals.watchdog import Watchdog
from simulator.avr.specs import (
    AdcSpec,
    ComparatorSpec,
    EepromSpec,
    ExternalInterruptSpec,
    PinChangeSpec,
    SelfProgrammingSpec,
    SpiSpec,
    TimerSpec,
    TwiSpec,
    Unmodelled,
    UsartSpec,
    WatchdogSpec,
)
from simulator.engine import Listener

_CUT_SHORT = (
    "Sleep or PRR stopped a serial port in the middle of a byte {place}. That byte is garbled. "
    "Call Serial.flush() first."
)


class Peripherals:
    """One chip's peripherals, of which the attributes are those that the engine talks to."""

    def __init__(
        self,
        bus: Bus,
        deferred: DeferredCalls,
        timebase: Timebase,
        listener: Listener,
        *,
        supply_volts: float,
        boot_start: int,
        has_bootloader: bool,
        pin_names: Mapping[str, str],
        function_at: Callable[[int], str | None],
        flash_changed: Callable[[], None],
        watchdog_reset: Callable[[int], None],
    ) -> None:
        self.ports = [Port(bus, spec, timebase) for spec in bus.core.chip.ports]
        pins = self.pins = {name: pin for port in self.ports for name, pin in port.pins.items()}
        Control(bus, self.ports, boot_start)
        power = clocks.Power(bus, timebase)
        io_clock = power.gate(clocks.IO_CLOCK)
        timers = Prescalers(bus, io_clock, power.gate(clocks.TIMER2_CLOCK)).timers
        self.usarts: list[Usart] = []
        cut_short = Note(deferred, _CUT_SHORT)
        for spec in bus.core.chip.peripherals:
            match spec:
                case ExternalInterruptSpec():
                    int0 = ExternalInterrupts(bus, spec, pins, io_clock).lines[0]
                case PinChangeSpec():
                    PinChangeInterrupts(bus, spec, pins)
                case TimerSpec():
                    modes = clocks.IO_CLOCK if spec.clock_pin else clocks.TIMER2_CLOCK
                    with power.clocking(modes, spec.PR) as gate:
                        timers.append(Timer(bus, spec, pins, gate))
                    pwm_pins = [pin_names.get(each.pin, each.pin) for each in spec.compares]
                    TimerSharing(timers[-1], len(timers) - 1, pwm_pins, deferred, function_at)
                case AdcSpec():
                    self.voltages = Voltages(bus, pins, round(supply_volts * 1e6))
                    with power.clocking(clocks.ADC_CLOCK, spec.PR) as gate:
                        adc = Adc(bus, spec, self.voltages, gate)
                    power.on_quiet.append(adc.start)
                case ComparatorSpec():
                    assert timers[1].capture
                    comparator = Comparator(bus, spec, self.voltages, adc, timers[1].capture)
                    adc.connect_triggers(comparator.ACI, int0, timers)
                case UsartSpec():
                    with power.clocking(clocks.IO_CLOCK, spec.PR, cut_short) as gate:
                        self.usarts.append(Usart(bus, spec, pins, listener.is_wired))
                        gate.on_stop.append(self.usarts[-1].clock_stopped)
                case SpiSpec():
                    devices = listener.spi_bus(spec.sck_pin, spec.mosi_pin, spec.miso_pin)
                    with power.clocking(clocks.IO_CLOCK, spec.PR):
                        self.spi = Spi(bus, spec, pins, devices)
                case TwiSpec():
                    with power.clocking(clocks.IO_CLOCK, spec.PR):
                        self.twi = Twi(bus, spec, pins, listener.i2c_bus(spec.sda_pin, spec.scl_pin))
                case EepromSpec():
                    self.eeprom = Eeprom(bus, spec, timebase)
                case SelfProgrammingSpec():
                    SelfProgramming(
                        bus,
                        spec,
                        deferred,
                        timebase,
                        self.eeprom.EEPE,
                        flash_changed,
                        boot_start=boot_start,
                        has_bootloader=has_bootloader,
                    )
                case WatchdogSpec():
                    reset = DeferredCall(deferred, watchdog_reset)
                    self.watchdog = Watchdog(bus, spec, timebase, reset, has_bootloader=has_bootloader)
                case Unmodelled():
                    bus.refuse(spec)
                case _:
                    raise TypeError(f"No peripheral is built from {spec!r}.")
