"""The pulse counter: units that count the edges of two inputs each (manual: Pulse Count Controller)."""

from collections.abc import Sequence

from simulator.esp32.peripheral import Peripheral
from simulator.esp32.peripherals.channels import ChannelState, GlitchFilter, flags_in_order
from simulator.esp32.peripherals.gpio_matrix import matrix_of
from simulator.esp32.soc import Soc
from simulator.esp32.spec import Placement
from simulator.wasm.marking import compiled

_INPUTS = 4
"""Of a unit: the signals of its two channels, and then their controls."""
# Un_CONF0
_FILTER_THRES, FILTER_EN, _MODES_SHIFT = 0x3FF, 1 << 10, 16
THR_ZERO_EN, THR_H_LIM_EN, THR_L_LIM_EN, THR_THRES0_EN, THR_THRES1_EN = (1 << bit for bit in range(11, 16))
_INCREMENT, _DECREMENT = 1, 2
_KEEP, _REVERSE = 0, 1
# Un_STATUS, and the values of its ZERO_MODE.
THRES1, THRES0, L_LIM, H_LIM, ZERO = (1 << bit for bit in range(2, 7))
_FROM_POSITIVE, _FROM_NEGATIVE, _NEGATIVE, _POSITIVE = range(4)
# CTRL has two bits for each unit.
CNT_RST, CNT_PAUSE = 1, 2
_COUNT, _SIGN = 0xFFFF, 0x8000


class Pcnt(Peripheral):
    def __init__(self, soc: Soc, place: Placement, first_signals: Sequence[int]) -> None:
        """With each unit's first signal in the matrix."""
        super().__init__(soc, place)
        units, block, self._apb = len(first_signals), self.block, soc.clocks.apb
        self._signals = [first + each for first in first_signals for each in range(_INPUTS)]
        self._input_of = self.machine.memory.array(max(self._signals) + 1, 1)
        for number, signal in enumerate(self._signals):
            self._input_of[signal] = number
        self._conf = block.registers(0, 3 * units)
        for unit in range(units):
            block.register(12 * unit, 0x3C10)
        self._counts = block.registers(12 * units, units, write=lambda unit, value, now: None)
        self._flags = flags_in_order(self, "PCNT", 16 * units)
        self._status = block.registers(16 * units + 0x10, units)
        self.CTRL = block.register(20 * units + 0x10, 0x5555 & (1 << 2 * units) - 1, write=self._write_ctrl)
        self._unit_state, self._input_state = ChannelState(self, units), ChannelState(self, units * _INPUTS)
        self._thresholds, self._limits = self._unit_state.array(), self._unit_state.array()
        """CONF1 and CONF2, as they were when the count was last cleared."""
        self._filter = GlitchFilter(self, self._input_state, self._edge)

    def connect(self) -> None:
        self._matrix = matrix_of(self.soc)
        for signal in self._signals:
            self._matrix.claim_input(signal, changed=self._input_changed)

    def reset(self, now: int) -> None:
        self._unit_state.restore()
        self._input_state.restore()
        self._flags.set(0)
        for number, signal in enumerate(self._signals):
            self._filter.levels[number] = self._matrix.level(signal)

    def _write_ctrl(self, value: int, now: int) -> None:
        cleared, self.CTRL.value = self.CTRL.value | value, value
        for unit in range(len(self._counts)):
            if cleared >> 2 * unit & CNT_RST:
                self._clear(unit)
            if not value >> 2 * unit & (CNT_RST | CNT_PAUSE):
                for channel in range(2):
                    self._matrix.note_use(self._signals[unit * _INPUTS + channel])

    @compiled
    def _clear(self, unit: int) -> None:
        self._counts[unit] = 0
        self._thresholds[unit] = self._conf[3 * unit + 1]
        self._limits[unit] = self._conf[3 * unit + 2]

    @compiled
    def _input_changed(self, signal: int, level: int, now: int) -> None:
        number = self._input_of[signal]
        conf0 = self._conf[number // _INPUTS * 3]
        cycles = conf0 & _FILTER_THRES if conf0 & FILTER_EN else 0
        self._filter.take(number, level, cycles * self._apb.value, now)

    @compiled
    def _edge(self, number: int, level: int, edge_at: int, now: int) -> None:
        unit = number // _INPUTS
        channel = number % _INPUTS
        if channel > 1 or self.CTRL.value >> 2 * unit & (CNT_RST | CNT_PAUSE):
            return
        # A channel has two bits each of NEG_MODE, POS_MODE, HCTRL_MODE and LCTRL_MODE.
        modes = self._conf[3 * unit] >> _MODES_SHIFT + 8 * channel
        action = modes >> 2 * level & 3
        control = modes >> (4 if self._filter.levels[number + 2] else 6) & 3
        if action >= _INCREMENT and action <= _DECREMENT and control <= _REVERSE:
            self._count(unit, 1 if (action == _INCREMENT) == (control == _KEEP) else -1)

    @compiled
    def _count(self, unit: int, change: int) -> None:
        conf0 = self._conf[3 * unit]
        before = self._counts[unit]
        count = before + change & _COUNT
        self._counts[unit] = count
        events = 0
        if conf0 & THR_THRES0_EN and count == self._thresholds[unit] & _COUNT:
            events |= THRES0
        if conf0 & THR_THRES1_EN and count == self._thresholds[unit] >> 16:
            events |= THRES1
        if change > 0 and count == self._limits[unit] & _COUNT:
            events |= H_LIM if conf0 & THR_H_LIM_EN else 0
            self._clear(unit)
        elif change < 0 and count == self._limits[unit] >> 16:
            events |= L_LIM if conf0 & THR_L_LIM_EN else 0
            self._clear(unit)
        mode = _NEGATIVE if count & _SIGN else _POSITIVE
        if not self._counts[unit]:
            mode = _FROM_NEGATIVE if before & _SIGN else _FROM_POSITIVE
            events |= ZERO if conf0 & THR_ZERO_EN else 0
        if events:
            self._status[unit] = events | mode
            self._flags.set(1 << unit)
