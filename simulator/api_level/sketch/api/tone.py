"""tone() and noTone(). On an ESP32 they join a queue, so notes with durations play one after another."""

from collections import deque

from simulator.api_level.sketch.host import Api, BootContext, query
from simulator.api_level.sketch.pads import Pads

TONE = "tone()"
QUEUE_LENGTH = 128


class Tone(Api):
    def __init__(self, boot: BootContext) -> None:
        super().__init__(boot)
        self._pads = boot.api(Pads)
        self._queue: deque[tuple[int, int, int]] = deque()
        self._is_busy = False
        self._pins: set[int] = set()
        self._sounding_hz: dict[int, int] = {}

    def play(self, pin: int, frequency_hz: int, duration_ms: int) -> None:
        if others := self._pins - {pin}:
            self.boot.warn(
                f"tone() has GPIO{min(others)}. Version 3 of the core refuses another pin until noTone()."
            )
        if self._pads.claim(pin, TONE, as_output=True):
            self._pins.add(pin)
            if len(self._queue) >= QUEUE_LENGTH:
                self.boot.wait_for(lambda: len(self._queue) < QUEUE_LENGTH)
            self._add(pin, frequency_hz, duration_ms)

    def stop(self, pin: int) -> None:
        if pin in self._pins:
            self._pins.remove(pin)
            self._queue = deque(note for note in self._queue if note[0] != pin)
            self._add(pin, 0, 0)

    @query
    def lasting_hz(self, pin: int) -> int:
        """The frequency that the pin will keep until further notice, 0 after noTone, and otherwise -1."""
        if pin not in self._pins:
            return 0
        is_lasting = not self._is_busy and self._pads.all[pin].owner == TONE
        return (is_lasting and self._sounding_hz.get(pin)) or -1

    def _add(self, pin: int, frequency_hz: int, duration_ms: int) -> None:
        self._queue.append((pin, frequency_hz, duration_ms))
        self._go_on()

    def _go_on(self) -> None:
        while self._queue and not self._is_busy:
            pin, frequency_hz, duration_ms = self._queue.popleft()
            self._sound(pin, frequency_hz)
            if duration_ms:
                self._is_busy = True
                self.boot.at(self.time.now_ns + duration_ms * 10**6, self._end, pin)

    def _end(self, pin: int) -> None:
        self._sound(pin, 0)
        self._is_busy = False
        self._go_on()
        self.time.notify()

    def _sound(self, pin: int, frequency_hz: int) -> None:
        pad = self._pads.all[pin]
        self._sounding_hz[pin] = frequency_hz
        if pad.owner == TONE:
            period_ns = 10**9 // frequency_hz if frequency_hz else 0
            pad.gpio.set_pwm(period_ns, period_ns // 2)
