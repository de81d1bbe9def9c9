"""The pulse counter: each unit counts the edges of two channels, up or down by the level of a control pin."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from simulator.api_level.hardware.gpio import Gpio
from simulator.api_level.sketch.host import Api, BootContext, Signed, query

THRES_1, THRES_0, L_LIM, H_LIM, ZERO = (1 << place for place in range(2, 7))
APB_CYCLE_NS = 12.5
STEPS = (0, 1, -1)
"""By pcnt_count_mode_t."""
FACTORS = (1, -1, 0)
"""By pcnt_ctrl_mode_t."""


@dataclass
class Channel:
    pulse_pin: int
    control_pin: int
    steps: tuple[int, int]
    """For a falling and a rising edge."""
    factors: tuple[int, int]
    """For a low and a high control pin."""


@dataclass
class Unit:
    channels: dict[int, Channel] = field(default_factory=dict)
    levels: dict[int, int] = field(default_factory=dict)
    """By pin, behind the filter."""
    changed_at_ns: dict[int, int] = field(default_factory=dict)
    event_values: dict[int, int] = field(default_factory=lambda: {ZERO: 0})
    enabled_events: int = 0
    filter_ns: int = 0
    count: int = 0
    is_paused: bool = False
    is_in_reset: bool = True
    """As from power-on until the first clear."""
    handler: int = 0


class Pcnt(Api):
    def __init__(self, boot: BootContext) -> None:
        super().__init__(boot)
        self._units: dict[int, Unit] = defaultdict(Unit)
        self._watchers: list[tuple[Gpio, Callable[[int], None]]] = []
        self._registers_at = 0

    def on_reset(self) -> None:
        for gpio, watcher in self._watchers:
            gpio.unfollow(watcher)

    def connect(
        self, number: int, channel: int, pulse_pin: Signed, control_pin: Signed, modes: bytes
    ) -> None:
        """`modes` are those for a falling edge, a rising edge, a low and a high control pin."""
        unit, (falling, rising, low, high) = self._units[number], modes
        steps, factors = (STEPS[falling], STEPS[rising]), (FACTORS[low], FACTORS[high])
        unit.channels[channel] = Channel(pulse_pin, control_pin, steps, factors)
        for pin in (pulse_pin, control_pin):
            if pin not in unit.levels and (gpio := self.engine.gpios.get(pin)):
                unit.levels[pin] = gpio.level
                self._watchers.append((gpio, watcher := partial(self._filter, number, pin)))
                gpio.follow(watcher)

    def set_event_value(self, number: int, event: int, value: Signed) -> None:
        self._units[number].event_values[event] = value

    def enable_events(self, number: int, events: int, is_on: bool) -> None:
        unit = self._units[number]
        unit.enabled_events = unit.enabled_events | events if is_on else unit.enabled_events & ~events

    def set_filter(self, number: int, cycles: int) -> None:
        self._units[number].filter_ns = round(cycles * APB_CYCLE_NS)

    def set_handler(self, number: int, handler: int, registers_at: int) -> None:
        """The registers are a word of pending interrupts, then each unit's latest events."""
        self._units[number].handler, self._registers_at = handler, registers_at

    def pause(self, number: int, is_paused: bool) -> None:
        self._units[number].is_paused = is_paused

    def clear(self, number: int) -> None:
        self._units[number].count, self._units[number].is_in_reset = 0, False

    @query
    def count(self, number: int) -> int:
        return self._units[number].count

    def _filter(self, number: int, pin: int, level: int) -> None:
        unit, now_ns = self._units[number], self.time.now_ns
        unit.changed_at_ns[pin] = now_ns

        def settle() -> None:
            if unit.changed_at_ns[pin] == now_ns and unit.levels[pin] != level:
                unit.levels[pin] = level
                self._count_edge(number, pin, level)

        if unit.filter_ns:
            self.boot.at(now_ns + unit.filter_ns, settle)
        else:
            settle()

    def _count_edge(self, number: int, pin: int, level: int) -> None:
        unit = self._units[number]
        # The driver ties an unused control input high.
        step = sum(
            channel.steps[level] * channel.factors[unit.levels.get(channel.control_pin, 1)]
            for channel in unit.channels.values()
            if channel.pulse_pin == pin
        )
        if not step or unit.is_paused or unit.is_in_reset:
            return
        unit.count += step
        events = sum(event for event, value in unit.event_values.items() if value == unit.count)
        if events & (L_LIM | H_LIM):
            unit.count = 0
        if (events := events & unit.enabled_events) and self._registers_at:
            self.memory.pack("<I", self._registers_at + 4 * (1 + number), events)
            if unit.handler:
                (pending,) = self.memory.unpack("<I", self._registers_at)
                self.memory.pack("<I", self._registers_at, pending | 1 << number)
                self.boot.interrupt(unit.handler, number)
