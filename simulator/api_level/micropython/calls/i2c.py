"""`machine.I2C` and `machine.SoftI2C`. A bus is named by its two pins and its frequency."""

from simulator.api_level.hardware.i2c import BusHeld, I2cMaster
from simulator.api_level.micropython.calls import pins
from simulator.api_level.micropython.host_calls import ErrnoError, HostCalls

Bus = list[int]
"""SCL, SDA, the frequency, and 1 for a hardware bus."""
MOST_READ_BYTES = 2**18
_ADDRESSES = range(0x08, 0x78)


class Calls(HostCalls):
    def setup(self) -> None:
        self._masters: dict[tuple[int, ...], I2cMaster] = {}

    def open(self, number: int | None, scl: pins.PinId | None, sda: pins.PinId | None, freq: int) -> Bus:
        """A software bus has no number."""
        owner = self.runtime.calls(pins.Calls)
        if number is not None and number not in self.port.i2c_pins:
            raise ValueError(f"I2C({number}) doesn't exist")
        usual = (None, None) if number is None else self.port.i2c_pins[number]
        lines = []
        for name, given, default, place in zip(("SCL", "SDA"), (scl, sda), usual, (1, 0), strict=True):
            if (pin := default if given is None else given) is None:
                raise TypeError(f"'{name.lower()}' argument required")
            lines.append(pin := owner.number(pin))
            if number is not None and not self.port.is_esp32 and pin & 3 != 2 * number + place:
                raise ValueError(f"bad {name} pin")
        if freq <= 0:
            raise ValueError("the frequency must be more than 0")
        clock, data = map(owner.take, lines)
        self._masters[tuple(lines)] = I2cMaster(self.engine, data, clock, freq)
        return [*lines, freq, int(number is not None)]

    def scan(self, bus: Bus) -> list[int]:
        try:
            return [address for address in _ADDRESSES if self._master(bus).write(address, b"")]
        except BusHeld:
            return []

    def write(self, data: bytes, bus: Bus, address: int, stop: int) -> int:
        try:
            if not self._master(bus).write(address & 0x7F, data, stop=bool(stop)):
                raise self._unanswered(bus, len(data))
        except BusHeld:
            raise ErrnoError("ETIMEDOUT") from None
        return len(data)

    def read(self, bus: Bus, address: int, count: int, stop: int) -> bytes:
        if not 0 <= count <= MOST_READ_BYTES:
            raise ErrnoError("ENOMEM")
        try:
            data = self._master(bus).read(address & 0x7F, count, stop=bool(stop))
        except BusHeld:
            raise ErrnoError("ETIMEDOUT") from None
        if data is None:
            raise self._unanswered(bus, count)
        return data

    def read_memory(self, place: bytes, bus: Bus, address: int, count: int) -> bytes:
        """In one call, so that no callback comes between the two halves."""
        self.write(place, bus, address, False)
        return self.read(bus, address, count, True)

    def _master(self, bus: Bus) -> I2cMaster:
        master = self._masters[bus[0], bus[1]]
        master.frequency_hz = bus[2]
        return master

    def _unanswered(self, bus: Bus, count: int) -> ErrnoError:
        """The Pico's controller cannot send an address alone, so that is done in software."""
        return ErrnoError("EIO" if bus[3] and count and not self.port.is_esp32 else "ENODEV")
