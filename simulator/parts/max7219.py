"""Dot matrix modules with a MAX7219 each."""

from typing import TYPE_CHECKING, ClassVar

from simulator.circuit.spi import SpiDevice
from simulator.parts.drawing import LED_PIXELS, palette_picture
from simulator.parts.part import Part, State
from simulator.parts.segments import DOT, SHAPES

if TYPE_CHECKING:
    from PIL.Image import Image

MOST_MODULES = 256
DIGIT_0, DECODE_MODE, INTENSITY, SCAN_LIMIT, SHUTDOWN, DISPLAY_TEST = 1, 9, 10, 11, 12, 15
CODE_B = [
    sum(1 << "gfedcba".index(segment) for segment in SHAPES[character].split(" ")[0])
    for character in "0123456789-EHLP "
]


class Max7219(Part, SpiDevice):
    """8x8 LED modules, on SPI or any three pins. Attributes: `chain`, how many, the first being on the right;
    `layout`, parola (the default) or fc16, which mirrors each module. DOUT feeds the next part's DIN.

    State: `rows`, 8 strings such as "..##...." from the top; `count` of lit LEDs; and of the first module,
    `on` and `brightness` from 0 to 15.
    """

    types = ("wokwi-max7219-matrix",)
    sample_wiring = "DIN=MOSI CLK=SCK CS=SS"
    sample_supply = "5V"
    pins = ("V+", "GND", "DIN", "CS", "CLK", "DOUT")
    aliases: ClassVar = {"VCC": "V+"}

    def setup(self) -> None:
        self.take_power("V+")
        self._count = int(self.number("chain", 1, 1, MOST_MODULES))
        is_fc16 = self.text("layout", "parola", ("parola", "fc16")) == "fc16"
        self._bits_from_left = range(7, -1, -1) if is_fc16 else range(8)
        self._mask = (1 << 16 * self._count) - 1
        self._port = self.spi(self, "CLK", "DIN", "DOUT")
        self.watch("CS", self._load)

    def start(self) -> None:
        self._shifted = 0
        self._modules = [bytearray(16) for _ in range(self._count)]
        """The registers of each, from the left."""
        self._port.show()

    def spi_shift(self, bits: int, count: int) -> None:
        self._shifted = (self._shifted << count | bits) & self._mask

    def spi_peek(self, count: int) -> int:
        return self._shifted >> 16 * self._count - count

    def _load(self, level: int) -> None:
        if level:
            words = self._shifted.to_bytes(2 * self._count)
            for registers, address, value in zip(self._modules, words[::2], words[1::2], strict=True):
                registers[address & 0x0F] = value

    def _rows(self) -> list[bytes]:
        digits = [[_digit(registers, row) for registers in self._modules] for row in range(8)]
        return [bytes(digit >> bit & 1 for digit in row for bit in self._bits_from_left) for row in digits]

    def state(self) -> State:
        rows, first = self._rows(), self._modules[-1]
        return {
            "rows": ["".join(".#"[dot] for dot in row) for row in rows],
            "count": sum(map(sum, rows)),
            "on": bool((first[SHUTDOWN] | first[DISPLAY_TEST]) & 1),
            "brightness": first[INTENSITY] & 0x0F,
        }

    def picture(self) -> "Image":
        return palette_picture(self._rows(), LED_PIXELS)


def _digit(registers: bytearray, number: int) -> int:
    if registers[DISPLAY_TEST] & 1:
        return 0xFF
    if not registers[SHUTDOWN] & 1 or number > registers[SCAN_LIMIT] & 7:
        return 0
    value = registers[DIGIT_0 + number]
    return value & DOT | CODE_B[value & 0x0F] if registers[DECODE_MODE] >> number & 1 else value
