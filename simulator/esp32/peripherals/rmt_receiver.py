"""The RMT's receiving channels."""

from typing import TYPE_CHECKING

from simulator.cpu32.timeline import NEVER
from simulator.esp32.peripherals.channels import ChannelEvents, ChannelState, GlitchFilter, fields_of
from simulator.esp32.peripherals.rmt_transmitter import DURATION, LEVEL_SHIFT
from simulator.wasm.marking import compiled

if TYPE_CHECKING:
    from simulator.esp32.peripherals.rmt import Rmt


class Receiver:
    def __init__(self, rmt: "Rmt") -> None:
        self._rmt, self._spec = rmt, rmt.spec
        self._fields = fields_of(rmt.block, rmt.spec.rx)
        state = self._state = ChannelState(rmt, rmt.spec.channels)
        self._position, self._words_stored = state.array(), state.array()
        self._first_pulse = state.array(-1)
        """Of the word that is being made."""
        self._began_at = state.array(NEVER)
        """Of the pulse that is being measured."""
        self._filter = GlitchFilter(rmt, state, self._edge)
        self._idle_events = ChannelEvents(rmt, state, self._end)

    def reset(self) -> None:
        self._state.restore()
        for channel in range(self._spec.channels):
            self._filter.levels[channel] = self._rmt.matrix.level(self._spec.first_input + channel)
            self._move_to(channel, 0)

    @compiled
    def configure(self, channel: int) -> None:
        fields = self._fields
        fields.CONF_UPDATE.set(channel, 0)
        if fields.MEM_WR_RST.take(channel):
            self._move_to(channel, 0)
            self._words_stored[channel] = 0
            self._first_pulse[channel] = -1
            fields.MEM_FULL.set(channel, 0)
        if not fields.RX_EN.get(channel):
            self._began_at[channel] = NEVER
            self._idle_events.schedule(channel, NEVER)
        elif fields.DMA_ACCESS_EN.get(channel):
            self._rmt.receiving_dma.trip(0)
        else:
            self._rmt.matrix.note_use(self._spec.first_input + channel)

    @compiled
    def input_changed(self, signal: int, level: int, now: int) -> None:
        fields = self._fields
        channel = signal - self._spec.first_input
        least_ticks = 0
        if fields.RX_FILTER_EN.get(channel):
            least_ticks = fields.RX_FILTER_THRES.get(channel) * self._rmt.filter_ticks(channel)
        # To remove a carrier, its short gaps are filtered out too.
        if fields.CARRIER_EN.get(channel) and level != fields.CARRIER_OUT_LV.get(channel):
            gap = fields.CARRIER_RM.get(channel) >> 16 * level & 0xFFFF
            least_ticks = max(least_ticks, (gap + 1) * self._unit(channel) if gap else 0)
        self._filter.take(channel, level, least_ticks, now)

    @compiled
    def _unit(self, channel: int) -> int:
        return self._rmt.count_ticks(channel, self._fields.DIV_CNT.get(channel))

    @compiled
    def _edge(self, channel: int, level: int, edge_at: int, now: int) -> None:
        if self._fields.RX_EN.get(channel):
            unit = self._unit(channel)
            if self._began_at[channel] != NEVER:
                duration = max(edge_at // unit - self._began_at[channel] // unit, 1)
                self._store(channel, (level ^ 1) << LEVEL_SHIFT | min(duration, DURATION))
            self._began_at[channel] = edge_at
            self._idle_events.schedule(channel, now + (self._fields.IDLE_THRES.get(channel) + 1) * unit)

    @compiled
    def _end(self, channel: int, now: int) -> None:
        self._began_at[channel] = NEVER
        marker = self._filter.levels[channel] << LEVEL_SHIFT
        self._store(channel, marker)
        if self._first_pulse[channel] >= 0:
            self._store(channel, marker)
        flags = self._spec.rx_flags
        self._rmt.flags.set(1 << flags.end + flags.stride * channel)

    @compiled
    def _store(self, channel: int, pulse: int) -> None:
        first = self._first_pulse[channel]
        self._first_pulse[channel] = pulse if first < 0 else -1
        if first < 0:
            return
        rmt = self._rmt
        fields = self._fields
        flags = self._spec.rx_flags
        size = fields.MEM_SIZE.get(channel) * self._spec.block_words
        position = self._position[channel]
        if position >= size or not fields.MEM_OWNER.get(channel):
            fields.MEM_FULL.set(channel, position >= size)
            rmt.flags.set(1 << flags.error + flags.stride * channel)
            return
        rmt.ram[fields.MEM_WADDR_EX.get(channel) % len(rmt.ram)] = pulse << 16 | first
        self._move_to(channel, (position + 1) % size if fields.MEM_RX_WRAP_EN.get(channel) else position + 1)
        self._words_stored[channel] += 1
        if self._words_stored[channel] == fields.RX_LIM.get(channel):
            self._words_stored[channel] = 0
            rmt.flags.set(1 << flags.threshold + channel)

    @compiled
    def _move_to(self, channel: int, position: int) -> None:
        self._position[channel] = position
        first = (self._spec.first_rx_block + channel) * self._spec.block_words
        self._fields.MEM_WADDR_EX.set(channel, first + position)
