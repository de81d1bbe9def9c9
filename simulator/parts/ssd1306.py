"""OLED modules with an SSD1306 on I2C."""

from functools import partial
from typing import TYPE_CHECKING, ClassVar

from simulator.circuit.i2c import I2cDevice
from simulator.errors import NotSimulated
from simulator.parts.drawing import packed, palette_picture
from simulator.parts.part import Part, State
from simulator.parts.pixel_text import read_text
from simulator.parts.ssd1306_chip import Ssd1306Chip

if TYPE_CHECKING:
    from PIL.Image import Image

ONE_BYTE_ONLY, IS_DATA = 0x80, 0x40
"""Co and D/C#, in a control byte."""
STATUS_OFF = 0x40
_AS_DIGITS = bytes.maketrans(b"\0\1", b"01")


class Ssd1306(Part, I2cDevice):
    """A 128x64 OLED on I2C, at the attribute `i2cAddress` (0x3C).

    State: `text`, read off the pixels, only in the default fonts of Adafruit GFX and MicroPython's framebuf
    at sizes 1 to 4 (for other fonts, take a picture); `count` of lit pixels; `on`; `inverted`; `contrast`
    from 0 to 255.
    """

    types = ("board-ssd1306",)
    unmodelled_attributes: ClassVar = {"width": "128", "height": "64"}
    pins: tuple[str, ...] = ("GND", "VCC", "SCL", "SDA")

    def _supply_pin(self) -> str:
        return "VCC"

    def setup(self) -> None:
        self.take_power(self._supply_pin())
        self.i2c(self, int(self.number("i2cAddress", self.number("i2c-address", 0x3C, 0, 127), 0, 127)))

    def start(self) -> None:
        self._chip = Ssd1306Chip(self)
        self._control: int | None = None

    def i2c_start(self, read: bool) -> None:
        self._control = None

    def i2c_write(self, data: bytes) -> None:
        while data:
            if self._control is None:
                self._control, data = data[0], data[1:]
                continue
            write = self._chip.write_data if self._control & IS_DATA else self._chip.write_commands
            if not self._control & ONE_BYTE_ONLY:
                write(data)
                return
            write(data[:1])
            self._control, data = None, data[1:]

    def i2c_read(self) -> int:
        return 0 if self._chip.is_on else STATUS_OFF

    def state(self) -> State:
        rows = self._chip.rows()
        return {
            "text": read_text(tuple(rows)),
            "count": b"".join(rows).count(1),
            "on": self._chip.is_on,
            "inverted": self._chip.is_inverted,
            "contrast": self._chip.contrast,
        }

    def appearance(self) -> State:
        """A bit for each dot, row by row, with the left one highest in its byte."""
        digits = b"".join(self._chip.rows()).translate(_AS_DIGITS)
        return {"dots": packed(int(digits, 2).to_bytes(len(digits) // 8))}

    def picture(self) -> "Image":
        return palette_picture(self._chip.rows(), 1)


class Ssd1306Breakout(Ssd1306):
    types = ("wokwi-ssd1306",)
    unmodelled_attributes: ClassVar[dict[str, str]] = {}
    __doc__ = (Ssd1306.__doc__ or "").replace("on I2C", "on I2C only (DATA is SDA and CLK is SCL)")
    pins = ("DATA", "CLK", "DC", "RST", "CS", "3V3", "GND", "VIN")
    aliases: ClassVar = {"SDA": "DATA", "SCL": "CLK", "VCC": "VIN"}

    def setup(self) -> None:
        super().setup()
        self._is_addressed = False
        self._edges = {"DC": 0, "CS": 0}
        for pin in self._edges:
            if self.pin(pin).is_wired:
                self.watch(pin, partial(self._spi_line_changed, pin))

    def i2c_start(self, read: bool) -> None:
        super().i2c_start(read)
        self._is_addressed = True

    def _spi_line_changed(self, pin: str, _level: int) -> None:
        """Firmware for I2C may set these pins once, but only SPI goes on changing them."""
        self._edges[pin] += 1
        if self._edges[pin] > 1 and not self._is_addressed:
            raise NotSimulated(
                f"{self.id} is driven over SPI ({pin} pulses), and the SSD1306 is simulated only on I2C. "
                "Wire DATA to SDA and CLK to SCL, and use the library's I2C constructor."
            )

    def _supply_pin(self) -> str:
        return "3V3" if self.pin("3V3").is_wired and not self.pin("VIN").is_wired else "VIN"
