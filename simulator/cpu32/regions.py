"""Finds a region: the hot instructions that are reached from one address, going by the interpreter's notes."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from simulator.cpu32.isa import Form
from simulator.cpu32.memory_map import EXECUTE
from simulator.cpu32.routes import SLOTS

if TYPE_CHECKING:
    from collections.abc import Container

    from simulator.cpu32.machine import Machine

MOST_INSTRUCTIONS = 800
"""The time to compile a function grows faster than its size."""
_WARM_SHARE = 24
"""An instruction is taken in if it has run at least once for this many runs of a hot one."""


class Instruction(NamedTuple):
    form: Form
    word: int
    target: int
    """Where it last jumped, as far as is known."""


@dataclass(frozen=True)
class Region:
    instructions: dict[int, Instruction]
    """In the order of their addresses."""
    landings: set[int]
    """The instructions that are reached other than from the one before."""


def find_region(machine: "Machine", start: int, is_translated: "Container[int]") -> Region:
    counts, targets = machine.routes.counts.view, machine.routes.targets.view
    warm, decode = machine.routes.hot.value // _WARM_SHARE, machine.cores[0].isa.decode
    found: dict[int, Instruction] = {}
    landings = [start]
    for landing in landings:
        pc = landing
        while len(found) < MOST_INSTRUCTIONS and counts[pc % SLOTS] > warm:
            if pc in found or pc in is_translated or pc in machine.hooks:
                break
            code = machine.bus.read_bytes(pc, 4, EXECUTE)
            form = decode(int.from_bytes(code, "little"))
            if not form or form.size > len(code):
                break
            found[pc] = Instruction(form, int.from_bytes(code[: form.size], "little"), targets[pc % SLOTS])
            if targets[pc % SLOTS]:
                landings.append(targets[pc % SLOTS])
            pc += form.size
    return Region(dict(sorted(found.items())), {each for each in landings if each in found})
