"""The four-digit display module with a TM1637."""

from typing import TYPE_CHECKING

from simulator.parts.drawing import color_of
from simulator.parts.part import Part, State
from simulator.parts.segments import DOT, segment_picture, segment_state

if TYPE_CHECKING:
    from PIL.Image import Image

PULL_UP_OHMS = 10_000
ACKNOWLEDGE_OHMS = 100
GRIDS, DIGITS, COLON_DIGIT = 6, 4, 1
COMMAND_MASK, DATA_COMMAND, CONTROL_COMMAND, ADDRESS_COMMAND = 0xC0, 0x40, 0x80, 0xC0
FIXED_ADDRESS, DISPLAY_ON = 0x04, 0x08


class Tm1637(Part):
    """Four seven-segment digits on CLK and DIO, which are not I2C. The second digit's dot is the colon. The
    attribute `color` is for the picture.

    State: `text`, as in " -42" or "12:30", with ? for an unknown shape; `segments`, as in ["bc", "abc."];
    `colon`; `on`; `brightness` from 0 to 7.
    """

    types = ("wokwi-tm1637-7segment",)
    sample_wiring = "CLK=2 DIO=3"
    pins = ("CLK", "DIO", "VCC", "GND")

    def setup(self) -> None:
        self.take_power()
        self._clock, self._data = self.pin("CLK"), self.pin("DIO")
        for pin in ("CLK", "DIO"):
            self.output(pin, PULL_UP_OHMS).set(1)
        self._acknowledge = self.output("DIO", ACKNOWLEDGE_OHMS)
        self.watch("CLK", self._clock_changed)
        self.watch("DIO", self._data_changed)

    def start(self) -> None:
        self._grids = bytearray(GRIDS)
        self._mode = self._control = self._address = self._bits = self._byte = 0
        self._command: int | None = None
        self._is_listening = self._is_acknowledging = False
        self._acknowledge.set(None)

    def _data_changed(self, level: int) -> None:
        if self._clock.level and not self._is_acknowledging:
            self._is_listening = not level
            self._command = None
            self._bits = self._byte = 0

    def _clock_changed(self, level: int) -> None:
        if not self._is_listening:
            return
        if level:
            self._byte |= self._data.level << self._bits
            self._bits += 1
        elif self._bits >= 8:
            self._is_acknowledging = self._bits == 8
            self._acknowledge.set(0 if self._is_acknowledging else None)
            if self._is_acknowledging:
                self._take(self._byte)
            else:
                self._bits = self._byte = 0

    def _take(self, byte: int) -> None:
        if self._command is None:
            self._command = byte & COMMAND_MASK
            if self._command == DATA_COMMAND:
                self._mode = byte
            elif self._command == CONTROL_COMMAND:
                self._control = byte
            elif self._command == ADDRESS_COMMAND:
                self._address = byte & 7
        elif self._command == ADDRESS_COMMAND and self._address < GRIDS:
            self._grids[self._address] = byte
            self._address += not self._mode & FIXED_ADDRESS

    def _seen(self) -> tuple[bytearray, bool]:
        digits = self._grids[:DIGITS] if self._control & DISPLAY_ON else bytearray(DIGITS)
        colon = digits[COLON_DIGIT] >= DOT
        digits[COLON_DIGIT] &= ~DOT
        return digits, colon

    def state(self) -> State:
        digits, colon = self._seen()
        is_on = bool(self._control & DISPLAY_ON)
        return {**segment_state(digits, colon=colon), "on": is_on, "brightness": self._control & 7}

    def picture(self) -> "Image":
        digits, colon = self._seen()
        return segment_picture(digits, color_of(self, "color", "red"), colon=colon)
