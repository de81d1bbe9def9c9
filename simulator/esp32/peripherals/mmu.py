"""The table that shows pages of flash and of PSRAM in the address space. The cache is not simulated."""

from typing import NamedTuple

from simulator.cpu32.memory_map import EXECUTE, READ, WORDS_ONLY, WRITE
from simulator.esp32.peripheral import Peripheral
from simulator.esp32.soc import Soc
from simulator.esp32.spec import Placement
from simulator.wasm.marking import compiled


class Window(NamedTuple):
    """Where some entries of the table show their pages."""

    entries: range
    address: int
    access: int
    page_bytes: int = 0x10000
    is_psram: bool = False


class MmuLayout(NamedTuple):
    windows: tuple[Window, ...]
    invalid: int
    """An entry's page number is in the bits below this one."""
    in_psram: int = 0


_CODE = READ | EXECUTE | WORDS_ONLY
ESP32 = MmuLayout(
    (
        Window(range(64), 0x3F400000, READ),
        Window(range(77, 256), 0x400D0000, _CODE),
        Window(range(1152, 1280), 0x3F800000, READ, 0x8000, is_psram=True),
    ),
    invalid=1 << 8,
)
ESP32C3 = MmuLayout(
    (Window(range(128), 0x3C000000, READ), Window(range(128), 0x42000000, READ | EXECUTE)), 1 << 8
)
ESP32S3 = MmuLayout(
    (Window(range(512), 0x3C000000, READ), Window(range(512), 0x42000000, _CODE)), 1 << 14, in_psram=1 << 15
)


class Mmu(Peripheral):
    """The ESP32 has a table for each core. ESP-IDF keeps them alike, and the first core's holds for both."""

    def __init__(self, soc: Soc, place: Placement, layout: MmuLayout) -> None:
        super().__init__(soc, place)
        self._layout = layout
        self._table = self.block.registers(0, place.size // 4, layout.invalid, write=self._write)
        self._mapped: set[int] = set()
        self._changed = self.machine.host.wrap(self._show)

    def reset(self, now: int) -> None:
        for entry in sorted(self._mapped):
            self._show(entry)

    @compiled
    def _write(self, entry: int, value: int, now: int) -> None:
        if value != self._table[entry]:
            self._table[entry] = value
            for window in self._layout.windows:
                if entry >= window.entries.start and entry < window.entries.stop:
                    self._changed(entry)
                    return

    def _show(self, entry: int) -> None:
        layout, value, bus = self._layout, self._table[entry], self.machine.bus
        self._mapped.discard(entry)
        for window in layout.windows:
            if entry not in window.entries:
                continue
            address = window.address + window.entries.index(entry) * window.page_bytes
            is_psram = window.is_psram or value & layout.in_psram
            chip = self.soc.psram if is_psram else self.soc.flash
            if value & layout.invalid or not chip.size:
                bus.unmap(address, window.page_bytes)
            else:
                offset = (value & layout.invalid - 1) * window.page_bytes % chip.size
                access = window.access | (WRITE if is_psram and not window.access & EXECUTE else 0)
                bus.map(address, chip.storage, access, offset, window.page_bytes)
                self._mapped.add(entry)
