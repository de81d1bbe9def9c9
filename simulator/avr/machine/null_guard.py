"""Stops a write through a null pointer. On an AVR it would change the CPU's or a peripheral's registers."""

from simulator.avr.machine.core import Core
from simulator.errors import FirmwareCrash
from simulator.wasm.marking import compiled


class NullGuard:
    """It is off for assembly, which may well address R0 to R31 as memory."""

    def __init__(self, core: Core) -> None:
        self._chip = core.chip
        self._is_on = core.memory.cell()
        self.is_forbidden = core.memory.array(core.chip.ram_start, 1)
        """By address: whether it is below the RAM and no I/O register."""
        self._fault = core.fault(
            FirmwareCrash,
            "it wrote through a null pointer, to address {:#06x}. On a board this silently changes "
            "the chip's registers. Look for a pointer that was never set, "
            "or a `new` or malloc() that gave null",
        )

    def switch_on(self) -> None:
        self._is_on.value = 1
        self.is_forbidden.view[:] = b"\1" * len(self.is_forbidden)
        for addresses in self._chip.io_registers:
            self.is_forbidden.view[addresses.start : addresses.stop] = bytes(len(addresses))

    @compiled
    def written(self, address: int, now: int) -> None:
        if self._is_on.value:
            self._fault.trip(address, now)
