"""Deep and light sleep, and what ends them."""

from dataclasses import dataclass

from simulator.api_level.hardware.sleep import Source, woken_by_pins
from simulator.api_level.sketch.host import Api, BootContext, ResetReason, query
from simulator.api_level.sketch.pads import Pads
from simulator.boards.esp32_chips import ESP_CHIPS
from simulator.engine import Drive
from simulator.support.clock import NEVER_NS


@dataclass
class Waking:
    """What ended the last sleep."""

    source: int = Source.UNDEFINED
    pins: int = 0


class Sleep(Api):
    def __init__(self, boot: BootContext) -> None:
        super().__init__(boot)
        self._pads = boot.api(Pads)
        self._rtc_pins = set(ESP_CHIPS[self.engine.board.mcu].rtc_pins)
        self._waking = boot.kept(Waking) if boot.reset_reason is ResetReason.DEEPSLEEP else Waking()
        self._duration_ns = NEVER_NS
        self._levels: dict[int, dict[int, int]] = {source: {} for source in Source}
        """For each source, its pins with the levels that wake."""
        self._enabled: set[int] = set()
        self._holds_digital_pins = False

    @query
    def is_rtc_pin(self, pin: int) -> bool:
        return pin in self._rtc_pins

    def wake_after(self, duration_us: int) -> None:
        self._duration_ns = duration_us * 1000
        self._enabled.add(Source.TIMER)

    def wake_on_pins(self, source: int, pins: int, level: int, needs_rtc: bool) -> bool:
        """`pins` is a mask. The source must be enabled too."""
        numbers = [pin for pin in range(pins.bit_length()) if pins >> pin & 1]
        able = self._rtc_pins if needs_rtc else self._pads.all.keys()
        for pin in numbers:
            if pin not in able:
                self.boot.warn(f"GPIO{pin} cannot wake the chip. Use: {', '.join(map(str, sorted(able)))}.")
                return False
        self._levels[source].update(dict.fromkeys(numbers, level))
        return True

    def forget_pins(self, source: int, pins: int) -> None:
        levels = self._levels[source]
        self._levels[source] = {pin: level for pin, level in levels.items() if not pins >> pin & 1}

    def enable(self, source: int) -> None:
        self._enabled.add(source)

    def disable(self, source: int) -> bool:
        was_enabled = source in self._enabled or source == Source.ALL
        self._enabled -= set(Source) if source == Source.ALL else {source}
        return was_enabled

    def hold_digital_pins(self, are_held: bool) -> None:
        self._holds_digital_pins = are_held

    @query
    def cause(self) -> int:
        return self._waking.source

    @query
    def waking_pins(self, source: int) -> int:
        return self._waking.pins if source == self._waking.source else 0

    @query
    def touched_pad(self) -> int:
        pad = self._pads.all.get(self.waking_pins(Source.TOUCHPAD).bit_length() - 1)
        return -1 if pad is None or pad.gpio.facts.touch is None else pad.gpio.facts.touch

    def light(self) -> None:
        self._wait()

    def deep(self) -> None:
        holds = self._pads.holds
        for pin in holds.keys() - self._rtc_pins:
            if not self._holds_digital_pins:
                del holds[pin]
        for levels in self._levels.values():
            for pin in levels.keys() - self._rtc_pins:
                del levels[pin]
        pulls = {
            pin: Drive.PULL_UP if source == Source.TOUCHPAD else self._pads.all[pin].pull
            for source in self._enabled
            for pin in self._levels[source]
        }
        self._waking = self.boot.kept(Waking)

        def meanwhile() -> None:
            for pin, drive in {**pulls, **holds}.items():
                self.engine.gpios[pin].set_drive(drive)
            self.time.spend(1000)
            self._wait()
            for pin in pulls.keys() - holds.keys():
                self.engine.gpios[pin].set_drive(Drive.FLOATING)

        self.boot.restart(ResetReason.DEEPSLEEP, meanwhile)

    def _wait(self) -> None:
        time = self.time
        until_ns = (
            min(time.now_ns + self._duration_ns, NEVER_NS) if Source.TIMER in self._enabled else NEVER_NS
        )
        gpios = [self.engine.gpios[pin] for source in self._enabled for pin in self._levels[source]]

        def changed(_level: int) -> None:
            time.notify()

        for gpio in gpios:
            gpio.watchers.append(changed)
        self._waking.source, self._waking.pins = Source.TIMER, 0
        while not self._is_woken() and time.now_ns < until_ns:
            time.wait_until(until_ns)
        for gpio in gpios:
            gpio.watchers.remove(changed)
        # Tasks that wait for news have missed what this wait took.
        time.notify()

    def _is_woken(self) -> bool:
        woken = woken_by_pins(self.engine, {source: self._levels[source] for source in self._enabled})
        if woken:
            self._waking.source, self._waking.pins = woken[0], sum(1 << pin for pin in woken[1])
        return woken is not None
