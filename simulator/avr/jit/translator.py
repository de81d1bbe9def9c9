"""Translates a region of flash into a WebAssembly module with one function.

There are two grains. The usual one checks the deadline only at the region's entries, and goes on only if no
path can reach it. Otherwise the *steps* take over: the same code with a check before every instruction,
which is how an interrupt is taken at the exact boundary. Steps are translated only when first needed.
"""

from collections.abc import Mapping

from simulator.avr.isa.decoder import Flow
from simulator.avr.jit.emitter import Emitter, load64
from simulator.avr.jit.liveness import Liveness
from simulator.avr.jit.regions import Label, Node, Region
from simulator.avr.jit.runtime import GATE_SLOT, call_route, module_text
from simulator.avr.machine.bus import Bus
from simulator.avr.machine.core import ENTRY_BITS, NEAR_DEADLINE, RESUMED
from simulator.wasm.value import wat


def entry_points(region: Region, *, stepwise: bool) -> list[Label]:
    """Where the translation can start, by entry number."""
    return list(region.nodes if stepwise else region.entries)


def translate(region: Region, bus: Bus, *, stepwise: bool) -> str:
    return _Translation(region, bus, stepwise).module()


class _Translation:
    """WebAssembly has no goto. A jump forward leaves a block that ends at its target, and a jump back
    restarts either a loop of its own or the dispatch on the entry number."""

    def __init__(self, region: Region, bus: Bus, stepwise: bool) -> None:
        self._region = region
        self._core = bus.core
        self._stepwise = stepwise
        self._cpu = Emitter(bus, self._branch_to, stepwise=stepwise, anchor=region.anchor)
        self._names = {label: number for number, label in enumerate(region.nodes)}
        self._numbers = {
            label: number for number, label in enumerate(entry_points(region, stepwise=stepwise))
        }
        self._following = dict(zip(region.nodes, [*list(region.nodes)[1:], None], strict=True))
        self._jumps = self._find_jumps()
        self._landings = sorted({*self._numbers, *(target for _, target in self._jumps)})
        self._loops = {} if stepwise else self._find_loops()
        self._margins: Mapping[Label, int] = {}
        self._label: Label = ()
        if not stepwise:
            liveness = Liveness(region, bus)
            self._cpu.needed_at, self._margins = liveness.needed_at, liveness.margins

    def _runs_into(self, label: Label, node: Node) -> Label | None:
        """The instruction translated next, if this one goes there with no jump."""
        following = self._following[label]
        if node.instruction.form.flow in (Flow.NEXT, Flow.BRANCH, Flow.SKIP):
            return following if node.next == following else None
        return following if node.successors and node.target == following and not self._stepwise else None

    def _find_jumps(self) -> list[tuple[Label, Label]]:
        jumps = []
        for label, node in self._region.nodes.items():
            targets = [target for target, _ in node.successors]
            if following := self._runs_into(label, node):
                targets.remove(following)
            jumps += [(label, target) for target in targets if target in self._region.nodes]
        return jumps

    def _find_loops(self) -> Mapping[Label, Label]:
        """The first and last instruction of each loop that can be entered only at its top."""
        ends = {head: source for source, head in sorted(self._jumps) if head <= source}
        return {
            head: end
            for head, end in ends.items()
            if not any(head < label <= end for label in self._numbers)
            and not any(source < head < target <= end for source, target in self._jumps)
        }

    def _branch_to(self, target: Label) -> str:
        cpu, node = self._cpu, self._region.nodes[self._label]
        is_call = node.instruction.form.flow is Flow.CALL and not node.successors
        # Steps go back to the faster grain at the top of each loop.
        if is_call or target not in self._region.nodes or (self._stepwise and target <= self._label):
            return cpu.go_to(
                cpu.far_target() if target == node.target and self._region.leads_far(node) else target[-1]
            )
        if target > self._label:
            return f"(br $at_{self._names[target]})"
        if target in self._loops:
            return f"(br $loop_{self._names[target]})"
        return f"(local.set $entry {wat(self._numbers[target])}) (br $dispatch)"

    def _open_blocks(self, labels: list[Label]) -> None:
        self._cpu.lines += [f"block $at_{self._names[label]}" for label in reversed(labels)]

    def _body(self) -> None:
        cpu, lines = self._cpu, self._cpu.lines
        inner = {
            head: [each for each in self._landings if head < each <= end] for head, end in self._loops.items()
        }
        nested = {label for labels in inner.values() for label in labels}
        self._open_blocks([label for label in self._landings if label not in nested])
        lines.append(
            f"(br_table {' '.join(f'$at_{self._names[each]}' for each in self._numbers)} (local.get $entry))"
        )
        landings, loop_ends = set(self._landings), set(self._loops.values())
        for label, node in self._region.nodes.items():
            self._label = label
            if label in landings:
                lines.append("end")
                cpu.restart()
            if label in self._loops:
                lines.append(f"loop $loop_{self._names[label]}")
                self._open_blocks(inner[label])
            if label in self._numbers:
                self._check(label)
            following = self._runs_into(label, node)
            cpu.run(node, runs_into_target=following is not None and following == node.target)
            if following in landings:
                cpu.settle(following)
            elif not following and node.instruction.form.flow in (Flow.NEXT, Flow.BRANCH, Flow.SKIP):
                cpu.settle(node.next)
                lines.append(self._branch_to(node.next))
            if label in loop_ends:
                lines.append("end")

    def _check(self, label: Label) -> None:
        cpu, core, pc = self._cpu, self._core, label[-1]
        if self._stepwise:
            too_late = f"(i64.ge_s (local.get $now) {load64(core.deadline)})"
            cpu.lines.append(f"(if {too_late} (then {cpu.set_pc(pc)} (br $resume)))")
            return
        cycles, (_, pushes, pops) = self._margins[label], self._region.entries[label]
        is_shut = f"(i64.ge_s (i64.add (local.get $now) (i64.const {cycles})) {load64(core.gate)})"
        cpu.lines.append(
            f"(if {is_shut} (then {cpu.set_pc(pc)} (local.set $entry {wat(cycles)}) (br $gate)))"
        )
        if pushes or pops:
            lacks = wat(cpu.stack_lacks(pushes, pops))
            cpu.lines.append(f"(if {lacks} (then {cpu.set_pc(pc)} {cpu.leave(NEAR_DEADLINE)}))")

    def module(self) -> str:
        self._body()
        lines = "\n".join(self._cpu.lines)
        if self._stepwise:
            opening, closing = "block $resume", self._cpu.leave(RESUMED)
        else:
            opening = "block $goto block $gate"
            closing = f"""(local.set $route (i32.or {wat(GATE_SLOT << ENTRY_BITS)} (local.get $entry)))
end {call_route("return_call_indirect", "(local.get $now)")}"""
        body = f"block $leave {opening} loop $dispatch\n{lines}\nend end\n{closing}\nend (local.get $now)"
        return module_text(self._cpu.imports, self._cpu.locals.count, body)
