"""Character LCDs, on their own pins or behind a PCF8574."""

from typing import TYPE_CHECKING

from simulator.circuit.i2c import I2cDevice
from simulator.circuit.sampler import Sampler
from simulator.parts.drawing import Color, color_of, packed, palette_picture
from simulator.parts.font import GLYPHS, UNKNOWN_GLYPH
from simulator.parts.hd44780 import Hd44780
from simulator.parts.part import Part, State

if TYPE_CHECKING:
    from PIL.Image import Image

RS, RW, E, BACKLIGHT = 1, 2, 4, 8
"""The PCF8574's P0 to P3. P4 to P7 go to D4 to D7."""
_DATA_PINS = tuple(f"D{bit}" for bit in range(8))
_RS_BIT = len(_DATA_PINS)
_CUSTOM = "⓪①②③④⑤⑥⑦" * 2
_ASCII = bytes(range(0x20, 0x7F)).decode()
ROMS = {
    "a00": _CUSTOM
    + " " * 16
    + _ASCII.replace("\\", "¥").replace("~", "→←")
    + " " * 33
    + bytes(range(0xA1, 0xDF)).decode("shift_jis")
    + "°αäβεμσρg√�jˣ¢£ñöpqθ∞ΩüΣπ�y千万円÷ █",
    "a02": _CUSTOM + "�" * 16 + _ASCII + "⌂" + "�" * 48 + bytes(range(0xB0, 0x100)).decode("latin-1"),
}
"""The character that each code shows. A00's 0xDF is a sound mark, which everyone uses for degrees."""
_SCALE = 3


class Lcd1602(Part, I2cDevice):
    """An HD44780 display of 16x2 characters. With the attribute `pins` i2c it has GND, VCC, SDA and SCL, at
    `i2cAddress` (0x27). Otherwise wire VSS, VDD, RS, E, D4 to D7 (or D0 to D7), RW to GND, and the
    backlight from A to K. Other attributes: `variant` A00 or A02, `color`, `background`.

    State: `text`, a line for each row, with ⓪ to ⑦ for custom characters and ° for 0xDF; `lines`; `on`;
    `backlight`; `cursor`, as [column, row] while it shows.
    """

    types = ("wokwi-lcd1602",)
    ignored_attributes = ("background", "i2cAddress", "i2c-address")
    sample_wiring = "RS=12 E=11 D4=5 D5=4 D6=3 D7=2 RW=GND A~5V K=GND"
    sample_supply = "5V"
    needs_five_volts = True
    pins = ("VSS", "VDD", "V0", "RS", "RW", "E", *_DATA_PINS, "A", "K", "SDA", "SCL")
    size = (16, 2)

    def setup(self) -> None:
        self.take_power("VDD", "VSS")
        self._rom = ROMS[self.text("variant", "a00", ROMS)]
        self._is_i2c = self.text("pins", "full", ("full", "i2c")) == "i2c"
        if self._is_i2c:
            self.i2c(self, int(self.number("i2cAddress", self.number("i2c-address", 0x27, 0, 127), 0, 127)))
            return
        if self.pin("SDA").is_wired:
            self.warn('it has SDA and SCL only with the attribute "pins": "i2c".')
        self._select, self._read = self.pin("RS"), self.pin("RW")
        self._anode, self._cathode = self.pin("A"), self.pin("K")
        self._bus = [(bit, self.pin(name)) for bit, name in enumerate(_DATA_PINS) if self.pin(name).is_wired]
        # An engine must wait for a part that may answer, so it has outputs only if it can be read.
        can_be_read = self._read.is_wired and all(pin.rail_volts != 0 for pin in self._read.net.pins)
        self._drivers = [(bit, self.output(pin.name)) for bit, pin in self._bus if can_be_read]
        if self.pin("E").is_wired and not self._read.is_wired:
            self.warn("RW floats, so a real display ignores what is written. It is taken as wired to GND.")
        if can_be_read:
            self.watch("E", self._enable_changed)
        else:
            Sampler(
                self.circuit.clock, self.pin("E"), {**dict(self._bus), _RS_BIT: self._select}, self._written
            )

    def start(self) -> None:
        self._controller = Hd44780(self)
        self._port = 0xFF

    def _written(self, at_ns: int, word: int) -> None:
        if self.is_powered:
            self._controller.strobe(at_ns, word >> _RS_BIT, 0, word & 0xFF)

    def _enable_changed(self, level: int) -> None:
        is_data, is_read = self._select.level, self._read.level
        if self._read.volts is None:
            is_read = 1
            if level:
                self.warn(
                    "nothing drives RW, which it pulls up, so it ignores what is written. Drive RW low."
                )
        answer = self._controller.read(is_data) if level and is_read else None
        for bit, driver in self._drivers:
            driver.set(None if answer is None else answer >> bit & 1)
        if not level:
            self._controller.strobe(
                self.now_ns, is_data, is_read, sum(pin.level << bit for bit, pin in self._bus)
            )

    def i2c_write(self, data: bytes) -> None:
        for byte in data:
            if self._port & ~byte & E:
                self._controller.strobe(self.now_ns, self._port & RS, self._port & RW, self._port & 0xF0)
            self._port = byte

    def i2c_read(self) -> int:
        if self._port & E and self._port & RW:
            return self._port & (self._controller.read(self._port & RS) | 0x0F)
        return self._port

    def _is_backlit(self) -> bool:
        if self._is_i2c:
            return self.is_powered and bool(self._port & BACKLIGHT)
        if self._anode.volts is None or self._cathode.volts is None:
            return False
        anode, cathode = (pin.net.waveform().average(self.now_ns) for pin in (self._anode, self._cathode))
        return anode > cathode

    def state(self) -> State:
        codes, cursor = self._controller.screen(*self.size)
        lines = ["".join(self._rom[code] for code in row).rstrip() for row in codes]
        return {
            "text": "\n".join(lines).rstrip(),
            "lines": lines,
            "on": self._controller.is_on,
            "backlight": self._is_backlit(),
            "cursor": cursor,
        }

    def appearance(self) -> State:
        codes, cursor = self._controller.screen(*self.size)
        return {
            "codes": packed(b"".join(codes)),
            "cgram": packed(self._controller.cgram),
            "backlight": self._is_backlit(),
            "cursor": cursor,
            "blinks": self._controller.blinks,
        }

    def _dots(self, code: int, y: int) -> list[int]:
        if code < len(_CUSTOM):
            return [self._controller.cgram[code % 8 * 8 + y] >> 4 - x & 1 for x in range(5)]
        return [column >> y & 1 for column in GLYPHS.get(self._rom[code], UNKNOWN_GLYPH)]

    def picture(self) -> "Image":
        codes, cursor = self._controller.screen(*self.size)
        gap = 2
        rows = [bytes([gap]) * (6 * self.size[0] + 1)]
        for row, line in enumerate(codes):
            for y in range(8):
                dots = [gap]
                for column, code in enumerate(line):
                    is_cursor = cursor == [column, row] and (y == 7 or self._controller.blinks)
                    dots += [*([1] * 5 if is_cursor else self._dots(code, y)), gap]
                rows.append(bytes(dots))
            rows.append(rows[0])
        glass = _dimmed(color_of(self, "background", "#7cc020"), 1 if self._is_backlit() else 0.5)
        return palette_picture(rows, _SCALE, (_dimmed(glass, 0.92), color_of(self, "color", "black"), glass))


class Lcd2004(Lcd1602):
    types = ("wokwi-lcd2004",)
    __doc__ = (Lcd1602.__doc__ or "").replace("16x2", "20x4")
    size = (20, 4)


def _dimmed(color: Color, share: float) -> Color:
    red, green, blue = (round(each * share) for each in color)
    return red, green, blue
