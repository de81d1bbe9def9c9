"""The ESP32's PWM peripheral: which channel can have which timer, and what a duty means."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

TIMERS_A_GROUP = 4
CHANNELS_A_GROUP = 8


@dataclass(eq=False)
class Timer:
    frequency_hz: int = 0
    bits: int = 0


@dataclass(eq=False)
class Channel:
    timers: list[Timer]
    """Those of its group. The first ESP32 has two groups, and later chips have one."""
    timer: Timer | None = None
    """None while the channel is free."""


AnyChannel = TypeVar("AnyChannel", bound=Channel)


def make_channels(kind: type[AnyChannel], count: int) -> list[AnyChannel]:
    groups = [[Timer() for _ in range(TIMERS_A_GROUP)] for _ in range(0, count, CHANNELS_A_GROUP)]
    return [kind(groups[each // CHANNELS_A_GROUP]) for each in range(count)]


def timer_for(channel: Channel, channels: Sequence[Channel], frequency_hz: int, bits: int) -> Timer | None:
    """A timer of its group that has these settings already, or else one that no channel uses."""
    used = [each.timer for each in channels]
    same = [each for each in channel.timers if (each.frequency_hz, each.bits) == (frequency_hz, bits)]
    return next(iter(same + [each for each in channel.timers if each not in used]), None)


def free_channel(channels: Sequence[AnyChannel], frequency_hz: int, bits: int) -> AnyChannel | None:
    """The first that can have a timer with these settings."""
    free = (each for each in channels if not each.timer)
    return next((each for each in free if timer_for(each, channels, frequency_hz, bits)), None)


def high_counts(duty: int, bits: int) -> int:
    """Of the 2^bits counts of a period. The largest duty means always on."""
    return duty + (duty > 1 and duty == 2**bits - 1)


def period_ns(frequency_hz: int) -> int:
    return 10**9 // frequency_hz
