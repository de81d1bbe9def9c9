"""The LEDC peripheral's PWM, by pin as in version 3 of the API and by channel as in version 2."""

from dataclasses import dataclass, field
from functools import partial

from simulator.api_level.hardware import ledc
from simulator.api_level.sketch.host import Api, BootContext, query
from simulator.api_level.sketch.pads import Pad, Pads
from simulator.boards.esp32_chips import ESP_CHIPS

PWM = "PWM"
LARGEST_DIVIDER = 1024
TONE_BITS = 10
FADE_STEP_NS = 2_000_000


@dataclass(eq=False)
class Channel(ledc.Channel):
    is_numbered: bool = False
    """The sketch knows it by its number, as in version 2."""
    duty: int = 0
    fade: object = None
    pads: dict[Pad, bool] = field(default_factory=dict)
    """Each with whether it is inverted."""

    def meant_by(self, duty: int) -> int:
        return ledc.high_counts(duty, self.timer.bits) if self.timer else duty


class Ledc(Api):
    def __init__(self, boot: BootContext) -> None:
        super().__init__(boot)
        self._pads = boot.api(Pads)
        self._limits = ESP_CHIPS[self.engine.board.mcu].ledc
        self._channels = ledc.make_channels(Channel, self._limits.channels)
        self._by_pin: dict[int, Channel] = {}
        self._analog_pins: set[int] = set()

    # Version 3

    def attach(self, pin: int, frequency_hz: int, bits: int) -> bool:
        if channel := ledc.free_channel(self._channels, frequency_hz, bits):
            return self.attach_channel(pin, frequency_hz, bits, self._channels.index(channel))
        self.boot.warn(f"No PWM channel with a free timer is left for GPIO{pin}, so it gives no signal.")
        return False

    def attach_channel(self, pin: int, frequency_hz: int, bits: int, number: int) -> bool:
        channel = self._channel(number)
        if channel is None or pin in self._by_pin or not self._is_possible(frequency_hz, bits):
            return False
        timer = channel.timer or ledc.timer_for(channel, self._channels, frequency_hz, bits)
        if timer is None:
            self.boot.warn(f"All PWM timers run at other frequencies, so GPIO{pin} gives no signal.")
            return False
        if not self._connect(pin, channel):
            return False
        if channel.timer is None:
            channel.timer, timer.frequency_hz, timer.bits = timer, frequency_hz, bits
        self._show(channel)
        return True

    def detach(self, pin: int) -> bool:
        if was_attached := pin in self._by_pin:
            self._pads.release(self._pads.all[pin])
        return was_attached

    def invert(self, pin: int, is_inverted: bool) -> bool:
        if channel := self._by_pin.get(pin):
            channel.pads[self._pads.all[pin]] = is_inverted
            self._show(channel)
        return channel is not None

    def write_channel(self, number: int, duty: int) -> bool:
        return self._write(self._channel(number), duty)

    def analog_write(self, pin: int, duty: int, frequency_hz: int, bits: int) -> None:
        if pin in self._by_pin or self.attach(pin, frequency_hz, bits):
            self._analog_pins.add(pin)
            self._write(self._by_pin[pin], duty)

    def change_analog(self, frequency_hz: int, bits: int) -> None:
        """For every pin of analogWrite, as in version 2."""
        for pin in sorted(self._analog_pins):
            self.change_pin(pin, frequency_hz, bits)

    def change_pin(self, pin: int, frequency_hz: int, bits: int) -> None:
        """0 keeps a setting."""
        if (channel := self._by_pin.get(pin)) and channel.timer:
            self._change(channel, frequency_hz or channel.timer.frequency_hz, bits or channel.timer.bits)

    def fade(self, pin: int, first: int, last: int, duration_ns: int, handler: int, argument: int) -> bool:
        channel = self._target(pin)
        if channel is None:
            return False
        steps = max(1, min(abs(last - first), duration_ns // FADE_STEP_NS))
        starts_at_ns = self.time.now_ns

        def step(number: int) -> None:
            if channel.fade is not step:
                return
            channel.duty = first + (last - first) * number // steps
            self._show(channel)
            if number < steps:
                self.boot.at(starts_at_ns + duration_ns * (number + 1) // steps, step, number + 1)
            elif handler:
                self.boot.interrupt(handler, argument)

        channel.fade = step
        step(0)
        return True

    # Version 2

    def set_up(self, number: int, frequency_hz: int, bits: int) -> int:
        channel = self._numbered(number)
        return self._change(channel, frequency_hz, bits) if channel else 0

    def attach_pin(self, pin: int, number: int) -> None:
        self.detach(pin)
        if (channel := self._numbered(number)) and self._connect(pin, channel):
            self._show(channel)

    def _numbered(self, number: int) -> Channel | None:
        if channel := self._channel(number):
            # Each two channels share a timer.
            channel.is_numbered, channel.timer = True, channel.timers[number // 2 % ledc.TIMERS_A_GROUP]
        return channel

    # Both. `target` is a pin that was attached as in version 3, or else a channel of version 2.

    def write(self, target: int, duty: int) -> bool:
        return self._write(self._target(target), duty)

    def change(self, target: int, frequency_hz: int, bits: int) -> int:
        channel = self._target(target)
        return self._change(channel, frequency_hz, bits) if channel else 0

    def write_tone(self, target: int, frequency_hz: int) -> int:
        channel = self._target(target)
        sounded_hz = self._change(channel, frequency_hz, TONE_BITS) if channel and frequency_hz else 0
        self._write(channel, 2 ** (TONE_BITS - 1) - 1 if sounded_hz else 0)
        return sounded_hz

    @query
    def would_keep(self, target: int, duty: int, is_pin: bool) -> bool:
        """Whether writing this would change nothing, so that a loop which repeats it can be skipped."""
        channel = self._by_pin.get(target) if is_pin else self._target(target)
        return channel is not None and not channel.fade and channel.duty == channel.meant_by(duty)

    @query
    def read(self, target: int) -> int:
        channel = self._target(target)
        return channel.duty if channel else 0

    @query
    def read_frequency(self, target: int) -> int:
        channel = self._target(target)
        return channel.timer.frequency_hz if channel and channel.timer and channel.duty else 0

    def _target(self, target: int) -> Channel | None:
        if (channel := self._by_pin.get(target)) and not channel.is_numbered:
            return channel
        if target < len(self._channels) and self._channels[target].is_numbered:
            return self._channels[target]
        if channel is None:
            self.boot.warn(f"{target} is no pin given to ledcAttach, and no channel given to ledcSetup.")
            return None
        self.boot.warn(f"After ledcAttachPin, PWM calls take the channel and not the pin, here GPIO{target}.")
        return None

    def _channel(self, number: int) -> Channel | None:
        if number < len(self._channels):
            return self._channels[number]
        self.boot.warn(f"There is no PWM channel {number}. This chip has 0 to {len(self._channels) - 1}.")
        return None

    def _is_possible(self, frequency_hz: int, bits: int) -> bool:
        limits = self._limits
        if 0 < bits <= limits.bits:
            counts_hz = frequency_hz << bits
            if any(counts_hz <= each < counts_hz * LARGEST_DIVIDER for each in limits.clocks_hz):
                return True
        self.boot.warn(
            f"This chip cannot make PWM of {frequency_hz} Hz with {bits} bits. It has at most {limits.bits} "
            "bits, and the frequency times 2^bits must be from "
            f"{min(limits.clocks_hz) // LARGEST_DIVIDER + 1} to {max(limits.clocks_hz)}."
        )
        return False

    def _connect(self, pin: int, channel: Channel) -> bool:
        pad = self._pads.claim(pin, PWM, partial(self._disconnect, pin), as_output=True)
        if pad:
            self._by_pin[pin], channel.pads[pad] = channel, False
        return pad is not None

    def _disconnect(self, pin: int) -> None:
        channel = self._by_pin.pop(pin)
        self._analog_pins.discard(pin)
        del channel.pads[self._pads.all[pin]]
        if not (channel.pads or channel.is_numbered):
            channel.timer = channel.fade = None

    def _change(self, channel: Channel, frequency_hz: int, bits: int) -> int:
        timer = channel.timer
        if timer is None or not self._is_possible(frequency_hz, bits):
            return 0
        timer.frequency_hz, timer.bits = frequency_hz, bits
        for each in self._channels:
            if each.timer is timer:
                self._show(each)
        return frequency_hz

    def _write(self, channel: Channel | None, duty: int) -> bool:
        if channel is None or channel.timer is None:
            return False
        channel.duty, channel.fade = channel.meant_by(duty), None
        self._show(channel)
        return True

    def _show(self, channel: Channel) -> None:
        timer = channel.timer
        period_ns, high_ns = 1, 0
        if timer and timer.frequency_hz:
            period_ns = ledc.period_ns(timer.frequency_hz)
            high_ns = period_ns * channel.duty >> timer.bits
        for pad, is_inverted in channel.pads.items():
            pad.gpio.set_pwm(period_ns, period_ns - high_ns if is_inverted else high_ns)
