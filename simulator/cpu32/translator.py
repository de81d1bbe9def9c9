"""Translates a region into a WebAssembly module with one function, which has an entry for each block.

WebAssembly has no goto. A jump forward leaves a `block` that ends at its target. A jump back restarts a
`loop` of its own, if it is one of the inner loops, and else the dispatch on `$entry`. A jump into a loop goes
through its head.
"""

from bisect import bisect_right
from collections.abc import Container
from typing import TYPE_CHECKING

from simulator.cpu32.block_translator import BlockTranslator
from simulator.cpu32.blocks import UNLIKELY, Jump, leave_text
from simulator.cpu32.emitter import LEFT, element
from simulator.cpu32.isa import PC
from simulator.cpu32.ordering import loops_first_order
from simulator.cpu32.regions import Region
from simulator.cpu32.routes import CODE_TYPE, ENTRY_BITS, MEMORY_TYPE, TABLE_TYPE, call_route
from simulator.cpu32.values import Value

if TYPE_CHECKING:
    from simulator.cpu32.machine import Machine

_MOST_NESTED_LOOPS = 2
_MOST_GUESSES = 6
_TARGET = Value("(local.get $target)")


def _guess_targets(region: Region, jumps: list[Jump], starts: Container[int]) -> dict[Jump, list[int]]:
    """For each jump, its likely targets among the starts of the blocks."""
    returns: dict[int, list[int]] = {}
    for jump in jumps:
        if jump.return_address is not None:
            for callee in region.instructions[jump.source].targets:
                returns.setdefault(callee, []).append(jump.return_address)
    functions, guesses = sorted(returns), {}
    for jump in jumps:
        targets = region.instructions[jump.source].targets
        if jump.target.constant is not None:
            targets = [jump.target.constant]
        elif function := bisect_right(functions, jump.source):
            # A jump that has gone back to one of its function's callers may go to the others too.
            callers = returns[functions[function - 1]]
            targets = targets if set(targets).isdisjoint(callers) else targets + callers
        guesses[jump] = [each for each in dict.fromkeys(targets) if each in starts][:_MOST_GUESSES]
    return guesses


class Translation:
    """Blocks are numbered from 1, with each loop in one piece. That is also their entry number."""

    def __init__(self, machine: "Machine", region: Region) -> None:
        self._routes = machine.routes
        cpu = self._cpu = BlockTranslator(machine)
        expected = -1
        for pc, instruction in region.instructions.items():
            if pc != expected or pc in region.landings or not cpu.is_reached:
                if cpu.blocks:
                    cpu.end(expected)
                cpu.begin(pc)
            cpu.add(pc, instruction)
            expected = pc + instruction.form.size
        cpu.end(expected)
        blocks = {block.start: block for block in cpu.blocks}
        jumps = [(pc, line) for pc, block in blocks.items() for line in block.lines if isinstance(line, Jump)]
        self._guesses = _guess_targets(region, [jump for _, jump in jumps], blocks)
        successors: dict[int, list[int]] = {pc: [] for pc in (region.start, *blocks)}
        for pc, jump in jumps:
            successors[pc] += self._guesses[jump]
        self.entries = {pc: number for number, pc in enumerate(loops_first_order(successors), 1)}
        self._blocks = {number: blocks[pc] for pc, number in self.entries.items()}
        self._loops = self._find_loops([(self.entries[pc], jump) for pc, jump in jumps])

    def _find_loops(self, jumps: list[tuple[int, Jump]]) -> dict[int, int]:
        """The first and the last block of each inner loop."""
        spans = {(self.entries[each], source) for source, jump in jumps for each in self._guesses[jump]}
        loops: dict[int, int] = {}
        depths = [0] * (len(self._blocks) + 1)
        for head, end in sorted(
            (each for each in spans if each[0] <= each[1]), key=lambda s: (s[1] - s[0], s)
        ):
            others = [(first, last) for first, last in loops.items() if first != head]
            if any(first < head <= last or first <= end < last for first, last in others):
                continue
            added = range(loops.get(head, head - 1) + 1, end + 1) if head in loops else range(head, end + 1)
            if all(depths[each] < _MOST_NESTED_LOOPS for each in added):
                loops[head] = end
                for each in added:
                    depths[each] += 1
        return loops

    def _outermost(self, target: int, source: int) -> int:
        """The head of the outermost loop that has the target but not the source, or else the target."""
        heads = (
            head for head, end in self._loops.items() if head <= target <= end and not head <= source <= end
        )
        return min(heads, default=target)

    def _go(self, source: int, target: int) -> str:
        if target <= source and source <= self._loops.get(target, 0):
            return f"(br $loop_{target})"
        if target <= source:
            return f"(local.set $entry (i32.const {target})) (br $dispatch)"
        head = self._outermost(target, source)
        return f"(local.set $entry (i32.const {target * (head != target)})) (br $at_{head})"

    def _jump(self, source: int, jump: Jump) -> str:
        texts = []
        for guess in self._guesses[jump]:
            go = self._go(source, self.entries[guess])
            if jump.target.constant is not None:
                return go
            texts.append(f"(if {jump.target.eq(guess).wat} (then {go}))")
        return f"{' '.join(texts)} (local.set $target {jump.target.wat}) (br $route)"

    def _level(self, first: int, last: int, lines: list[str], *, is_loop: bool) -> None:
        """The blocks of the whole region, or of one loop, which has its head's code first."""
        parts, number = [], first + is_loop
        while number <= last:
            parts.append(number)
            number = self._loops.get(number, number) + 1
        lines += [f"block $at_{each}" for each in reversed(parts)]
        if parts:
            owners = [parts[bisect_right(parts, each) - 1] for each in range(parts[0], last + 1)]
            index = Value("(local.get $entry)") - parts[0]
            table = f"(br_table {' '.join(f'$at_{each}' for each in owners)} {index.wat})"
            is_inside = f"(i32.gt_u (local.get $entry) (i32.const {first}))"
            lines.append(f"{is_inside} {UNLIKELY} if {table} end" if is_loop else table)
        if is_loop:
            self._block(first, lines)
        for each in parts:
            lines.append("end")
            if each in self._loops:
                lines.append(f"loop $loop_{each}")
                self._level(each, self._loops[each], lines, is_loop=True)
                lines.append("end")
            else:
                self._block(each, lines)

    def _block(self, number: int, lines: list[str]) -> None:
        block = self._blocks[number]
        lines.append("(local.set $entry (i32.const 0))")
        lines.append(f"{LEFT.lt_s(block.least_left).wat} {UNLIKELY} if {leave_text(block.start)} end")
        for line in block.lines:
            if isinstance(line, Jump):
                lines.append(self._jump(number, line))
            else:
                lines.append(line if isinstance(line, str) else self._cpu.windows_text(line))

    def text(self) -> str:
        lines: list[str] = []
        self._level(1, len(self._blocks), lines, is_loop=False)
        body, routes, cpu = "\n".join(lines), self._routes, self._cpu
        route, own = Value("(local.get $route)"), Value("(local.get $own)")
        entry_mask = (1 << ENTRY_BITS) - 1
        return f"""(module {CODE_TYPE}
(import "" "memory" (memory {MEMORY_TYPE})) (import "" "table" (table {TABLE_TYPE}))
(import "" "load" (func $load (param i64 i64) (result i64)))
(import "" "store" (func $store (param i64 i64 i64) (result i64)))
(func (export "run") (type $code) (param $core i32) (param $left i32) (param $own i32) (result i32)
(local $entry i32) (local $route i32) (local $target i32) (local $result i64)
{cpu.locals_text(cpu.temporaries)} {" ".join(f"(local {each} i32)" for each in cpu.window_locals.values())}
{cpu.windows_text(None)}
(local.set $entry {(own & entry_mask).wat})
block $leave (result i64) loop $dispatch block $route
{body}
end
(if {routes.route_text(_TARGET)} (then
  (local.set $entry {(route & entry_mask).wat})
  (br_if $dispatch {((route ^ own) >> ENTRY_BITS).eq(0).wat})
  {call_route("return_call_indirect")}))
(i32.store {element(routes.has_jumped.word)} (i32.const 1))
end (i64.extend_i32_u {_TARGET.wat}) end
(local.set $result)
(i32.store offset={PC.offset} (local.get $core) (i32.wrap_i64 (local.get $result)))
(i32.sub {LEFT.wat} (i32.wrap_i64 (i64.shr_u (local.get $result) (i64.const 32))))))"""
