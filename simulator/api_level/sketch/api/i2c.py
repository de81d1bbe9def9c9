"""The I2C masters behind Wire."""

from enum import IntEnum
from functools import partial

from simulator.api_level.hardware.i2c import BusHeld, I2cMaster
from simulator.api_level.sketch.host import Api, BootContext
from simulator.api_level.sketch.pads import Pads

ADDRESS_MASK = 0x7F


class Outcome(IntEnum):
    """What endTransmission gives."""

    DONE = 0
    NOT_ANSWERED = 2
    NOT_OPEN = 4
    TIMED_OUT = 5


class I2c(Api):
    def __init__(self, boot: BootContext) -> None:
        super().__init__(boot)
        self._pads = boot.api(Pads)
        self._masters: dict[int, I2cMaster] = {}

    def open(self, number: int, sda: int, scl: int, frequency_hz: int) -> bool:
        self.close(number)
        data, clock = (
            self._pads.claim(pin, _name(number), partial(self._lose, number, pin), as_output=True)
            for pin in (sda, scl)
        )
        if not (data and clock):
            self.close(number)
            return False
        self._masters[number] = I2cMaster(self.engine, data.gpio, clock.gpio, frequency_hz, self.boot.sleep)
        return True

    def _lose(self, number: int, pin: int) -> None:
        self.boot.warn(f"{_name(number)} has stopped, because its pin GPIO{pin} was given another use.")
        self.close(number)

    def close(self, number: int) -> None:
        self._masters.pop(number, None)
        self._pads.release_all(_name(number))

    def is_open(self, number: int) -> bool:
        return number in self._masters

    def set_clock(self, number: int, frequency_hz: int) -> bool:
        if master := self._masters.get(number):
            master.frequency_hz = frequency_hz
        return master is not None

    def transfer(self, number: int, address: int, sent: bytes, received_at: int, count: int) -> int:
        """Writes, reads, or does both with a repeated start."""
        master = self._masters.get(number)
        if master is None:
            self.boot.warn(f"{_name(number)} does nothing until {_name(number)}.begin() has succeeded.")
            return Outcome.NOT_OPEN
        address &= ADDRESS_MASK
        try:
            if (sent or not count) and not master.write(address, sent, stop=not count):
                return Outcome.NOT_ANSWERED
            received = master.read(address, count) if count else b""
        except BusHeld:
            return Outcome.TIMED_OUT
        if received is None:
            return Outcome.NOT_ANSWERED
        self.memory.write(received_at, received)
        return Outcome.DONE


def _name(number: int) -> str:
    return f"Wire{number or ''}"
