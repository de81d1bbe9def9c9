"""Translates a region into a WebAssembly module with one function, which can be entered at each of its blocks.

WebAssembly has no goto. A jump forward leaves a `block` that ends at its target. A jump back restarts a `loop` of its
own, if it is one of the inner loops, and else the dispatch on `$entry`. A jump into a loop goes through its head.
"""

from bisect import bisect_right
from typing import TYPE_CHECKING

from simulator.cpu32.blocks import UNLIKELY, BlockTranslator, Jump, leave_text
from simulator.cpu32.emitter import LEFT, element
from simulator.cpu32.isa import PC
from simulator.cpu32.regions import Region
from simulator.cpu32.routes import CODE_TYPE, ENTRY_BITS, MEMORY_TYPE, TABLE_TYPE, call_route
from simulator.cpu32.values import Value

if TYPE_CHECKING:
    from simulator.cpu32.machine import Machine

_MOST_NESTED_LOOPS = 2
_MOST_GUESSES = 4
_TARGET = Value("(local.get $target)")


class Translation:
    """Blocks are numbered from 1, in the order of their addresses. That is also their entry number."""

    def __init__(self, machine: "Machine", region: Region) -> None:
        self._routes, self._region = machine.routes, region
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
        self._blocks = dict(enumerate(cpu.blocks, 1))
        self.entries = {block.start: number for number, block in self._blocks.items()}
        jumps = [
            (n, line) for n, block in self._blocks.items() for line in block.lines if isinstance(line, Jump)
        ]
        self._returns: dict[int, list[int]] = {}
        """By function, where its callers in the region go on."""
        for _, jump in jumps:
            if jump.return_address is not None:
                callee = jump.target.constant or region.instructions[jump.source].target
                self._returns.setdefault(callee, []).append(jump.return_address)
        self._functions = sorted(self._returns)
        self._loops = self._find_loops(jumps)

    def _guesses(self, jump: Jump) -> list[int]:
        """The likely targets that are in the region."""
        if jump.target.constant is not None:
            guesses = [jump.target.constant]
        else:
            guesses = [self._region.instructions[jump.source].target]
            if function := bisect_right(self._functions, jump.source):
                callers = self._returns[self._functions[function - 1]]
                guesses += callers if guesses[0] in callers else []
        return [each for each in dict.fromkeys(guesses) if each in self.entries][:_MOST_GUESSES]

    def _find_loops(self, jumps: list[tuple[int, Jump]]) -> dict[int, int]:
        """The first and the last block of each inner loop."""
        spans = {(self.entries[each], source) for source, jump in jumps for each in self._guesses(jump)}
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
        for guess in self._guesses(jump):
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
        lines += [self._jump(number, line) if isinstance(line, Jump) else line for line in block.lines]

    def text(self) -> str:
        lines: list[str] = []
        self._level(1, len(self._blocks), lines, is_loop=False)
        body, routes = "\n".join(lines), self._routes
        route, own = Value("(local.get $route)"), Value("(local.get $own)")
        entry_mask = (1 << ENTRY_BITS) - 1
        return f"""(module {CODE_TYPE}
(import "" "memory" (memory {MEMORY_TYPE})) (import "" "table" (table {TABLE_TYPE}))
(func (export "run") (type $code) (param $core i32) (param $left i32) (param $own i32) (result i32)
(local $entry i32) (local $route i32) (local $target i32) (local $exit i64)
{self._cpu.locals_text(self._cpu.temporaries)}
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
(local.set $exit)
(i32.store offset={PC.offset} (local.get $core) (i32.wrap_i64 (local.get $exit)))
(i32.sub {LEFT.wat} (i32.wrap_i64 (i64.shr_u (local.get $exit) (i64.const 32))))))"""
