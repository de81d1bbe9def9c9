"""What an instruction can do to the CPU, each written as WebAssembly text.

The text runs inside the function that `translator` lays out, and uses its locals and labels.
"""

from collections.abc import Callable, Iterable, Mapping

from simulator.avr.chips import REGISTERS, SPH, SPL, SREG
from simulator.avr.isa import flags
from simulator.avr.isa.decoder import Instruction, byte_constant
from simulator.avr.isa.flags import Flag
from simulator.avr.jit.locals import Locals, load_text, place_of, store_text
from simulator.avr.jit.regions import Label, Node, names_variable, reads_constant
from simulator.avr.machine.bus import Bus
from simulator.avr.machine.core import RESUMED, STEPPED
from simulator.wasm.memory import Cell
from simulator.wasm.value import Operand, Value, wat


def load64(cell: Cell) -> str:
    return f"(i64.load (i32.const {cell.address}))"


def store64(cell: Cell, value: str) -> str:
    return f"(i64.store (i32.const {cell.address}) {value})"


class Emitter:
    """Writes the code of consecutive instructions. `cpu[n]` is register n."""

    instruction: Instruction
    _node: Node

    def __init__(
        self, bus: Bus, branch_to: Callable[[Label], str], *, stepwise: bool, anchor: int | None = None
    ) -> None:
        self.lines: list[str] = []
        self.locals = Locals(self.lines)
        self.keep = self.locals.keep
        self.imports: dict[str, int] = {}
        """The runtime's functions that the code calls, and how many arguments each takes."""
        self.needed_at: Callable[[Label], Iterable[Flag]] = lambda label: Flag
        """The flags that must be up to date on arrival at an address."""
        self._bus = bus
        self._core = bus.core
        self._branch_to = branch_to
        self._stepwise = stepwise
        self._anchor = anchor
        self._sp = place_of(self._core.SP)
        self._flags = {flag: place_of(cell) for flag, cell in self._core.flags.items()}
        self._flag_places = set(self._flags.values())
        self._statuses: dict[str, dict[Flag, Operand]] = {}
        """For each local that holds a value of SREG, the words that it was made from."""
        self._cycles = 0
        """What has passed before this instruction and is not yet added to $now."""

    # For the translator

    def run(self, node: Node, *, runs_into_target: bool = False) -> None:
        instruction = self.instruction = node.instruction
        self._node, self._runs_into_target = node, runs_into_target
        operands: Mapping[str, Operand] = instruction.operands
        if reads_constant(
            instruction, self._core, stepwise=self._stepwise, is_anchored=self._anchor is not None
        ):
            operands = {**operands, "k": self.keep(byte_constant(self._word(0)))}
        if node.breakpoint:
            self._break(node.breakpoint)
        instruction.form.execute(self, **operands)
        self._cycles += instruction.form.cycles

    def _break(self, hook: str) -> None:
        self.locals.flush()
        stop = f"{self._advance(0)} {self.leave(RESUMED)}"
        self.lines.append(f"(if (i32.wrap_i64 {self._call(hook, 0, 0)}) (then {stop}))")

    def settle(self, label: Label) -> None:
        """Brings memory and $now up to date for the next instruction."""
        self.lines.append(self._stores_for(label))
        if self._cycles:
            self.lines.append(self._advance(0))

    def _stores_for(self, label: Label | None = None) -> str:
        """Stores the registers here. Gives the stores of the flags, which only a way out needs."""
        self.locals.flush(but=self._flag_places)
        return self.locals.stores(
            {self._flags[each] for each in (Flag if label is None else self.needed_at(label))}
        )

    def restart(self) -> None:
        """For a point that other paths also reach."""
        self.locals.forget()
        self._statuses.clear()
        self._cycles = 0

    def stack_lacks(self, pushes: int, pops: int) -> Operand:
        """Nonzero unless so many bytes can be pushed, and so many popped."""
        sp = self.locals[self._sp]
        floor = load_text((self._core.stack.floor.address, 4))
        too_low = Value(f"(i32.lt_s {wat(sp + (1 - pushes))} {floor})")
        too_high = Value(f"(i32.gt_s {wat(sp)} {wat(self._core.chip.ram_end - pops)})")
        return too_low | too_high if pushes else too_high

    def _placed(self, pc: Operand) -> Operand:
        if self._anchor is None or isinstance(pc, Value):
            return pc
        return Value("(global.get $anchor)") + (pc - self._anchor)

    def _word(self, number: int) -> Value:
        """Of this instruction, from the flash."""
        offset = self._core.flash.address + 2 * number
        return Value(f"(i32.load16_u offset={offset} {wat(self._placed(self.instruction.pc) << 1)})")

    def far_target(self) -> Operand:
        return (self._word(1) + ((self.instruction.target or 0) & ~0xFFFF)) & self._core.pc_mask

    def _variable(self, address: int) -> str:
        is_movable = self._anchor is not None and names_variable(self.instruction, self._core)
        return wat(self._word(1) if is_movable else address)

    def set_pc(self, pc: Operand) -> str:
        return store_text(place_of(self._core.pc), self._placed(pc))

    def go_to(self, pc: Operand) -> str:
        """Goes on in the region that has an entry there. `pc` may be worked out twice."""
        if self._stepwise:
            return f"{self.set_pc(pc)} {self.leave(STEPPED)}"
        route = f"(i32.load offset={self._core.region_routes.address} {wat(self._placed(pc) << 2)})"
        return f"{self.set_pc(pc)} (local.set $route {route}) (br $goto)"

    def leave(self, arrival: int) -> str:
        """Returns to the runtime's loop."""
        return f"{store_text(place_of(self._core.arrival), arrival)} (br $leave)"

    def attend_now(self) -> str:
        return " ".join(store64(cell, "(i64.const 0)") for cell in (self._core.deadline, self._core.gate))

    def _time(self, cycles_in: int) -> str:
        return f"(i64.add (local.get $now) (i64.const {self._cycles + cycles_in}))"

    def _advance(self, cycles_in: int) -> str:
        return f"(local.set $now {self._time(cycles_in)})"

    def _call(self, name: str, cycles_in: int, *arguments: Operand) -> str:
        """Calls the runtime, with the time last. It may fault, so it is told the address."""
        self.imports[name] = len(arguments) + 1
        widened = "".join(f"(i64.extend_i32_u {wat(argument)}) " for argument in arguments)
        return f"{self.set_pc(self.instruction.pc)} (call ${name} {widened}{self._time(cycles_in)})"

    # Registers and flags

    def __getitem__(self, register: int) -> Operand:
        return self.locals[register, 1]

    def __setitem__(self, register: int, value: Operand) -> None:
        self.locals[register, 1] = value

    def pair(self, low: int) -> Operand:
        return self[low] | (self[low + 1] << 8)

    def set_pair(self, low: int, word: Operand) -> None:
        self[low] = word & 0xFF
        self[low + 1] = (word >> 8) & 0xFF

    def flag(self, flag: Flag) -> Operand:
        return self.locals[self._flags[flag]]

    def set_flag(self, flag: Flag, word: Operand) -> None:
        self.locals[self._flags[flag]] = word

    def status_bit(self, bit: int) -> Operand:
        return flags.bit_from(self.flag(flags.HOLDER[bit]), bit)

    def status(self) -> Operand:
        sreg: Operand = 0
        for bit in range(8):
            sreg = (self.status_bit(bit) << bit) | sreg
        return sreg

    def set_status_bit(self, bit: int, value: int) -> None:
        holder = flags.HOLDER[bit]
        others = self.keep(self.status() & ~(1 << bit)) if holder is Flag.SIGNED else 0
        self._set_words({holder: flags.words_from(others | value << bit)[holder]})

    def set_status(self, sreg: Operand, now: str) -> None:
        self._note_enabling(now)
        for flag, word in flags.words_from(sreg).items():
            self.set_flag(flag, word)

    def _words_of(self, sreg: Operand) -> dict[Flag, Operand]:
        """Code often saves SREG and restores it a little later."""
        return self._statuses.get(wat(sreg)) or flags.words_from(sreg)

    def _note_enabling(self, now: str) -> None:
        was_on = wat(self.flag(Flag.INTERRUPTS))
        self.lines.append(store64(self._core.enabled_at, f"(select (i64.const 0) {now} {was_on})"))

    def _set_words(self, words: dict[Flag, Operand]) -> None:
        may_enable = words.get(Flag.INTERRUPTS, 0) != 0
        if may_enable:
            self._note_enabling(self._time(self.instruction.form.cycles))
        for flag, word in words.items():
            self.set_flag(flag, word)
        if may_enable:
            self._leave_if_pending()

    def _leave_if_pending(self) -> None:
        """An interrupt that had to wait did not lower the deadline."""
        enabled = wat(self.flag(Flag.INTERRUPTS))
        self.locals.flush()
        self.lines.append(
            f"(if (i32.and (i64.ne {load64(self._core.pending)} (i64.const 0)) {enabled}) (then "
            f"{self.attend_now()} {self._advance(self.instruction.form.cycles)} "
            f"{self.set_pc(self.instruction.next)} {self.leave(RESUMED)}))"
        )

    # Memory. A read happens in the instruction's last cycle, and a write takes effect at its end.

    def _outside_ram(self, address: Operand) -> str:
        chip = self._core.chip
        return f"(i32.gt_u {wat(address - chip.ram_start)} {wat(chip.ram_end - chip.ram_start)})"

    def load(self, address: Operand) -> Operand:
        cycles_in = self.instruction.form.cycles - 1
        if isinstance(address, Value):
            address = self.keep(address)
            read = self._call("read", cycles_in, address, self._node.used_bits)
            slow = f"{self._stores_for()} (i32.wrap_i64 {read})"
            fast = f"(i32.load8_u {wat(address)})"
            text = f"(if (result i32) {self._outside_ram(address)} (then {slow}) (else {fast}))"
        elif address < REGISTERS:
            return self[address]
        elif address == SREG:
            status = self.keep(self.status())
            self._statuses[wat(status)] = {flag: self.flag(flag) for flag in Flag}
            return status
        elif address in (SPL, SPH):
            return (self.locals[self._sp] >> 8 * (address - SPL)) & 0xFF
        elif address in self._bus.readers and not self._stepwise:
            # A region runs only where no event falls within it, so it can ask the peripheral directly.
            text = f"(i32.wrap_i64 {self._call(f'read_{address}', cycles_in)})"
        elif address in self._bus.readers or address > self._core.chip.ram_end:
            text = f"(i32.wrap_i64 {self._call('read', cycles_in, address, 0)})"
        else:
            if address in self._bus.pin_registers:
                self._note_floating(address)
            text = f"(i32.load8_u {self._variable(address)})"
        return self.keep(Value(text))

    def _note_floating(self, address: int) -> None:
        """As `Bus.read` does, without the call."""
        if isinstance(self._node.used_bits, Value):
            self.locals.flush(but=self._flag_places)
        used, floating = (
            (each.address + address, 1) for each in (self._bus.floating_used, self._bus.floating)
        )
        newly_used = Value(load_text(floating)) & self._node.used_bits
        self.lines.append(store_text(used, Value(load_text(used)) | newly_used))

    def store(self, address: Operand, value: Operand) -> None:
        """Must be the last thing that an instruction does."""
        if isinstance(address, Value) or self.instruction.form.pointer:
            self._store_through_pointer(self.keep(address), value)
            return
        cycles = self.instruction.form.cycles
        if address < REGISTERS:
            self.locals.flush()
            self.lines.append(f"{self._call('wrote_null', 0, address)} drop")
            self[address] = value
        elif address == SREG:
            self._set_words(self._words_of(value))
        elif address in (SPL, SPH):
            shift = 8 * (address - SPL)
            self.locals[self._sp] = (self.locals[self._sp] & 0xFF00 >> shift) | (value << shift)
            self._check_new_sp(is_whole=address == SPL)
        elif address in self._bus.writers and not self._stepwise:
            self.locals.flush()
            self.lines.append(f"{self._call(f'write_{address}', cycles, value)} drop")
        elif address in self._bus.writers or address > self._core.chip.ram_end:
            self.locals.flush()
            self.lines.append(f"{self._call('write', cycles, address, value)} drop")
        else:
            self.lines.append(f"(i32.store8 {self._variable(address)} {wat(value)})")
            if address in self._core.stack.heap_top:
                self.lines.append(f"{self._call('heap_moved', cycles, 0)} drop")

    def _store_through_pointer(self, address: Operand, value: Operand) -> None:
        """Outside the RAM the write may change anything, so the code goes on through an entry."""
        cycles = self.instruction.form.cycles
        stores = self._stores_for()
        if self._node.is_member_write:
            is_null = f"(i32.eq {wat(address)} {wat(self.instruction.operands['q'])})"
            stores += f" (if {is_null} (then {self._call('wrote_null', 0, address)} drop))"
        self.lines.append(
            f"(if {self._outside_ram(address)} (then {stores} "
            f"{self._call('write', cycles, address, value)} drop "
            f"{self._advance(cycles)} {self.go_to(self.instruction.next)}))"
            f"(i32.store8 {wat(address)} {wat(value)})"
        )

    def store_bit(self, address: int, bit: int, value: int) -> None:
        others = 0 if address in self._bus.strobes else self.load(address) & ~(1 << bit)
        self.store(address, others | value << bit)

    def load_flash(self, address: Operand) -> Operand:
        within = address & self._core.chip.flash_bytes - 1
        if self._stepwise:
            return self.keep(Value(f"(i32.wrap_i64 {self._call('lpm', 0, within)})"))
        return self.keep(Value(f"(i32.load8_u offset={self._core.flash.address} {wat(within)})"))

    # The stack. A region checks it at each entry, and steps check it here.

    def _move_sp(self, pushes: int) -> Operand:
        """Gives the address of the byte that is pushed or popped."""
        before = self.locals[self._sp]
        if self._stepwise:
            lacks = self.stack_lacks(max(pushes, 0), max(-pushes, 0))
            self.lines.append(f"(if {wat(lacks)} (then {self._call('stack_fault', 0, before)} drop))")
        after = self.locals[self._sp] = self.keep(before - pushes)
        return before if pushes > 0 else after

    def _check_new_sp(self, *, is_whole: bool) -> None:
        """A prologue writes SPL last."""
        sp, makes_frame = self.locals[self._sp], self.instruction.makes_frame
        if is_whole or not makes_frame:
            # A frame may end right at the floor. A stack that starts there is in the heap's last block.
            lowest = sp + 1 if makes_frame else sp
            is_low = f"(i32.lt_s {wat(lowest)} {load_text((self._core.stack.floor.address, 4))})"
            if makes_frame:
                # One that is larger than the RAM takes SP around past 0.
                is_low = f"(i32.or {is_low} (i32.gt_u {wat(sp)} {wat(self._core.chip.ram_end)}))"
            self.locals.flush()
            call = self._call("stack_fault" if makes_frame else "stack_switched", 0, sp)
            self.lines.append(f"(if {is_low} (then {call} drop))")

    def push(self, value: Operand) -> None:
        self.lines.append(f"(i32.store8 {wat(self._move_sp(1))} {wat(value)})")

    def pop(self) -> Operand:
        return self.keep(Value(f"(i32.load8_u {wat(self._move_sp(-1))})"))

    def push_return_address(self) -> None:
        address = self.keep(self._placed(self.instruction.next))
        for byte in range(self._core.chip.pc_bytes):
            self.push((address >> 8 * byte) & 0xFF)

    def pop_return_address(self) -> Operand:
        address: Operand = 0
        for _ in range(self._core.chip.pc_bytes):
            address = self.pop() | (address << 8)
        return address

    # Control

    def _to_target(self) -> str:
        node = self._node
        assert node.target is not None
        stores = self._stores_for(node.target if node.successors else None)
        return f"{stores} {self._advance(self.instruction.taken_cycles)} {self._branch_to(node.target)}"

    def jump(self, pc: Operand | None = None) -> None:
        """To the instruction's own target, by default."""
        target = self._node.target
        if pc is not None:
            pc, cycles = self.keep(pc), self.instruction.form.cycles
            away = f"{self._stores_for()} {self._refuse_wild(pc)} {self._advance(cycles)} {self.go_to(pc)}"
            self.lines.append(f"(if {wat(pc ^ target[-1])} (then {away}))" if target else away)
        if target and not self._runs_into_target:
            self.lines.append(self._to_target())

    def _refuse_wild(self, pc: Operand) -> str:
        """Faults if `pc` is 0 or past the program, with SP as it was before this instruction."""
        words = Value(load_text((self._core.program_words.address, 4)))
        sp_before = Value(load_text(self._sp)) + self.instruction.form.pushes
        action = f"{store_text(self._sp, sp_before)} {self._call('jumped_wild', 0, pc)} unreachable"
        if self.instruction.follows_null and self.instruction.form.pushes >= 0:
            action = f"(if {wat(pc)} (then {action})) {self._call('restarted', 0, 0)} drop"
        return f"(if (i32.ge_u {wat(pc - 1)} {wat(words - 1)}) (then {action}))"

    def jump_if(self, condition: Operand) -> None:
        taken = self._to_target()
        self.lines.append(f"(if {wat(condition)} (then {taken}))")

    def return_from_interrupt(self, pc: Operand) -> None:
        self.set_flag(Flag.INTERRUPTS, 1)
        pc = self.keep(pc)
        self.locals.flush()
        self.lines += [
            self._refuse_wild(pc),
            f"(if (i64.ge_u (i64.extend_i32_u {load_text(self._sp)}) {load64(self._core.handler_sp)}) (then "
            f"{store64(self._core.handler_sp, '(i64.const 0)')}))",
            f"{self._advance(self.instruction.form.cycles)} {self.set_pc(pc)}",
            store64(self._core.enabled_at, "(local.get $now)"),
            f"(if (i64.ne {load64(self._core.pending)} (i64.const 0)) (then {self.attend_now()}))",
            self.leave(RESUMED),
        ]

    def hand_to(self, name: str, detail: int = 0) -> None:
        """Has a function of the runtime carry out the instruction."""
        self.locals.flush()
        self.lines.append(f"{self._call(name, 0, detail)} drop")
        cycles, following = self.instruction.form.cycles, self.instruction.next
        self.lines.append(f"{self._advance(cycles)} {self.go_to(following)}")
