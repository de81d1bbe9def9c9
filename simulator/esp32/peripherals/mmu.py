"""The table that shows pages of flash and of PSRAM in the address space, through the cache.

The cache holds nothing here, but while it is off the cores cannot use those pages.
"""

from typing import NamedTuple

from simulator.cpu32.memory_map import EXECUTE, READ, WORDS_ONLY, WRITE
from simulator.esp32.peripheral import Peripheral
from simulator.esp32.soc import Soc
from simulator.esp32.spec import Placement
from simulator.wasm.marking import compiled
from simulator.wasm.memory import Array


class Window(NamedTuple):
    """Where some entries of the table show their pages."""

    entries: range
    address: int
    access: int
    enables: tuple[tuple[int, int], ...]
    """The address and bit that turn on each cache in front of it."""
    page_bytes: int = 0x10000
    is_psram: bool = False


class MmuLayout(NamedTuple):
    windows: tuple[Window, ...]
    invalid: int
    """An entry's page number is in the bits below this one."""
    in_psram: int = 0
    done: int = 0
    """Bits of a cache's control register that are always set, since its operations take no time."""


_CODE = READ | EXECUTE | WORDS_ONLY
_PRO_AND_APP_CACHES = ((0x3FF00040, 3), (0x3FF00058, 3))
_C3_ICACHE = _S3_DCACHE = ((0x600C4000, 0),)
_S3_ICACHE = ((0x600C4060, 0),)
ESP32 = MmuLayout(
    (
        Window(range(64), 0x3F400000, READ, _PRO_AND_APP_CACHES),
        Window(range(77, 256), 0x400D0000, _CODE, _PRO_AND_APP_CACHES),
        Window(range(1152, 1280), 0x3F800000, READ, _PRO_AND_APP_CACHES, 0x8000, is_psram=True),
    ),
    invalid=1 << 8,
    done=1 << 5,
)
ESP32C3 = MmuLayout(
    (
        Window(range(128), 0x3C000000, READ, _C3_ICACHE),
        Window(range(128), 0x42000000, READ | EXECUTE, _C3_ICACHE),
    ),
    1 << 8,
)
ESP32S3 = MmuLayout(
    (Window(range(512), 0x3C000000, READ, _S3_DCACHE), Window(range(512), 0x42000000, _CODE, _S3_ICACHE)),
    1 << 14,
    in_psram=1 << 15,
)


class _Gate:
    """Shuts a window's mapped pages while all of its caches are off."""

    def __init__(self, soc: Soc, window: Window, table: Array, invalid: int) -> None:
        self.window, self._machine, self._table, self._invalid = window, soc.machine, table, invalid
        self._enables = [soc.register_at(address).bits(bit) for address, bit in window.enables]
        self._is_shut = soc.machine.memory.cell(1)

    @compiled
    def follow_cache(self) -> None:
        is_shut = 1
        for enable in self._enables:
            if enable.value:
                is_shut = 0
        if is_shut != self._is_shut.value:
            self._is_shut.value = is_shut
            self._machine.attend_now()
            entry = self.window.entries.start
            while entry < self.window.entries.stop:
                if not self._table[entry] & self._invalid:
                    self.follow_entry(entry)
                entry += 1

    @compiled
    def follow_entry(self, entry: int) -> None:
        size = self.window.page_bytes
        is_shut = 0 if self._table[entry] & self._invalid else self._is_shut.value
        self._machine.bus.set_shut(
            self.window.address + (entry - self.window.entries.start) * size, size, is_shut
        )


class _CacheControl:
    """The register that has a cache's enable bit. It is in another peripheral's block."""

    def __init__(self, mmu: "Mmu", address: int, done: int) -> None:
        self._mmu, self._done = mmu, done
        block = mmu.soc.block_at(address)
        self.CTRL = block.register(address - block.base, done, write=self._write)

    @compiled
    def _write(self, value: int, now: int) -> None:
        self.CTRL.value = value | self._done
        self._mmu.follow_cache()


class Mmu(Peripheral):
    """The ESP32 has a table for each core. ESP-IDF keeps them alike, and the first core's holds for both."""

    def __init__(self, soc: Soc, place: Placement, layout: MmuLayout) -> None:
        super().__init__(soc, place)
        self._layout = layout
        self._table = self.block.registers(0, place.size // 4, layout.invalid, write=self._write)
        self._mapped: set[int] = set()
        self._changed = self.machine.host.wrap(self._show)

    def connect(self) -> None:
        layout = self._layout
        self._gates = [_Gate(self.soc, each, self._table, layout.invalid) for each in layout.windows]
        for address in sorted({address for each in layout.windows for address, _ in each.enables}):
            _CacheControl(self, address, layout.done)

    @compiled
    def follow_cache(self) -> None:
        for gate in self._gates:
            gate.follow_cache()

    def reset(self, now: int) -> None:
        self.follow_cache()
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
        for gate in self._gates:
            window = gate.window
            if entry not in window.entries:
                continue
            address = window.address + window.entries.index(entry) * window.page_bytes
            is_psram = window.is_psram or value & layout.in_psram
            chip = self.soc.psram if is_psram else self.soc.flash
            gate.follow_entry(entry)
            if value & layout.invalid or not chip.size:
                bus.unmap(address, window.page_bytes)
            else:
                offset = (value & layout.invalid - 1) * window.page_bytes % chip.size
                access = window.access | (WRITE if is_psram and not window.access & EXECUTE else 0)
                bus.map(address, chip.storage, access, offset, window.page_bytes)
                self._mapped.add(entry)
