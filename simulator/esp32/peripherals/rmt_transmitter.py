"""The RMT's transmitting channels."""

from typing import TYPE_CHECKING

from simulator.cpu32.timeline import NEVER
from simulator.esp32.peripherals.channels import ChannelEvents, ChannelState, fields_of
from simulator.wasm.marking import compiled

if TYPE_CHECKING:
    from simulator.esp32.peripherals.rmt import Rmt

LEVEL_SHIFT, DURATION = 15, 0x7FFF
_SENDING = 1


class Transmitter:
    def __init__(self, rmt: "Rmt") -> None:
        self._rmt, self._spec = rmt, rmt.spec
        self._fields = fields_of(rmt.block, rmt.spec.tx)
        state = self._state = ChannelState(rmt, rmt.spec.channels)
        self._position, self._words_sent, self._loops = state.array(), state.array(), state.array()
        self._dma_words = state.array()
        self._second_pulse = state.array(-1)
        """Of the word that is being sent, until that pulse begins."""
        self._level, self._began_at, self._ends_at = state.array(), state.array(), state.array(NEVER)
        self._waiting = rmt.state()
        """A bit for each channel that has been started, and may have to wait for others."""
        self._events = ChannelEvents(rmt, state, self._advance)

    def reset(self, now: int) -> None:
        self._state.restore()
        for channel in range(self._spec.channels):
            self._update_output(channel, now)

    @compiled
    def configure(self, channel: int, now: int) -> None:
        fields = self._fields
        fields.CONF_UPDATE.set(channel, 0)
        if fields.LOOP_COUNT_RESET.take(channel):
            self._loops[channel] = 0
        if fields.MEM_RD_RST.take(channel):
            self._rewind(channel)
            self._words_sent[channel] = 0
            fields.MEM_EMPTY.set(channel, 0)
        if fields.TX_STOP.take(channel):
            self._waiting.value &= ~(1 << channel)
            self._stop(channel, self._level[channel])
        if fields.TX_START.take(channel) and self._ends_at[channel] == NEVER:
            self._waiting.value |= 1 << channel
        self._update_output(channel, now)

    @compiled
    def start_waiting(self, now: int) -> None:
        """The channels of TX_SIM start together, with the last of them."""
        count = self._spec.channels
        together = self._fields.TX_SIM.get(0)
        together = together & (1 << count) - 1 if together >> count else 0
        starting = self._waiting.value
        if starting & together != together:
            starting &= ~together
        self._waiting.value ^= starting
        while starting:
            channel = starting.bit_length() - 1
            starting ^= 1 << channel
            self._fields.STATE.set(channel, _SENDING)
            self._words_sent[channel] = 0
            self._ends_at[channel] = now
            self._advance(channel, now)

    @compiled
    def _advance(self, channel: int, now: int) -> None:
        if self._ends_at[channel] <= now:
            self._begin_pulse(channel, now)
        self._update_output(channel, now)

    @compiled
    def _begin_pulse(self, channel: int, now: int) -> None:
        rmt = self._rmt
        fields = self._fields
        flags = self._spec.tx_flags
        pulse = self._next_pulse(channel)
        if pulse < 0:
            fields.MEM_EMPTY.set(channel, 1)
            rmt.flags.set(1 << flags.error + flags.stride * channel)
            self._stop(channel, self._level[channel])
            return
        if not pulse & DURATION:
            if not fields.TX_CONTI_MODE.get(channel):
                rmt.flags.set(1 << flags.end + flags.stride * channel)
                self._stop(channel, pulse >> LEVEL_SHIFT)
                return
            if self._ends_loop(channel):
                self._stop(channel, pulse >> LEVEL_SHIFT)
                return
            self._rewind(channel)
            pulse = self._next_pulse(channel)
        self._level[channel] = pulse >> LEVEL_SHIFT & 1
        self._began_at[channel] = now
        unit = rmt.count_ticks(channel, fields.DIV_CNT.get(channel))
        self._ends_at[channel] = now + max(pulse & DURATION, 1) * unit

    @compiled
    def _next_pulse(self, channel: int) -> int:
        """-1 at the end of the channel's RAM if it may not wrap, or when DMA has no more."""
        pulse = self._second_pulse[channel]
        self._second_pulse[channel] = -1
        if pulse >= 0:
            return pulse
        rmt = self._rmt
        fields = self._fields
        block_words = self._spec.block_words
        if fields.DMA_ACCESS_EN.get(channel):
            if self._position[channel] >= self._dma_words[channel]:
                self._position[channel] = 0
                self._dma_words[channel] = rmt.fill_by_dma(channel)
            if not self._dma_words[channel]:
                return -1
        elif self._position[channel] >= fields.MEM_SIZE.get(channel) * block_words:
            if fields.TX_CONTI_MODE.get(channel):
                return 0
            if not fields.MEM_TX_WRAP_EN.get(channel):
                return -1
            self._position[channel] = 0
        address = (channel * block_words + self._position[channel]) % len(rmt.ram)
        fields.MEM_RADDR_EX.set(channel, address)
        self._position[channel] += 1
        self._words_sent[channel] += 1
        if self._words_sent[channel] == fields.TX_LIM.get(channel):
            self._words_sent[channel] = 0
            rmt.flags.set(1 << self._spec.tx_flags.threshold + channel)
        self._second_pulse[channel] = rmt.ram[address] >> 16
        return rmt.ram[address] & 0xFFFF

    @compiled
    def _ends_loop(self, channel: int) -> bool:
        """Counts a pass, and tells whether the channel stops after it."""
        fields = self._fields
        if not fields.TX_LOOP_CNT_EN.get(channel):
            return False
        self._loops[channel] += 1
        if self._loops[channel] != fields.TX_LOOP_NUM.get(channel):
            return False
        self._loops[channel] = 0
        self._rmt.flags.set(1 << self._spec.tx_flags.loop + channel)
        stops: int = fields.LOOP_STOP_EN.get(channel)
        return stops != 0

    @compiled
    def _rewind(self, channel: int) -> None:
        self._position[channel] = 0
        self._dma_words[channel] = 0
        self._second_pulse[channel] = -1

    @compiled
    def _stop(self, channel: int, level: int) -> None:
        """The level stays, unless IDLE_OUT_EN gives another."""
        self._level[channel] = level
        self._ends_at[channel] = NEVER
        self._fields.STATE.set(channel, 0)
        self._rewind(channel)

    @compiled
    def _update_output(self, channel: int, now: int) -> None:
        fields = self._fields
        level = self._level[channel]
        edge_at = self._ends_at[channel]
        is_idle = edge_at == NEVER
        if is_idle and fields.IDLE_OUT_EN.get(channel):
            level = fields.IDLE_OUT_LV.get(channel)
        is_modulated = fields.CARRIER_EN.get(channel) and level == fields.CARRIER_OUT_LV.get(channel)
        if is_modulated and not (is_idle and fields.CARRIER_EFF_EN.get(channel)):
            clock = self._rmt.clock_ticks(channel)
            high = (fields.CARRIER_DUTY.get(channel) >> 16 or 0x10000) * clock
            period = high + (fields.CARRIER_DUTY.get(channel) & 0xFFFF or 0x10000) * clock
            phase = (now - self._began_at[channel]) % period
            level = 1 if phase < high else 0
            edge_at = min(edge_at, now - phase + (high if level else period))
        self._events.schedule(channel, edge_at)
        self._rmt.matrix.drive(self._spec.first_output + channel, level, now)
