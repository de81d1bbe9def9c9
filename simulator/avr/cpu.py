"""Runs the program, and fetches a translation whenever it needs one."""

import wasmtime

from simulator.avr.machine.bus import Bus
from simulator.avr.machine.core import NEVER
from simulator.avr.skipping.lookahead import Record
from simulator.avr.translations import Translations
from simulator.wasm.sandbox import Sandbox


class Cpu:
    def __init__(self, sandbox: Sandbox, bus: Bus, configuration: str, *, skips: bool) -> None:
        """Without `skips`, idle loops run like any other code. The outcome is the same."""
        self._core = bus.core
        self.translations = Translations(sandbox, bus, configuration)
        self._core.probe_at.value = 0 if skips else NEVER
        self._enter = sandbox.store.caller(self.translations.run)
        self._tripped = bus.core.tripped.word.view
        self._views = [each.word.view for each in (bus.core.now, bus.core.stop_at, bus.core.is_interrupted)]

    def run(self, stop_at: int) -> bool:
        """Runs to the cycle. False if a peripheral asked to stop or a fault tripped."""
        core, translations = self._core, self.translations
        now, stop_cell, is_interrupted = self._views
        stop_cell[0], core.deadline.word.view[0] = stop_at, 0
        while True:
            try:
                self._enter()
            except wasmtime.Trap:
                if not self.has_fault:
                    raise
                return False
            was_interrupted, is_interrupted[0] = is_interrupted[0], 0
            if now[0] >= stop_cell[0]:
                return stop_cell[0] == stop_at
            if not was_interrupted:
                translations.make_next()
            elif translations.profiler.hot_slot.value:
                translations.improve_hot()
            elif not self._look_ahead(stop_at):
                return False
            else:
                stop_cell[0], core.deadline.value = stop_at, 0

    def _look_ahead(self, stop_at: int) -> bool:
        """Records the loop that is running, to give it a lookahead. Returns as `run` does."""
        core, translations = self._core, self.translations
        record = Record(core, translations.decoder)
        while core.now.value < stop_at and not record.is_over:
            if not record.step(lambda: self.run(core.now.value + 1)):
                return False
        if not translations.add_lookahead(record.found):
            translations.skipper.patience.value *= 2
        return True

    @property
    def has_fault(self) -> bool:
        return self._tripped[0] >= 0
