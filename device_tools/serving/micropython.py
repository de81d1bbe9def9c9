"""A board with MicroPython behind its USB port. Its files outlast resets and being unplugged."""

from typing import TYPE_CHECKING, cast

from device_tools.serving.chip import ChipConfig, ServedChip
from simulator.api_level.micropython.program import Program
from simulator.engines import install_micropython
from simulator.errors import InputError, SimulatorError

if TYPE_CHECKING:
    from simulator.api_level.micropython.engine import MicroPythonEngine


def wants_micropython(config: ChipConfig, *, is_asked: bool) -> bool:
    """A Pico's own bootloader is a USB drive, so a blank one would have no port."""
    board, engine = config.board, config.part and config.part.engine
    if "micropython" not in board.engines:
        if is_asked:
            raise InputError(f"MicroPython is not simulated on the {board.title}.")
        return False
    if engine is None:
        return is_asked or board.upload.protocol == "uf2"
    from simulator.api_level.micropython.engine import MicroPythonEngine

    return isinstance(engine, MicroPythonEngine)


class MicroPythonChip(ServedChip):
    def __init__(self, config: ChipConfig) -> None:
        super().__init__(config)
        self._is_in_reset = False
        self._disk = self._adopt().disk

    def _adopt(self) -> "MicroPythonEngine":
        assert self.config.part
        if self.engine is None:
            install_micropython(self.config.part, Program())
        engine = cast("MicroPythonEngine", self.engine)
        engine.on_exception = self._tell
        return engine

    def _tell(self, fault: SimulatorError) -> None:
        self.crash = fault
        self.note(str(fault))

    def power_on(self) -> None:
        self._adopt().disk = self._disk

    def crashed(self, fault: SimulatorError) -> None:
        """It comes back at the prompt, or the files that caused this could never be replaced."""
        self.halt()
        self._tell(fault)
        self.send(f"\n{fault}\n".replace("\n", "\r\n").encode())
        self.power_on()
        self._adopt().skips_start_files = True

    def set_lines(self, *, dtr: bool, rts: bool) -> None:
        """RTS without DTR pulls an ESP32's EN low."""
        was_in_reset = self._is_in_reset
        self._is_in_reset = self.config.board.lines.reset == "rts" and rts and not dtr
        if self._is_in_reset:
            self.halt()
        elif was_in_reset:
            self.power_on()
