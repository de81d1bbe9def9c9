"""The base of the chips that can be served: what they do with uploads, resets and serial bytes."""

from collections.abc import Callable
from dataclasses import dataclass

from simulator.boards.catalog import Board
from simulator.circuit.board import BoardPart
from simulator.engine import Engine
from simulator.errors import SimulatorError
from simulator.support.job import Job

BOOT_WAIT_S = 0.75
"""avrdude first wants silence, and greets the bootloader 0.55 s after it opens the port."""


@dataclass(frozen=True)
class ChipConfig:
    """A served chip's board, callbacks and bootloader settings."""

    board: Board
    part: BoardPart | None
    """None for a board that no engine simulates."""
    send: Callable[[bytes], None]
    """For the bootloader's own bytes. An engine's reach the port through the part."""
    note: Callable[[str], None]
    boot_wait_s: float
    bootloader_baud: int | None
    job: Job | None = None
    """With one, an ESP32's ROM may be downloaded."""


class ServedChip:
    """The chip behind a served port. This base has no bootloader, and passes bytes to its part's Engine."""

    def __init__(self, config: ChipConfig) -> None:
        self.config, self.send, self.note = config, config.send, config.note
        self.crash: SimulatorError | None = None
        """The latest."""

    @property
    def engine(self) -> Engine | None:
        return self.config.part.engine if self.config.part else None

    @property
    def flash(self) -> bytes:
        return b""

    def power_on(self) -> None:
        """After `halt`."""

    def halt(self) -> None:
        """Ends the program, and lets go of the pins."""
        if (part := self.config.part) and part.engine:
            part.close()
            for pin in part.chip_pins.values():
                pin.let_go()
            part.circuit.clock.react()

    def crashed(self, fault: SimulatorError) -> None:
        self.crash = fault
        self.halt()
        self.note(f"{fault} It stays stopped until it is reset.")

    def opened(self, *, has_lines: bool) -> None:
        """A program has opened the port. With `has_lines`, `set_lines` follows if it sets DTR or RTS."""

    def closed(self) -> None:
        """That program has closed it."""

    def set_lines(self, *, dtr: bool, rts: bool) -> None:
        """True is asserted."""

    def receive(self, data: bytes, baud: int | None) -> None:
        if self.engine:
            self.engine.write_serial(data)

    def tick(self) -> None:
        """Does what is due by the wall clock."""
