"""Timer, RTC and WDT."""

import _program
from _host import IS_ESP32, call, call_hard, handlers, send

_timers = {}
_starts = 0


class Timer:
    ONE_SHOT, PERIODIC = 0, 1
    _key = None

    def __new__(cls, _id=-1, **options):
        call("clock.check_timer", _id)
        made = object.__new__(cls)
        return made if _id < 0 or cls is not Timer else _timers.setdefault(_id, made)

    def __init__(self, _id=-1, **options):
        self._id = _id
        if options:
            Timer.init(self, **options)

    def init(self, *, mode=PERIODIC, callback=None, period=0xFFFFFFFF, tick_hz=1000, freq=None, hard=False):
        global _starts
        if hard and IS_ESP32:
            raise ValueError("hard Timers are not implemented")
        Timer.deinit(self)
        _starts += 1
        self._key = "timer%d" % _starts
        if callback and hard:
            callback = self._hard(callback)
        if callback:
            handlers[self._key] = (callback, self) if mode else (self._fire_once, callback)
        call("clock.start_timer", self._key, mode, period, tick_hz, freq)

    @staticmethod
    def _hard(callback):
        return lambda timer: call_hard(callback, timer) or Timer.deinit(timer)

    def _fire_once(self, callback):
        handlers.pop(self._key, None)
        callback(self)

    def deinit(self):
        if self._key:
            handlers.pop(self._key, None)
            call("clock.stop_timer", self._key)

    if IS_ESP32:

        def value(self):
            return call("clock.timer_ms", self._key)

    def __repr__(self):
        return "Timer(%d)" % self._id


class RTC:
    def __init__(self):
        """There is one."""

    def datetime(self, moment=None):
        if moment is None:
            seconds, microseconds = divmod(call("clock.time_ns") // 1000, 1_000_000)
            now = call("clock.calendar", seconds)
            return _program.make(tuple, now[:3] + now[6:7] + now[3:6] + [microseconds * IS_ESP32])
        if len(moment) != 8:
            raise ValueError("requested length 8 but object has length %d" % len(moment))
        call("clock.set_time", call("clock.seconds", *moment[:3], *moment[4:7]), moment[7] * IS_ESP32)

    if IS_ESP32:

        def init(self, moment):
            self.datetime(tuple(moment[:3]) + (0,) + tuple(moment[3:-1]))

        def memory(self, data=None):
            return call("clock.memory") if data is None else send("clock.set_memory", data)


class WDT:
    def __init__(self, id=0, timeout=5000):
        call("power.start_watchdog", id, timeout)

    def feed(self):
        call("power.feed_watchdog")
