"""The LED PWM controller: timers, and channels with a duty that can fade (manual: LED PWM Controller)."""

from dataclasses import dataclass

from simulator.cpu32.timeline import NEVER
from simulator.esp32.peripheral import Peripheral
from simulator.esp32.peripherals.channels import ChannelEvents, ChannelState, flags_in_order
from simulator.esp32.peripherals.gpio_matrix import matrix_of
from simulator.esp32.soc import Soc
from simulator.esp32.spec import Placement
from simulator.wasm.marking import compiled

# A channel's registers, counted in words, and their bits.
CONF0, HPOINT, DUTY, CONF1, DUTY_R, _CHANNEL_WORDS = range(6)
SIG_OUT_EN, IDLE_LV, PARA_UP, OVF_CNT_EN, OVF_CNT_RESET = 1 << 2, 1 << 3, 1 << 4, 1 << 15, 1 << 16
DUTY_INC, DUTY_START = 1 << 30, 1 << 31
_TEN_BITS = 0x3FF
_DUTY_FRACTION_BITS = 4
# TIMERn_CONF, above DUTY_RES.
_DIVIDER_BITS, _DIVIDER_FRACTION_BITS = 18, 8
PAUSE, RST, TICK_SEL, TIMER_PARA_UP = (1 << _DIVIDER_BITS + bit for bit in range(4))
_TIMERS_A_GROUP, _CHANNELS_A_GROUP = 4, 8
_APB, _RC_FAST, _XTAL = 1, 2, 3


@dataclass(frozen=True)
class LedcSpec:
    channels: int
    first_signal: int
    has_high_speed: bool = False
    """The first ESP32 has a group whose settings need no PARA_UP, before the group that all chips have."""
    counter_bits: int = 14
    TIMER0_CONF: int = 0xA0
    INT_RAW: int = 0xC0


class Ledc(Peripheral):
    def __init__(self, soc: Soc, place: Placement, spec: LedcSpec) -> None:
        super().__init__(soc, place)
        self._spec, self._clocks, block = spec, soc.clocks, self.block
        timers = self._timer_count = _TIMERS_A_GROUP * (1 + spec.has_high_speed)
        self._resolution_bits = spec.counter_bits.bit_length()
        self._duty_mask = (1 << spec.counter_bits + 1 + _DUTY_FRACTION_BITS) - 1
        self._words = block.registers(0, spec.channels * _CHANNEL_WORDS, write=self._write_channel)
        self._timer_words = block.registers(
            spec.TIMER0_CONF, 2 * timers, read=self._read_timer, write=self._write_timer, steady=True
        )
        for channel in range(spec.channels):
            block.register(4 * (channel * _CHANNEL_WORDS + CONF1), DUTY_INC)
        for timer in range(timers):
            block.register(spec.TIMER0_CONF + 8 * timer, RST << self._resolution_bits)
        self._flags = flags_in_order(self, "LEDC", spec.INT_RAW)
        self.CONF = block.register(spec.INT_RAW + 0x10, write=self._write_conf)
        block.register(spec.INT_RAW + 0x0C, write=self._write_clear)
        self._is_asleep = self.state()
        self._unwatched = self.state()
        """A bit for each timer whose overflows change nothing, and so are not scheduled."""

        state = self._timer_state = ChannelState(self, timers)
        self._setting, self._next_setting = state.array(), state.array()
        """TIMERn_CONF as it is in force, and as it will be from the next period."""
        self._step, self._period_start, self._stopped_count = state.array(), state.array(), state.array()
        """A step is the ticks in 256 counts, and 0 while the timer stands still."""
        self._overflows = ChannelEvents(self, state, self._overflow)

        state = self._channel_state = ChannelState(self, spec.channels)
        self._next_hpoint, self._next_duty, self._next_fade = state.array(), state.array(), state.array()
        self._hpoint, self._high_counts, self._fraction = state.array(), state.array(), state.array()
        self._fade, self._steps_left, self._cycles = state.array(), state.array(), state.array()
        """A fade is a copy of CONF1, and 0 for none."""
        self._awaits_start, self._overflow_count = state.array(), state.array()
        self._edges = ChannelEvents(self, state, self._update_output)

    def connect(self) -> None:
        self._matrix = matrix_of(self.soc)
        for channel in range(self._spec.channels):
            self._matrix.claim_output(self._spec.first_signal + channel)

    def reset(self, now: int) -> None:
        self._timer_state.restore()
        self._channel_state.restore()
        self._flags.set(0)
        for channel in range(self._spec.channels):
            self._update_output(channel, now)

    def clock_changed(self, now: int) -> None:
        self._retime_all(now)

    def pause(self, now: int) -> None:
        self._is_asleep.value = 1
        self._retime_all(now)

    def resume(self, now: int) -> None:
        self._is_asleep.value = 0
        self._retime_all(now)

    # Timers

    def _write_conf(self, value: int, now: int) -> None:
        self.CONF.value = value
        self._retime_all(now)

    def _retime_all(self, now: int) -> None:
        self._watch_timers(now)
        for timer in range(self._timer_count):
            self._retime(timer, self._count(timer, now), now)

    def _write_timer(self, index: int, value: int, now: int) -> None:
        if index % 2:
            return
        self._watch_timers(now)
        timer, flags = index // 2, value >> self._resolution_bits
        self._timer_words[index] = value & ~(TIMER_PARA_UP << self._resolution_bits)
        if flags & TIMER_PARA_UP or (self._spec.has_high_speed and timer < _TIMERS_A_GROUP):
            self._next_setting[timer] = value
        count = 0 if flags & RST else self._count(timer, now)
        if flags & RST or not self._step[timer]:
            self._setting[timer] = self._next_setting[timer]
        self._retime(timer, count % self._counts(timer), now)

    def _retime(self, timer: int, count: int, now: int) -> None:
        """Goes on from this count, at the speed that the timer has now."""
        step = self._step_of(timer)
        if step and step == self._step[timer] and count == self._count(timer, now):
            return
        self._step[timer], self._stopped_count[timer] = step, count
        self._period_start[timer] = now
        self._period_start[timer] -= self._time_of(timer, count) - now
        self._overflows.schedule(timer, self._time_of(timer, self._counts(timer)))
        for channel in range(self._spec.channels):
            if self._timer_of(channel) == timer:
                self._update_output(channel, now)

    @compiled
    def _step_of(self, timer: int) -> int:
        if self._timer_words[2 * timer] >> self._resolution_bits & (PAUSE | RST):
            return 0
        setting = self._setting[timer] >> self._resolution_bits
        return (setting & (1 << _DIVIDER_BITS) - 1) * self._clock_ticks(timer, setting & TICK_SEL)

    @compiled
    def _clock_ticks(self, timer: int, tick_sel: int) -> int:
        clocks = self._clocks
        source = self.CONF.value & 3
        if self._spec.has_high_speed:
            if not tick_sel:
                return 0 if self._is_asleep.value else clocks.ref_tick.value
            source = _APB if timer < _TIMERS_A_GROUP or source & 1 else _RC_FAST
        if source == _RC_FAST:
            return clocks.rc_fast.value
        if not source or self._is_asleep.value:
            return 0
        return clocks.xtal.value if source == _XTAL else clocks.apb.value

    @compiled
    def _counts(self, timer: int) -> int:
        """In a period."""
        return 1 << min(self._setting[timer] & (1 << self._resolution_bits) - 1, self._spec.counter_bits)

    @compiled
    def _count(self, timer: int, now: int) -> int:
        if not self._step[timer]:
            return self._stopped_count[timer]
        count = (now - self._period_start[timer] << _DIVIDER_FRACTION_BITS) // self._step[timer]
        return min(count, self._counts(timer) - 1)

    @compiled
    def _time_of(self, timer: int, count: int) -> int:
        """When the timer reaches this count, in its present period."""
        if not self._step[timer]:
            return NEVER
        return self._period_start[timer] - (-count * self._step[timer] >> _DIVIDER_FRACTION_BITS)

    @compiled
    def _read_timer(self, index: int, now: int) -> int:
        if not index & 1:
            return self._timer_words[index]
        self._watch_timers(now)
        count = self._count(index >> 1, now)
        self.machine.changes_at(self._time_of(index >> 1, count + 1))
        return count

    @compiled
    def _overflow(self, timer: int, now: int) -> None:
        self._setting[timer] = self._next_setting[timer]
        self._step[timer] = self._step_of(timer)
        self._period_start[timer] = now
        self._stopped_count[timer] = 0
        self._flags.set(1 << timer)
        is_needed = not self._step[timer]
        channel = 0
        while channel < self._spec.channels:
            if self._timer_of(channel) == timer:
                self._begin_period(channel)
                self._update_output(channel, now)
                is_needed |= self._needs_periods(channel, self._counts(timer))
            channel += 1
        if is_needed:
            self._overflows.schedule(timer, self._time_of(timer, self._counts(timer)))
        else:
            self._unwatched.value |= 1 << timer

    @compiled
    def _watch_timers(self, now: int) -> None:
        """Before anything that could make an overflow matter again."""
        while self._unwatched.value:
            timer = self._unwatched.value.bit_length() - 1
            self._unwatched.value ^= 1 << timer
            period = self._time_of(timer, self._counts(timer)) - self._period_start[timer]
            self._period_start[timer] = now - (now - self._period_start[timer]) % period
            self._overflows.schedule(timer, self._period_start[timer] + period)

    @compiled
    def _write_clear(self, value: int, now: int) -> None:
        self._watch_timers(now)
        self._flags.clear(value, now)

    # Channels

    @compiled
    def _timer_of(self, channel: int) -> int:
        return channel // _CHANNELS_A_GROUP * _TIMERS_A_GROUP + (self._words[channel * _CHANNEL_WORDS] & 3)

    @compiled
    def _write_channel(self, index: int, value: int, now: int) -> None:
        self._watch_timers(now)
        channel = index // _CHANNEL_WORDS
        register = index % _CHANNEL_WORDS
        if register == CONF0:
            self._words[index] = value & ~(PARA_UP | OVF_CNT_RESET)
            if value & OVF_CNT_RESET:
                self._overflow_count[channel] = 0
            if value & PARA_UP:
                self._awaits_start[channel] = 1
                self._take_settings(channel)
            self._update_output(channel, now)
        elif register != DUTY_R:
            self._words[index] = value
            is_high_speed = self._spec.has_high_speed and channel < _CHANNELS_A_GROUP
            if register == CONF1 and (is_high_speed or self._awaits_start[channel]):
                self._take_settings(channel)

    @compiled
    def _take_settings(self, channel: int) -> None:
        """They count from the next period on."""
        first = channel * _CHANNEL_WORDS
        if self._words[first + CONF1] & DUTY_START:
            self._awaits_start[channel] = 0
            self._next_hpoint[channel] = self._words[first + HPOINT] & (1 << self._spec.counter_bits) - 1
            self._next_duty[channel] = self._words[first + DUTY] & self._duty_mask
            self._next_fade[channel] = self._words[first + CONF1]

    @compiled
    def _begin_period(self, channel: int) -> None:
        first = channel * _CHANNEL_WORDS
        self._awaits_start[channel] = 0
        if self._next_fade[channel]:
            fade = self._next_fade[channel]
            self._next_fade[channel] = 0
            self._fade[channel] = fade
            self._steps_left[channel] = fade >> 20 & _TEN_BITS if fade & _TEN_BITS else 0
            self._cycles[channel] = 0
            self._hpoint[channel] = self._next_hpoint[channel]
            self._words[first + DUTY_R] = self._next_duty[channel]
        elif self._fade[channel]:
            self._go_on_fading(channel)
        if self._fade[channel] and not self._steps_left[channel]:
            self._fade[channel] = 0
            self._words[first + CONF1] &= ~DUTY_START
            self._flags.set(1 << self._timer_count + channel)
        # The duty's fraction makes so many of 16 periods one count longer.
        duty = self._words[first + DUTY_R] + self._fraction[channel]
        self._high_counts[channel] = duty >> _DUTY_FRACTION_BITS
        self._fraction[channel] = duty & (1 << _DUTY_FRACTION_BITS) - 1
        if self._words[first] & OVF_CNT_EN and not self._spec.has_high_speed:
            self._overflow_count[channel] += 1
            if self._overflow_count[channel] > self._words[first] >> 5 & _TEN_BITS:
                self._overflow_count[channel] = 0
                self._flags.set(1 << self._timer_count + self._spec.channels + channel)

    @compiled
    def _needs_periods(self, channel: int, counts: int) -> bool:
        conf0 = self._words[channel * _CHANNEL_WORDS]
        duty = self._words[channel * _CHANNEL_WORDS + DUTY_R]
        is_pulsing = conf0 & SIG_OUT_EN and duty and duty < counts << _DUTY_FRACTION_BITS
        return is_pulsing | self._fade[channel] | conf0 & OVF_CNT_EN != 0

    @compiled
    def _go_on_fading(self, channel: int) -> None:
        """From the lowest bit, CONF1 has DUTY_SCALE, DUTY_CYCLE and DUTY_NUM."""
        fade = self._fade[channel]
        self._cycles[channel] += 1
        if self._cycles[channel] >= fade >> 10 & _TEN_BITS:
            self._cycles[channel] = 0
            self._steps_left[channel] -= 1
            change = (fade & _TEN_BITS) << _DUTY_FRACTION_BITS
            index = channel * _CHANNEL_WORDS + DUTY_R
            self._words[index] = (
                self._words[index] + (change if fade & DUTY_INC else -change) & self._duty_mask
            )

    @compiled
    def _update_output(self, channel: int, now: int) -> None:
        conf0 = self._words[channel * _CHANNEL_WORDS]
        level = 1 if conf0 & IDLE_LV else 0
        edge_at = NEVER
        if conf0 & SIG_OUT_EN:
            timer = self._timer_of(channel)
            counts = self._counts(timer)
            count = self._count(timer, now)
            high_counts = self._high_counts[channel] if self._hpoint[channel] < counts else 0
            phase = (count - self._hpoint[channel]) % counts
            level = 1 if phase < high_counts else 0
            edge = count - phase + (high_counts if level else counts)
            if edge < counts:
                edge_at = self._time_of(timer, edge)
        self._edges.schedule(channel, edge_at)
        self._matrix.drive(self._spec.first_signal + channel, level, now)
