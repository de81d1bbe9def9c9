"""The HD44780 character display controller, from its bus inwards."""

from simulator.parts.part import Part

CLEAR, HOME, ENTRY_MODE, DISPLAY_CONTROL, SHIFT, FUNCTION_SET, SET_CGRAM, SET_DDRAM = (
    1 << bit for bit in range(8)
)
BUSY_FLAG = 0x80
USUAL_NS, SLOW_NS = 37_000, 1_520_000
LEAST_SLOW_NS = SLOW_NS * 270 // 350
"""With the fastest oscillator that the datasheet allows, 350 kHz, in place of the usual 270 kHz."""
CELLS, LINE_CELLS, SECOND_LINE = 80, 40, 0x40
CGRAM_BYTES = 64
BLANK = 0x20


class Hd44780:
    """As after its internal reset: 8 bits, one line, display off."""

    def __init__(self, part: Part) -> None:
        self._part = part
        self.cgram = bytearray(CGRAM_BYTES)
        self.is_on = self.has_cursor = self.blinks = False
        self._ddram = bytearray([BLANK] * CELLS)
        """The second line starts at 40."""
        self._cell = self._shift = self._busy_until_ns = self._slow_until_ns = 0
        self._cgram_address: int | None = None
        self._way = 1
        self._shifts_on_write = self._has_two_lines = self._is_narrow = False
        self._high_nibble: int | None = None

    def strobe(self, now_ns: int, is_data: int, is_read: int, bus: int) -> None:
        """E has fallen. `bus` is D7 to D0."""
        if self._is_narrow:
            if self._high_nibble is None:
                self._high_nibble = bus & 0xF0
                return
            bus, self._high_nibble = self._high_nibble | bus >> 4, None
        if is_read:
            self._advance(self._way if is_data else 0)
            return
        if now_ns < self._slow_until_ns:
            self._part.warn("a real display is busy for 1.52 ms after clear or home, and loses what is sent.")
            if now_ns < self._slow_until_ns - SLOW_NS + LEAST_SLOW_NS:
                return
        self._busy_until_ns = now_ns + USUAL_NS
        if is_data:
            self._write(bus)
        else:
            self._execute(bus, now_ns)

    def read(self, is_data: int) -> int:
        """What it puts on D7 to D0 while E is high."""
        address = self._cgram_address
        if is_data:
            byte = self._ddram[self._cell] if address is None else self.cgram[address]
        else:
            if address is None:
                line, column = divmod(self._cell, self._line_cells)
                address = line * SECOND_LINE + column
            byte = address | BUSY_FLAG * (self._part.now_ns < self._busy_until_ns)
        return byte if self._high_nibble is None else byte << 4 & 0xF0

    @property
    def _line_cells(self) -> int:
        return LINE_CELLS if self._has_two_lines else CELLS

    def _advance(self, way: int) -> None:
        if self._cgram_address is None:
            self._cell = (self._cell + way) % CELLS
        else:
            self._cgram_address = (self._cgram_address + way) % CGRAM_BYTES

    def _write(self, byte: int) -> None:
        if self._cgram_address is None:
            self._ddram[self._cell] = byte
            self._shift += self._way * self._shifts_on_write
        else:
            self.cgram[self._cgram_address] = byte
        self._advance(self._way)

    def _execute(self, byte: int, now_ns: int) -> None:
        """The highest bit that is set names the instruction (table 6 of the datasheet)."""
        if byte & SET_DDRAM:
            address = byte - SET_DDRAM
            line, column = divmod(address, SECOND_LINE) if self._has_two_lines else (0, address)
            self._cell, self._cgram_address = (line * LINE_CELLS + column) % CELLS, None
        elif byte & SET_CGRAM:
            self._cgram_address = byte - SET_CGRAM
        elif byte & FUNCTION_SET:
            self._is_narrow, self._has_two_lines = not byte & 0x10, bool(byte & 0x08)
        elif byte & SHIFT:
            moves_display, way = byte & 0x08, 1 if byte & 0x04 else -1
            if moves_display:
                self._shift -= way
            else:
                self._advance(way)
        elif byte & DISPLAY_CONTROL:
            self.is_on, self.has_cursor, self.blinks = bool(byte & 4), bool(byte & 2), bool(byte & 1)
        elif byte & ENTRY_MODE:
            self._way, self._shifts_on_write = 1 if byte & 2 else -1, bool(byte & 1)
        elif byte:
            self._cell, self._shift, self._cgram_address = 0, 0, None
            self._busy_until_ns = self._slow_until_ns = now_ns + SLOW_NS
            if byte == CLEAR:
                self._ddram[:], self._way = [BLANK] * CELLS, 1

    def screen(self, columns: int, rows: int) -> tuple[list[bytes], list[int] | None]:
        """The codes that show, and the column and row of the cursor if that does."""
        codes, cursor = [], None
        for row in range(rows):
            # The third and fourth rows continue the first and second.
            half, line = divmod(row, 2)
            if not self.is_on or (line and not self._has_two_lines):
                codes.append(bytes([BLANK] * columns))
                continue
            first = half * columns + self._shift
            cells = [line * LINE_CELLS + (first + column) % self._line_cells for column in range(columns)]
            codes.append(bytes(self._ddram[cell] for cell in cells))
            if (self.has_cursor or self.blinks) and self._cell in cells:
                cursor = [cells.index(self._cell), row]
        return codes, cursor
