"""Where the cores are, by source line if there is an ELF file."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from simulator.cpu32.core import Core
from simulator.cpu32.riscv.traps import Hart
from simulator.position import Location, Origins, Position

if TYPE_CHECKING:
    from simulator.images.debug_info import DebugInfo

_RA, _SP = 1, 2
_ROM = range(0x40000000, 0x40070000)


class Backtraces:
    def __init__(self, elf: bytes, rom_elf: bytes, project: Path | None, origins: Origins | None) -> None:
        self._elf, self._rom_elf, self._project, self._origins = elf, rom_elf, project, origins

    @cached_property
    def _program(self) -> "DebugInfo":
        from simulator.images.debug_info import DebugInfo

        return DebugInfo(self._elf, self._project)

    @cached_property
    def _rom(self) -> "DebugInfo":
        return type(self._program)(self._rom_elf, None)

    def addresses(self, core: Core, pc: int | None = None) -> list[int]:
        """Of the instruction, by default the core's next, and of the calls that led to it."""
        pc = core.pc.value if pc is None else pc
        if not isinstance(core, Hart):
            xtensa: Any = core
            return list(xtensa.backtrace(pc))

        def read_word(address: int) -> int | None:
            found = core.machine.bus.read_bytes(address, 4)
            return int.from_bytes(found, "little") if len(found) == 4 else None

        if not self._elf:
            return [pc, core.x[_RA] - 1] if core.x[_RA] else [pc]
        return self._program.unwind(pc, dict(enumerate(core.x.view)), read_word, sp=_SP, ra=_RA)

    def of_busy_core(self, cores: Sequence[Core]) -> list[int]:
        """The addresses for a core that is awake. Arduino and MicroPython run the program on the second."""
        awake = [core for core in cores if not (core.is_waiting.value or core.is_stalled.value)]
        return self.addresses(awake[-1] if awake else cores[0])

    def position(self, addresses: list[int]) -> Position:
        return Position(tuple(each for address in addresses for each in self._locations(address)))

    def _locations(self, address: int) -> tuple[Location, ...]:
        if self._rom_elf and address in _ROM:
            symbol = self._rom.symbol_at(address)
            return (Location(address, symbol and symbol.name),)
        if not self._elf:
            return (Location(address),)
        return self._program.position([address], self._origins).locations
