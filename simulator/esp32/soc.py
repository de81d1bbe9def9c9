"""One chip put together: its cores, memory, clocks and peripherals."""

import hashlib
from functools import cache
from pathlib import Path
from typing import TypeVar

from simulator.boards.board import Board
from simulator.cpu32.machine import Machine
from simulator.cpu32.registers import Block
from simulator.cpu32.timeline import TICKS_PER_NS
from simulator.engine import Listener
from simulator.esp32.clocks import XTAL_HZ, Clocks
from simulator.esp32.interrupts import Interrupts
from simulator.esp32.pads import Pads
from simulator.esp32.peripheral import Peripheral
from simulator.esp32.spec import ChipSpec

_Kind = TypeVar("_Kind", bound=Peripheral)
REGISTER_CYCLES = 4
"""About what an access to a peripheral costs beyond one to memory."""


@cache
def _source_digest() -> str:
    digest = hashlib.blake2b(digest_size=16)
    for path in sorted(Path(__file__).parent.rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()


class Soc:
    def __init__(self, chip: ChipSpec, board: Board, listener: Listener, start_ns: int) -> None:
        self.chip, self.board, self.listener = chip, board, listener
        machine = self.machine = Machine(
            f"{chip.name} {_source_digest()}", XTAL_HZ, register_cycles=REGISTER_CYCLES
        )
        machine.horizon.value = start_ns * TICKS_PER_NS
        self.cores = chip.make_cores(machine)
        self.memories = {region.name: machine.bus.storage(region.size) for region in chip.regions}
        for region in chip.regions:
            for view in region.views:
                machine.bus.map(view.address, self.memories[region.name], view.access, view.offset)
        self.clocks = Clocks(machine, chip, self._clock_changed)
        self.interrupts = Interrupts(machine, chip.sources)
        self.peripherals: dict[str, Peripheral] = {}
        self.pads = Pads(self)
        for place in chip.peripherals:
            self.peripherals[place.name] = place.make(self, place)
        for each in self.peripherals.values():
            each.connect()
        self._reporting = [
            each for each in self.peripherals.values() if type(each).report is not Peripheral.report
        ]

    def peripheral(self, name: str, kind: type[_Kind]) -> _Kind:
        found = self.peripherals[name]
        assert isinstance(found, kind)
        return found

    def addresses_of(self, base: int) -> list[int]:
        if self.chip.mirror and base in self.chip.mirror[0]:
            first, second = self.chip.mirror
            return [base, base - first.start + second]
        return [base]

    def block(self, name: str, base: int, size: int) -> Block:
        """Registers at each address that the chip shows them. A Peripheral has one already."""
        block = self.machine.bus.block(name, base, size)
        for address in self.addresses_of(base)[1:]:
            block.alias(address)
        return block

    def report(self, now: int) -> None:
        """Tells the circuit all that has happened, as must be done before a bus is asked for an answer."""
        for each in self._reporting:
            each.report(now)
        self.pads.report(now)

    def reset(self, now: int, *, with_rtc: bool) -> None:
        """Resets the cores and the peripherals. Call it between runs or from an event."""
        chosen = [each for each in self.peripherals.values() if with_rtc or not each.is_rtc]
        self.machine.reset(keep=tuple(each.block for each in self.peripherals.values()))
        for each in chosen:
            each.restore()
        for each in chosen:
            each.reset(now)
        for half in self.interrupts.halves:
            half.drive_again()

    def reset_peripheral(self, name: str, now: int) -> None:
        if each := self.peripherals.get(name):
            each.restore()
            each.reset(now)

    def _clock_changed(self, now: int) -> None:
        for each in self.peripherals.values():
            each.clock_changed(now)
