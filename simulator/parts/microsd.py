"""A microSD card, as far as the ESP32's SD library needs it: that keeps the files itself."""

from simulator.circuit.spi import SpiDevice
from simulator.errors import NotSimulated
from simulator.parts.part import Part

GO_IDLE_STATE = 0x400000000095
"""CMD0, with its checksum."""
COMMAND_BITS = 48
CS_PULL_UP_OHMS = 50_000
IN_IDLE_STATE, ALL_ONES = 0x01, 0xFF


class MicroSd(Part, SpiDevice):
    """A blank card on SPI, for the SD library of ESP32 sketches. Other drivers are not simulated."""

    types = ("wokwi-microsd-card",)
    sample_wiring = "DI=MOSI DO=MISO SCK=SCK CS=SS"
    pins = ("CD", "DO", "GND", "SCK", "VCC", "DI", "CS")

    def setup(self) -> None:
        self.take_power()
        self.output("CS", CS_PULL_UP_OHMS).set(1)
        self._port = self.spi(self, "SCK", "DI", "DO")
        self.watch("CS", lambda _level: self.start())

    def start(self) -> None:
        self._command = self._length = 0
        self._reply = ALL_ONES
        self._port.show()

    def spi_shift(self, bits: int, count: int) -> None:
        if self.pin("CS").level:
            return
        self._reply = (self._reply + 1 << count) - 1 & ALL_ONES
        if self._length or bits != (1 << count) - 1:
            self._command, self._length = self._command << count | bits, self._length + count
        if self._length >= COMMAND_BITS:
            if self._command != GO_IDLE_STATE:
                raise NotSimulated(f"{self.id} is simulated only for the SD library of ESP32 sketches.")
            self._command, self._length, self._reply = 0, 0, IN_IDLE_STATE

    def spi_peek(self, count: int) -> int | None:
        return None if self.pin("CS").level else self._reply >> 8 - count
