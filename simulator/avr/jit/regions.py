"""Finds a region: the code that is reachable from an address, and where it can be entered.

Once it is hot, small functions that it calls are copied into it, since going from one region to another
costs as much as ten instructions. So an instruction has a *label*: its address, after those of the calls that
lead to this copy.
"""

import heapq
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from simulator.avr.chips import IO_OFFSET, SPH, SPL
from simulator.avr.isa.decoder import Decoder, Flow, Instruction
from simulator.avr.machine.bus import Bus
from simulator.avr.machine.core import Core
from simulator.wasm.value import Operand, wat

MOST_INSTRUCTIONS = 200
"""Larger regions translate more code that never runs, and smaller ones hand over more often."""
SMALL_INSTRUCTIONS = 48
"""A function this small is copied into any region. A region this small takes any function that fits."""
MOST_WITH_COPIES = 320
DEEPEST_COPY = 3
MOST_STEPS = 100

Label = tuple[int, ...]
"""Their order is that of the translation: a copy comes right after its call."""
_Largest = Callable[[int], int]
"""For the target of a call, the size of the largest function that is worth copying."""


class Node(NamedTuple):
    instruction: Instruction
    next: Label
    target: Label | None
    """For a return from a copy, where it goes unless the stack has been tampered with."""
    successors: tuple[tuple[Label, int], ...]
    """Where it goes on without leaving by a call or return, and in how many cycles."""
    used_bits: Operand = 0xFF
    """Of the byte that it loads, if that may be a PINx register."""
    is_member_write: bool = False
    """Whether it is an STD that would reach an I/O register only through a null pointer."""
    breakpoint: str | None = None

    @classmethod
    def of(cls, instruction: Instruction, calls: Label = (), into: Label | None = None) -> "Node":
        """`into` is where a call or return leads if the function is a copy."""
        flow, following = instruction.form.flow, (*calls, instruction.next)
        target = into or (None if instruction.target is None else (*calls, instruction.target))
        successors = (
            [(following, instruction.form.cycles)] if flow in (Flow.NEXT, Flow.BRANCH, Flow.SKIP) else []
        )
        if target and (into or flow is not Flow.CALL):
            successors.append((target, instruction.taken_cycles))
        return cls(instruction, following, target, tuple(successors))

    def copied(self, calls: Label, into: Label | None = None) -> "Node":
        moved = Node.of(self.instruction, calls, into)
        return self._replace(next=moved.next, target=moved.target, successors=moved.successors)


class Margin(NamedTuple):
    """The most that any path uses before it reaches an entry or leaves the region."""

    cycles: int = 0
    pushes: int = 0
    pops: int = 0


@dataclass(frozen=True)
class Region:
    nodes: Mapping[Label, Node]
    """Ascending."""
    entries: Mapping[Label, Margin]
    """Where the deadline and the stack are checked, ascending. Every loop passes one."""
    anchor: int | None = None
    """If set, the translation counts from this address and reads absolute operands from the flash. It is
    then the same wherever the linker puts the code and its variables, and so survives an edit."""

    def leads_far(self, node: Node) -> bool:
        """Whether it is a JMP or CALL whose target the translation reads from the flash."""
        is_absolute = len(node.instruction.form.pattern) == 32 and node.target is not None
        return self.anchor is not None and is_absolute and not (node.successors and node.target in self.nodes)

    def key(self, core: Core, *, stepwise: bool) -> bytes:
        """All that a translation of the region depends on."""

        def placed(label: Label | None) -> object:
            return label if label is None or self.anchor is None else label[0] - self.anchor

        content = []
        for label, node in self.nodes.items():
            each, is_far = node.instruction, self.leads_far(node)
            is_movable = each.target is not None or names_variable(each, core)
            code = (
                each.code >> 16 if self.anchor is not None and is_movable and each.code >> 16 else each.code
            )
            is_read = reads_constant(each, core, stepwise=stepwise, is_anchored=self.anchor is not None)
            if is_read:
                code &= 0xF0F0
            facts = (
                is_movable,
                is_read,
                each.makes_frame,
                each.follows_null,
                _written(each) in core.stack.heap_top,
                wat(node.used_bits),
                node.is_member_write,
                node.breakpoint,
            )
            content.append((placed(label), placed(node.next), is_far or placed(node.target), code, facts))
        return repr((stepwise, content, list(map(placed, self.entries)))).encode()


def names_variable(instruction: Instruction, core: Core) -> bool:
    """Whether it is an LDS or STS of plain RAM."""
    address = instruction.operands.get("address", 0)
    return core.chip.ram_start <= address <= core.chip.ram_end


def reads_constant(instruction: Instruction, core: Core, *, stepwise: bool, is_anchored: bool) -> bool:
    """Whether the translation reads its byte constant from the flash, so that an edit may change that.

    A region does so for what looks like a variable's address. Steps are too rare for speed to matter.
    """
    if stepwise:
        return instruction.form.has_byte_constant
    return is_anchored and core.chip.ram_start <= instruction.word_constant <= core.chip.ram_end


def _written(instruction: Instruction) -> int:
    return instruction.operands["address"] if instruction.form.writes_address else -1


class RegionFinder:
    """For one flash image."""

    def __init__(self, decoder: Decoder, bus: Bus, used_bits: Callable[[Instruction], Operand]) -> None:
        self._decoder, self._used_bits, self._pin_registers = decoder, used_bits, bus.pin_registers
        self._breakpoints = bus.core.breakpoints
        self._node_at = cache(self._make_node)
        self._function = cache(self._whole_function)
        self._readers = bus.readers
        # A write to a peripheral may bring the deadline forward, and one to the heap's top the stack's end.
        self._writes_that_act = {*bus.writers, *bus.core.stack.heap_top}

    def _make_node(self, pc: int) -> Node:
        node = Node.of(each := self._decoder.decode(pc))
        may_read_pins = each.operands.get("address") in self._pin_registers or (
            each.form.pointer and not each.form.pointer_step
        )
        return node._replace(
            used_bits=self._used_bits(each) if may_read_pins else node.used_bits,
            is_member_write=self._is_member_write(each),
            breakpoint=self._breakpoints.get(pc),
        )

    def _is_member_write(self, each: Instruction) -> bool:
        """In `(&PORTB)[3 * n]` too, the pointer may be 0 and the offset a register's address."""
        if "r" not in each.operands or each.operands.get("q", 0) < IO_OFFSET:
            return False
        return self._decoder.is_loaded(each.pc, each.form.pointer + 1)

    def for_steps(self, start: int, is_translated: Callable[[int], object]) -> Region:
        """Steps check before every instruction, so they need no entries."""
        return Region(self._explore(start, is_translated, 0, MOST_STEPS), {}, start)

    def at_first(self, start: int, is_translated: Callable[[int], object]) -> Region:
        return self._region(start, self._explore(start, is_translated, 0, MOST_INSTRUCTIONS))

    def when_hot(self, start: int, is_translated: Callable[[int], object]) -> Region:
        """With copies of the functions that it calls and that have run."""
        found = self._explore(start, is_translated, SMALL_INSTRUCTIONS, MOST_INSTRUCTIONS)
        most = MOST_WITH_COPIES if len(found) <= SMALL_INSTRUCTIONS else SMALL_INSTRUCTIONS
        nodes: dict[Label, Node] = {}
        self._add(nodes, found, (), MOST_WITH_COPIES - len(found), lambda pc: most * bool(is_translated(pc)))
        return self._region(start, nodes)

    def _region(self, start: int, nodes: dict[Label, Node]) -> Region:
        entries: set[Label] = {(start,)}
        for label, node in nodes.items():
            entries.update(successor for successor, _ in node.successors if successor <= label)
            leaves = node.instruction.form.flow is Flow.CALL and not node.successors
            if leaves or _written(node.instruction) in self._writes_that_act:
                entries.add(node.next)
        margins = _measure(nodes, entries)
        anchor = start if all(len(label) == 1 for label in nodes) else None
        return Region(nodes, {label: margins[label] for label in nodes if label in entries}, anchor)

    def _explore(
        self, start: int, is_translated: Callable[[int], object], overlap: int, most: int
    ) -> dict[Label, Node]:
        """The nearest instructions first, so that a region cut short by its size still holds together."""
        found: dict[int, Node] = {}
        waiting = [(0, start)]
        while waiting and len(found) < most:
            _, pc = heapq.heappop(waiting)
            if pc in found or (len(found) > overlap and is_translated(pc)):
                continue
            node = found[pc] = self._node_at(pc)
            following = ((node.next, 0),) if node.instruction.form.flow is Flow.CALL else node.successors
            for (successor,), _ in following:
                heapq.heappush(waiting, (abs(successor - start), successor))
        return {(pc,): found[pc] for pc in sorted(found)}

    def _whole_function(self, start: int) -> dict[Label, Node]:
        """Empty if it must not be copied. One that reads a peripheral is where a lookahead attaches."""
        found = self._explore(start, lambda pc: False, 0, MOST_INSTRUCTIONS)
        reads = any(each.instruction.operands.get("address") in self._readers for each in found.values())
        return {} if reads or len(found) == MOST_INSTRUCTIONS else found

    def _add(
        self, nodes: dict[Label, Node], found: dict[Label, Node], calls: Label, room: int, largest: _Largest
    ) -> int:
        """Gives the room that is left for copies."""
        for node in found.values():
            instruction = node.instruction
            label, form = (*calls, instruction.pc), instruction.form
            target = instruction.target or 0
            may_copy = (
                form.flow is Flow.CALL and target not in (0, instruction.next) and len(calls) < DEEPEST_COPY
            )
            most = min(room, largest(target)) if may_copy else 0
            if most and 0 < len(callee := self._function(target)) <= most:
                nodes[label] = node.copied(calls, (*label, target))
                room = self._add(nodes, callee, label, room - len(callee), largest)
            elif calls and form.is_return:
                nodes[label] = node.copied(calls, nodes[calls].next)
            else:
                nodes[label] = node.copied(calls)
        return room


def _measure(nodes: Mapping[Label, Node], entries: set[Label]) -> dict[Label, Margin]:
    """The margin from each instruction. Adds an entry wherever the stack is used after SP is written."""
    margins: dict[Label, Margin] = {}
    for label, node in reversed(list(nodes.items())):
        if _written(node.instruction) in (SPL, SPH):
            after = margins.get(node.next, Margin())
            if after.pushes or after.pops:
                entries.add(node.next)
        cycles, pushes, pops = node.instruction.taken_cycles, 0, 0
        for successor, on_the_way in node.successors:
            if successor in margins and successor not in entries:
                rest = margins[successor]
                cycles = max(cycles, on_the_way + rest.cycles)
                pushes, pops = max(pushes, rest.pushes), max(pops, rest.pops)
        growth = node.instruction.form.pushes
        margins[label] = Margin(cycles, max(0, pushes + growth), max(0, pops - growth))
    return margins
