"""The Engine for real ESP32 images."""

from collections.abc import Collection
from pathlib import Path

from simulator.boards.board import Board
from simulator.cpu32.timeline import TICKS_PER_NS
from simulator.engine import Drive, Listener, Outside
from simulator.errors import FirmwareCrash, NotSimulated
from simulator.esp32.chips import chip_of
from simulator.esp32.rom import Rom
from simulator.esp32.soc import Soc
from simulator.position import Origins, Position

UNFORESEEN_NS = 5000


class Esp32Engine:
    def __init__(
        self,
        board: Board,
        listener: Listener,
        *,
        rom: Path | Rom,
        flash: bytes,
        start_ns: int = 0,
        psram_bytes: int = 0,
        elf: Path | None = None,
        project: Path | None = None,
        origins: Origins | None = None,
    ) -> None:
        if not isinstance(rom, Rom):
            raise NotSimulated("Booting from the mask ROM is not simulated.")
        self.soc = Soc(chip_of(board), board, listener, start_ns)
        self.flash = flash
        self.now_ns = start_ns
        self.started_ns: int | None = start_ns
        self.unsent_bytes = 0
        self._error: FirmwareCrash | NotSimulated | None = None
        for address, data in rom.chunks:
            self.soc.machine.bus.write_bytes(address, data)
        self.reset()

    def run_until(self, at_ns: int) -> None:
        soc = self.soc
        if at_ns > self.now_ns and not self._error:
            try:
                reached = soc.machine.run_until(at_ns * TICKS_PER_NS)
            except (FirmwareCrash, NotSimulated) as error:
                self._error, reached = error, soc.machine.now()
            self.now_ns = -(-reached // TICKS_PER_NS)
            soc.report(reached)
        if self._error:
            raise self._error

    def position(self) -> Position | None:
        return None

    def stuck(self) -> str | None:
        return None

    def floating_reads(self) -> Collection[str]:
        return self.soc.pads.floating_reads()

    def foresee(self, at_ns: int) -> int | None:
        return self.now_ns + UNFORESEEN_NS if self.now_ns + UNFORESEEN_NS < at_ns else None

    def alert_on_pin(self, pin: str, drives: Collection[Drive]) -> None:
        self.soc.pads.alert_on_pin(pin, drives)

    def alert_on_serial(self, endings: bytes, *, idle: bool = False) -> None:
        raise NotSimulated("The serial port is not simulated.")

    def set_outside(self, pin: str, outside: Outside) -> None:
        self.soc.pads.set_outside(pin, outside, self.soc.machine.now())

    def write_serial(self, data: bytes) -> None:
        raise NotSimulated("The serial port is not simulated.")

    def reset(self) -> None:
        self._error = None
        self.soc.reset(self.soc.machine.now(), with_rtc=True)

    def close(self) -> None:
        """It holds nothing but memory."""
