"""The Pins interface, which the probe firmware and MicroPython both provide."""

from typing import Literal, Protocol

from simulator.circuit.waveform import Pulses

Pull = Literal["none", "up", "down"]


class Pins(Protocol):
    """Reads and drives a board's pins.

    Pins are named 13, D13, GPIO13 or A0. A pin stays as the last call left it. A pin or value that cannot be
    used raises InputError, and a board that does not answer PortError.
    """

    @property
    def volts(self) -> float:
        """The board's logic level."""

    def read(self, pin: str, pull: Pull = "none") -> int:
        """Makes the pin an input, which is also how it is let go."""

    def sense(self, pin: str, *, discharge: bool = False) -> int | None:
        """As `read`, but None for a pin that is found to float. It may pull the pin for some microseconds.

        A chip without pull-downs takes a charged wire for a 1, unless it may `discharge` it: drive it low for
        that long, which needs a resistor in the wire.
        """

    def write(self, pin: str, level: int) -> None: ...

    def read_analog(self, pin: str) -> float:
        """From 0 to 1 of the converter's full scale."""

    def write_pwm(self, pin: str, duty: float) -> None: ...

    def send_pulse(self, pin: str, level: int, width_ns: int) -> None: ...

    def measure(self, pin: str, patience_ns: int) -> Pulses | None:
        """None if no whole period came in that time."""

    def scan_i2c(self) -> list[int]: ...

    def transfer_i2c(self, address: int, data: bytes, count: int) -> bytes:
        """Writes `data`, then reads `count` bytes."""

    def release_all(self) -> None: ...

    def require_alive(self) -> None:
        """Raises PortError if the pins may no longer be as they were set."""
