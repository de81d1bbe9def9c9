"""The remote control peripheral, which sends and records pulses (manual: Remote Control Peripheral).

A word of its RAM holds two pulses, each a level above 15 bits of duration. A duration of 0 marks the end.
"""

from simulator.errors import NotSimulated
from simulator.esp32.peripheral import Peripheral, unsimulated_message
from simulator.esp32.peripherals.channels import ABSENT, Field, flags_in_order
from simulator.esp32.peripherals.gdma import Gdma
from simulator.esp32.peripherals.gpio_matrix import matrix_of
from simulator.esp32.peripherals.rmt_receiver import Receiver
from simulator.esp32.peripherals.rmt_specs import RmtSpec
from simulator.esp32.peripherals.rmt_transmitter import Transmitter
from simulator.esp32.soc import Soc
from simulator.esp32.spec import Placement
from simulator.wasm.marking import compiled

_RC_FAST, _XTAL = 2, 3
"""Values of SCLK_SEL."""


class Rmt(Peripheral):
    def __init__(self, soc: Soc, place: Placement, spec: RmtSpec) -> None:
        super().__init__(soc, place)
        self.spec, self._clocks, block = spec, soc.clocks, self.block
        blocks = spec.first_rx_block + spec.channels
        self.ram = block.registers(spec.RAM, blocks * spec.block_words)
        self.flags = flags_in_order(self, "RMT", spec.INT_RAW)
        self.receiving_dma = self.machine.fault(NotSimulated, unsimulated_message("DMA from the RMT"))
        self.fill_by_dma = self.machine.host.wrap(self._fill_by_dma)
        fifo = self.machine.fault(NotSimulated, unsimulated_message("the RMT's RAM through its FIFO"))
        block.registers(0, blocks, write=lambda channel, value, now: fifo.trip(0))
        for offsets, value in spec.resets.items():
            for offset in offsets:
                block.register(offset, value)
        for offsets in spec.settings:
            block.registers(offsets.start, len(offsets), write=_Settings(self, offsets.start // 4).write)
        self._has_sys_conf = spec.SYS_CONF != ABSENT
        self.SYS_CONF, self.REF_ALWAYS_ON = Field(block, spec.SYS_CONF), Field(block, spec.REF_ALWAYS_ON)
        self.transmitter, self.receiver = Transmitter(self), Receiver(self)

    def connect(self) -> None:
        self.matrix = matrix_of(self.soc)
        if self.spec.tx.DMA_ACCESS_EN != ABSENT:
            self.soc.peripheral("DMA", Gdma).serve("RMT")
        for channel in range(self.spec.channels):
            self.matrix.claim_output(self.spec.first_output + channel)
            self.matrix.claim_input(self.spec.first_input + channel, changed=self.receiver.input_changed)

    def reset(self, now: int) -> None:
        self.flags.set(0)
        self.transmitter.reset(now)
        self.receiver.reset()

    def _fill_by_dma(self, channel: int) -> int:
        """Puts up to half a block at the start of the channel's RAM, and gives the count of words."""
        link, block_words = self.soc.peripheral("DMA", Gdma).out_link("RMT"), self.spec.block_words
        data = link.read_buffer(4 * block_words // 2)[0] if link else b""
        first, count = channel * block_words, len(data) // 4
        self.ram.view[first : first + count] = memoryview(data[: 4 * count]).cast("I")
        return count

    @compiled
    def clock_ticks(self, channel: int) -> int:
        """The period of the clock that a channel divides. Carriers count it as it is."""
        clocks = self._clocks
        if not self._has_sys_conf:
            return clocks.apb.value if self.REF_ALWAYS_ON.get(channel) else clocks.ref_tick.value
        conf = self.SYS_CONF.get(0)
        ticks = clocks.apb.value
        if conf >> 24 & 3 == _RC_FAST:
            ticks = clocks.rc_fast.value
        elif conf >> 24 & 3 == _XTAL:
            ticks = clocks.xtal.value
        # The divider is 1 + SCLK_DIV_NUM + SCLK_DIV_A / SCLK_DIV_B.
        denominator = conf >> 18 & 0x3F
        fraction = ticks * (conf >> 12 & 0x3F) // denominator if denominator else 0
        return ticks * (1 + (conf >> 4 & 0xFF)) + fraction

    @compiled
    def count_ticks(self, channel: int, div_cnt: int) -> int:
        """The unit of a pulse's duration."""
        return self.clock_ticks(channel) * (div_cnt or 256)

    @compiled
    def filter_ticks(self, channel: int) -> int:
        return self.clock_ticks(channel) if self._has_sys_conf else self._clocks.apb.value


class _Settings:
    """A row of registers, after a write to which each channel looks at its fields."""

    def __init__(self, rmt: Rmt, first_word: int) -> None:
        self._rmt, self._first_word = rmt, first_word

    @compiled
    def write(self, index: int, value: int, now: int) -> None:
        rmt = self._rmt
        rmt.block.words[self._first_word + index] = value
        channel = 0
        while channel < rmt.spec.channels:
            rmt.transmitter.configure(channel, now)
            rmt.receiver.configure(channel)
            channel += 1
        rmt.transmitter.start_waiting(now)
