"""The RMT peripheral: timed pulses. A symbol has two halves, each a level and 15 bits of ticks."""

import struct
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

from simulator.api_level.sketch.host import Api, BootContext, query
from simulator.api_level.sketch.pads import Pad, Pads
from simulator.engine import Drive

RMT = "RMT"
LEVEL_PLACE = 15
MOST_TICKS = 2**LEVEL_PLACE - 1
SLOWEST_HZ, FASTEST_HZ = 312_500, 80_000_000


@dataclass
class Channel:
    pad: Pad
    sends: bool
    tick_ns: float
    idle_level: int = 0
    idle_ticks: int = MOST_TICKS
    sent_at_ns: int = 0
    recorder: Callable[[int], None] | None = None


class Rmt(Api):
    def __init__(self, boot: BootContext) -> None:
        super().__init__(boot)
        self._pads = boot.api(Pads)
        self._channels: dict[int, Channel] = {}

    def open(self, pin: int, sends: bool, frequency_hz: int) -> bool:
        if not SLOWEST_HZ <= frequency_hz <= FASTEST_HZ:
            self.boot.warn(f"RMT counts at {SLOWEST_HZ} to {FASTEST_HZ} Hz, and not at {frequency_hz}.")
            return False
        self.close(pin)
        pad = self._pads.claim(pin, RMT, partial(self._forget, pin), as_output=sends)
        if pad:
            self._channels[pin] = Channel(pad, sends, 1e9 / frequency_hz)
            pad.gpio.set_drive(Drive.LOW if sends else pad.pull)
        return pad is not None

    def close(self, pin: int) -> bool:
        if channel := self._channels.get(pin):
            self._pads.release(channel.pad)
        return channel is not None

    def _forget(self, pin: int) -> None:
        self._stop_recording(self._channels.pop(pin))

    def _channel(self, pin: int, sends: bool) -> Channel | None:
        channel = self._channels.get(pin)
        if channel and channel.sends == sends:
            return channel
        self.boot.warn(
            f"RMT does not {'send' if sends else 'record'} on GPIO{pin}: rmtInit was not called for that, "
            "or pinMode has taken the pin since."
        )
        return None

    def set_idle(self, pin: int, sends: bool, value: int) -> bool:
        """The level after sending, or the ticks of silence that end a recording."""
        channel = self._channel(pin, sends)
        if channel and sends:
            channel.idle_level = value
        elif channel:
            channel.idle_ticks = min(value, MOST_TICKS)
        return channel is not None

    def send(self, pin: int, symbols: bytes) -> bool:
        channel = self._channel(pin, True)
        if channel is None:
            return False
        self.boot.sleep(max(0, channel.sent_at_ns - self.time.now_ns))
        halves = memoryview(symbols).cast("H")
        first_level = level = halves[0] >> LEVEL_PLACE if halves else channel.idle_level
        runs = [0]
        for half in halves:
            if not half & MOST_TICKS:
                break
            if half >> LEVEL_PLACE == level:
                runs[-1] += half & MOST_TICKS
            else:
                level ^= 1
                runs.append(half & MOST_TICKS)
        runs_ns = [round(ticks * channel.tick_ns) for ticks in runs]
        channel.sent_at_ns = self.time.now_ns + sum(runs_ns)
        channel.pad.gpio.send_pulses(first_level, runs_ns[:-1] if level == channel.idle_level else runs_ns)
        self.boot.at(channel.sent_at_ns, self.time.notify)
        return True

    def left_ns(self, pin: int) -> int:
        """Until what is being sent has ended, as far as 31 bits go."""
        channel = self._channels.get(pin)
        return min(max(0, channel.sent_at_ns - self.time.now_ns), 2**31 - 1) if channel else 0

    def record(self, pin: int, symbols_at: int, count_at: int) -> bool:
        channel = self._channel(pin, False)
        if channel is None:
            return False
        self._stop_recording(channel)
        (room,) = self.memory.unpack("<I", count_at)
        self.memory.read(symbols_at, room * 4)  # A bad pointer is reported here, with its line.

        def changed(level: int) -> None:
            edges.append((self.time.now_ns, level))
            self.boot.at(self.time.now_ns + round(channel.idle_ticks * channel.tick_ns), end, len(edges))

        def end(edge_count: int) -> None:
            if channel.recorder is changed and edge_count == len(edges):
                self._stop_recording(channel)
                size = self.memory.fill(symbols_at, room * 4, _as_symbols(edges, channel.tick_ns))
                self.memory.pack("<I", count_at, size // 4)
                self.time.notify()

        edges: list[tuple[int, int]] = []
        channel.recorder = changed
        channel.pad.gpio.watchers.append(changed)
        return True

    def _stop_recording(self, channel: Channel) -> None:
        if channel.recorder:
            channel.pad.gpio.watchers.remove(channel.recorder)
            channel.recorder = None

    @query
    def is_done(self, pin: int) -> bool:
        channel = self._channels.get(pin)
        return channel is not None and not channel.recorder and channel.sent_at_ns <= self.time.now_ns

    def wait(self, pin: int, timeout_ns: int) -> bool:
        is_done = self.boot.wait_for(lambda: pin not in self._channels or self.is_done(pin), timeout_ns)
        if pin in self._channels:
            self._stop_recording(self._channels[pin])
        return is_done


def _as_symbols(edges: list[tuple[int, int]], tick_ns: float) -> bytes:
    halves = [
        level << LEVEL_PLACE | round((until_ns - from_ns) / tick_ns)
        for (from_ns, level), (until_ns, _) in pairwise(edges)
    ]
    # A half of no ticks marks the end.
    halves += [edges[-1][1] << LEVEL_PLACE] * (2 - len(halves) % 2)
    return struct.pack(f"<{len(halves)}H", *halves)
