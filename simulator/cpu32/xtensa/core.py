"""An Xtensa core."""

from functools import cache

from simulator.cpu32.isa import Isa
from simulator.cpu32.machine import Machine
from simulator.cpu32.xtensa import (
    arithmetic,
    branches,
    extensions,
    fpu,
    loads,
    mac16,
    special,
    state,
    system,
    windows,
)
from simulator.cpu32.xtensa.backtrace import backtrace
from simulator.cpu32.xtensa.config import Config
from simulator.cpu32.xtensa.units import Units

PRIDS = (0xCDCD, 0xABAB)
"""Of the first core and the second, on both chips."""


@cache
def instruction_set(config: Config) -> Isa:
    opcodes = [
        *(
            each
            for group in (arithmetic, branches, fpu, loads, mac16, system, windows)
            for each in group.OPCODES
        ),
        *special.opcodes(config),
        *(arithmetic.SALT if config.has_salt else ()),
        *(extensions.VECTORS if config.has_vectors else ()),
        *(extensions.DFP_ACCELERATOR if config.has_dfp_accelerator else ()),
    ]
    return Isa(state.LAYOUT, [each.form(config) for each in opcodes], system.illegal, branches.LOOP)


class Xtensa(Units):
    def __init__(self, machine: Machine, config: Config) -> None:
        machine.configuration += f" {config}"
        super().__init__(machine, instruction_set(config), config)
        self.reset()

    def reset(self) -> None:
        super().reset()
        self.cell(state.PRID).value = PRIDS[self.number]

    def a(self, number: int) -> int:
        """An address register of the current window."""
        return self.ar[(4 * self.windowbase.value + number) % len(self.ar)]

    def set_a(self, number: int, value: int) -> None:
        self.ar[(4 * self.windowbase.value + number) % len(self.ar)] = value

    def backtrace(self, pc: int | None = None) -> list[int]:
        """The core's pc, or the given one, and the calls that led there. At a function's ENTRY too."""
        pc = self.pc.value if pc is None else pc
        base, word = self.windowbase.value, self._word_at(pc)
        form = None if word is None else self.isa.decode(word)
        if word is None or (
            form and form.name == "entry"
        ):  # The call is made, and the window has yet to turn.
            base = (base + (self.ps.value >> state.CALLINC_BIT & 3)) % self.config.windows
        return backtrace(pc, list(self.ar.view), self._word_at, base, self.windowstart.value)

    def _word_at(self, address: int) -> int | None:
        found = self.machine.bus.read_bytes(address, 4)
        return int.from_bytes(found, "little") if len(found) == 4 else None
