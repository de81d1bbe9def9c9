"""The translations of one flash image: makes each on first use, and keeps the routes that lead to them."""

import hashlib
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import wasmtime

from simulator.avr.isa.decoder import Decoder
from simulator.avr.isa.instructions import forms_of
from simulator.avr.jit.profiler import Profiler
from simulator.avr.jit.region_cache import RegionCache, RegionSummary
from simulator.avr.jit.regions import Region, RegionFinder
from simulator.avr.jit.runtime import FIRST_FREE_SLOT, runtime_text
from simulator.avr.jit.translator import entry_points, translate
from simulator.avr.jit.used_bits import used_bits
from simulator.avr.machine.bus import Bus
from simulator.avr.machine.core import ENTRY_BITS, JUMPED, MOST_LOOKAHEADS, TABLE_SLOTS
from simulator.avr.machine.vectors import unhandled_vectors
from simulator.avr.skipping.idle import IdleSkipper
from simulator.avr.skipping.lookahead import NotSkippable, Step, best_start, key_of, lookahead_text
from simulator.wasm.modules import ModuleCache, source_digest
from simulator.wasm.sandbox import Sandbox

_SOURCES = [Path(__file__).parents[1] / name for name in ("avr", "wasm", "engine.py")]


class Translations:
    def __init__(self, sandbox: Sandbox, bus: Bus, configuration: str) -> None:
        """`configuration` names all that the peripherals' code depends on, beside their source."""
        self._store, self._bus, self._core = sandbox.store, bus, bus.core
        self._modules = ModuleCache()
        self._key = b"".join(map(source_digest, _SOURCES)) + configuration.encode()
        self.profiler = Profiler(bus.core)
        self.skipper = IdleSkipper(bus.core, self.profiler)
        self.decoder = Decoder(bus.core.flash.view.cast("H"), forms_of(bus.core.chip))
        runtime = self._modules.get(
            self._key, lambda: runtime_text(bus, self.skipper.pass_gate, self.skipper.looked_ahead)
        )
        exports = wasmtime.Instance(self._store, runtime, [sandbox.linear]).exports(self._store)
        self._externs = {"memory": sandbox.linear, **exports}
        run, table = exports["run"], exports["table"]
        assert isinstance(run, wasmtime.Func)
        assert isinstance(table, wasmtime.Table)
        self.run, self._table = run, table
        self._anchor_type = wasmtime.GlobalType(wasmtime.ValType.i32(), False)
        self._begin()

    def _begin(self) -> None:
        core = self._core
        program = bytes(core.flash.view).rstrip(b"\xff")
        core.program_words.value = -(-len(program) // 2)
        symbols = (core.stack.heap_top, sorted(core.breakpoints.items()))
        file = self._modules.path_for(self._key + repr(symbols).encode() + program)
        self._region_cache = RegionCache(file.with_suffix(".regions"))
        core.unhandled_vectors.value = unhandled_vectors(core.chip, self.decoder)
        self._finder = RegionFinder(
            self.decoder, self._bus, partial(used_bits, decode=cache(self.decoder.decode))
        )
        self._slots_used = FIRST_FREE_SLOT
        self._regions: dict[int, tuple[int, int]] = {}
        """By slot: the address that it was found from, and how many instructions it has."""
        self._lookaheads: set[bytes] = set()

    def forget(self) -> None:
        """After the flash has changed."""
        for routes in (self._core.region_routes, self._core.step_routes):
            routes.view.cast("B")[:] = bytes(routes.view.nbytes)
        self.profiler.hot_slot.value = 0
        self._begin()

    def make_next(self) -> None:
        """The translation that the program is waiting for."""
        core = self._core
        if self._slots_used == TABLE_SLOTS:
            self.forget()
        pc = core.pc.value
        if core.arrival.value != JUMPED:
            self._add(pc, lambda: self._finder.for_steps(pc, core.step_routes.__getitem__), stepwise=True)
        else:
            self._add(pc, lambda: self._finder.at_first(pc, core.region_routes.__getitem__), stepwise=False)

    def improve_hot(self) -> None:
        slot, self.profiler.hot_slot.value = self.profiler.hot_slot.value, 0
        self.profiler.watch(slot, None)
        start, routes = self._regions[slot][0], self._core.region_routes

        def find() -> Region:
            return self._finder.when_hot(start, lambda pc: routes[pc] >> ENTRY_BITS not in (0, slot))

        if self._slots_used < TABLE_SLOTS:
            self._add(start, find, stepwise=False, replaced=slot)

    def add_lookahead(self, recorded: list[Step]) -> bool:
        """False if that pass of a loop cannot have one, or has one already."""
        core = self._core
        try:
            steps = best_start(recorded, self._bus)
        except NotSkippable:
            return False
        head, key, number = steps[0].instruction.pc, key_of(steps, core), len(self._lookaheads)
        is_full = number == MOST_LOOKAHEADS or self._slots_used == TABLE_SLOTS
        if is_full or key in self._lookaheads or not core.region_routes[head]:
            return False
        slot = self._install(key, lambda: lookahead_text(steps, self._bus))
        core.lookahead_routes[number] = core.region_routes[head]
        core.region_routes[head] = slot << ENTRY_BITS | number
        self._lookaheads.add(key)
        self._region_cache.note(head)
        return True

    def _add(self, start: int, find: Callable[[], Region], *, stepwise: bool, replaced: int = 0) -> None:
        """A region replaces another only if it is larger."""
        core, region = self._core, cache(find)

        def describe() -> RegionSummary:
            digest = hashlib.blake2b(region().key(core, stepwise=stepwise), digest_size=16)
            labels = entry_points(region(), stepwise=stepwise)
            entries = [label[0] if len(label) == 1 else None for label in labels]
            return RegionSummary(digest.hexdigest(), len(region().nodes), entries)

        summary = self._region_cache.get((start, stepwise, replaced), describe)
        if replaced and summary.instructions <= self._regions[replaced][1]:
            return
        slot = self._install(
            summary.digest.encode(), lambda: translate(region(), self._bus, stepwise=stepwise), start
        )
        routes = core.step_routes if stepwise else core.region_routes
        for number, pc in enumerate(summary.entries):
            if pc is not None and routes[pc] >> ENTRY_BITS in (0, replaced):
                routes[pc] = slot << ENTRY_BITS | number
        if not (stepwise or replaced):
            self._regions[slot] = start, summary.instructions
            self.profiler.watch(slot, summary.instructions)

    def _install(self, key: bytes, write_text: Callable[[], str], anchor: int = 0) -> int:
        """Gives the translation's slot in the table."""
        slot = self._slots_used
        module = self._modules.get(self._key + key, write_text)
        self._externs["anchor"] = wasmtime.Global(self._store, self._anchor_type, anchor)
        imports = [self._externs[each.name or ""] for each in module.imports]
        self._table.set(
            self._store, slot, wasmtime.Instance(self._store, module, imports).exports(self._store)["run"]
        )
        self.profiler.watch(slot, None)
        self._slots_used += 1
        return slot
