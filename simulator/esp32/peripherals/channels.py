"""For peripherals with many like channels, whose compiled code exists once and takes the channel's number."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import NamedTuple

from simulator.cpu32.registers import Block
from simulator.cpu32.timeline import NEVER
from simulator.esp32.peripheral import Peripheral
from simulator.esp32.peripherals.interrupt_flags import FlagOffsets, InterruptFlags
from simulator.wasm.marking import compiled
from simulator.wasm.memory import Array


class Bits(NamedTuple):
    """Where channel 0 has a field, and the bytes from one channel's register to the next."""

    offset: int
    stride: int
    lowest: int
    width: int = 1


ABSENT = Bits(0, 0, 0, 0)
"""A field that this chip lacks. It reads 0."""


class Field:
    """One field of each channel."""

    def __init__(self, block: Block, bits: Bits) -> None:
        self._words, self._first, self._stride = block.words, bits.offset // 4, bits.stride // 4
        self._lowest, self._ones = bits.lowest, (1 << bits.width) - 1

    @compiled
    def get(self, channel: int) -> int:
        return self._words[self._first + self._stride * channel] >> self._lowest & self._ones

    @compiled
    def set(self, channel: int, value: int) -> None:
        index = self._first + self._stride * channel
        others = self._words[index] & ~(self._ones << self._lowest)
        self._words[index] = others | (value & self._ones) << self._lowest

    @compiled
    def take(self, channel: int) -> int:
        """For a bit that clears itself."""
        value = self.get(channel)
        self.set(channel, 0)
        return value


def fields_of(block: Block, layout: object) -> SimpleNamespace:
    """A Field for each attribute of a dataclass of Bits."""
    return SimpleNamespace(**{name: Field(block, bits) for name, bits in vars(layout).items()})


def flags_in_order(peripheral: Peripheral, source: str, offset: int) -> InterruptFlags:
    """INT_RAW, INT_ST, INT_ENA and INT_CLR from this offset on, with one source for all channels."""
    offsets = FlagOffsets(*range(offset, offset + 16, 4))
    return InterruptFlags(peripheral, offsets, [(peripheral.soc.interrupts.source(source), -1)])


class ChannelState:
    """Arrays with an entry for each channel. The peripheral's `reset` calls `restore`."""

    def __init__(self, peripheral: Peripheral, count: int) -> None:
        self._memory, self._count = peripheral.machine.memory, count
        self._arrays: list[tuple[Array, int]] = []

    def array(self, reset_value: int = 0) -> Array:
        array = self._memory.table([reset_value] * self._count)
        self._arrays.append((array, reset_value))
        return array

    def restore(self) -> None:
        for array, value in self._arrays:
            for channel in range(self._count):
                array[channel] = value


class ChannelEvents:
    """A time for each channel, at which `fire(channel, at)` is called. The machine sees only one event."""

    def __init__(self, peripheral: Peripheral, state: ChannelState, fire: Callable[[int, int], None]) -> None:
        self._fire = fire
        self._due = state.array(NEVER)
        self._event = peripheral.event(self._run)

    @compiled
    def schedule(self, channel: int, at: int) -> None:
        """Replaces the channel's time. NEVER cancels."""
        self._due[channel] = at
        if at < self._event.due.value:
            self._event.schedule(at)

    @compiled
    def _run(self, now: int) -> None:
        earliest = NEVER
        channel = 0
        while channel < len(self._due):
            if self._due[channel] <= now:
                self._due[channel] = NEVER
                self._fire(channel, now)
            earliest = min(earliest, self._due[channel])
            channel += 1
        self._event.schedule(min(earliest, self._event.due.value))


class GlitchFilter:
    """Passes on an input's level once it has lasted, by calling `passed(channel, level, edge_at, now)`."""

    def __init__(
        self, peripheral: Peripheral, state: ChannelState, passed: Callable[[int, int, int, int], None]
    ) -> None:
        self._passed = passed
        self.levels, self._edge_at = state.array(), state.array()
        self._events = ChannelEvents(peripheral, state, self._pass)

    @compiled
    def take(self, channel: int, level: int, least_ticks: int, now: int) -> None:
        self._edge_at[channel] = now
        if level == self.levels[channel]:
            self._events.schedule(channel, NEVER)
        elif least_ticks:
            self._events.schedule(channel, now + least_ticks)
        else:
            self._pass(channel, now)

    @compiled
    def _pass(self, channel: int, now: int) -> None:
        self.levels[channel] ^= 1
        self._passed(channel, self.levels[channel], self._edge_at[channel], now)
