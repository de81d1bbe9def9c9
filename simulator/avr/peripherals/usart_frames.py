"""The speed and shape of a USART's frames (datasheet: USART0, Frame Formats)."""

from simulator.avr.machine.core import Core
from simulator.wasm.marking import compiled

NINTH_BIT = 8
FRAME_ERROR, PARITY_ERROR = 1 << 9, 1 << 10
"""Kept above the nine data bits of a received frame."""


class FrameFormat:
    """On the line, a frame is a start bit, the data from its lowest bit on, parity and the stop bits."""

    def __init__(self, core: Core, UCSRA: int) -> None:
        self.UCSRC = core.register(UCSRA + 2, 0x06)
        self.UBRR = core.register(UCSRA + 4, size=2).bits(0, 12)
        self.U2X, self.UCSZ2 = core.register(UCSRA).bits(1), core.register(UCSRA + 1).bits(2)
        self.UPM1, self.UPM0 = self.UCSRC.bits(5), self.UCSRC.bits(4)
        self.USBS, self.UCSZ = self.UCSRC.bits(3), self.UCSRC.bits(1, 2)

    @compiled
    def bit_cycles(self) -> int:
        return (self.UBRR.value + 1) * (16 >> self.U2X.value)

    @compiled
    def data_bits(self) -> int:
        return 9 if self.UCSZ2.value else 5 + self.UCSZ.value

    @compiled
    def data_of(self, value: int) -> int:
        return value & ((1 << self.data_bits()) - 1)

    @compiled
    def stop_position(self) -> int:
        """How many bits come before the first stop bit."""
        return 1 + self.data_bits() + self.UPM1.value

    @compiled
    def cycles(self) -> int:
        """Every byte comes through here, and WebAssembly inlines no call."""
        bits = 1 + self.data_bits() + self.UPM1.value + 1 + self.USBS.value
        return bits * (self.UBRR.value + 1) * (16 >> self.U2X.value)

    @compiled
    def _parity(self, data: int) -> int:
        for step in range(4):
            data ^= data >> (1 << step)
        return (data & 1) ^ self.UPM0.value

    @compiled
    def encode(self, data: int) -> int:
        """The levels on the line, the first lowest."""
        parity = self._parity(data) & self.UPM1.value
        stops = (self.USBS.value << 1 | 1) << self.stop_position()
        return stops | (parity << self.data_bits() | data) << 1

    @compiled
    def decode(self, levels: int) -> int:
        """The data, with its errors. Only the first stop bit counts."""
        frame = self.data_of(levels >> 1)
        if self.UPM1.value and levels >> (1 + self.data_bits()) & 1 != self._parity(frame):
            frame |= PARITY_ERROR
        return frame if levels >> self.stop_position() & 1 else frame | FRAME_ERROR

    @compiled
    def is_address(self, frame: int) -> int:
        """In multi-processor mode. A frame without a ninth bit says so in its first stop bit."""
        return frame >> NINTH_BIT & 1 if self.UCSZ2.value else not frame & FRAME_ERROR
