"""What the meanings of Xtensa instructions share: their operands, and the checks that come before each."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce

from simulator.cpu32.emitter import Emitter
from simulator.cpu32.isa import Form, Register
from simulator.cpu32.values import Operand, Value, select
from simulator.cpu32.xtensa import state
from simulator.cpu32.xtensa.config import Config
from simulator.cpu32.xtensa.units import Units

JUMP_CYCLES = 2
"""What a taken branch adds, in a pipeline of five stages."""
_ALWAYS_USABLE = 4


class Instruction:
    """One instruction as it is emitted. `r`, `s` and `t` are the address registers that those fields name."""

    def __init__(self, cpu: Emitter, config: Config) -> None:
        self.cpu, self.config = cpu, config
        self.a = config.address_registers
        self.field = cpu.field

    def register(self, letter: str) -> Register:
        return self.a[self.field(letter)]

    @property
    def r(self) -> Value:
        return self.cpu[self.register("r")]

    @property
    def s(self) -> Value:
        return self.cpu[self.register("s")]

    @property
    def t(self) -> Value:
        return self.cpu[self.register("t")]

    def set(self, letter: str, result: Operand) -> None:
        self.cpu[self.register(letter)] = result

    def boolean(self, letter: str) -> Value:
        return self.cpu[state.BR] >> self.field(letter) & 1

    def set_boolean(self, letter: str, bit: Value) -> None:
        number = self.field(letter)
        self.cpu[state.BR] = self.cpu[state.BR] & ~(1 << number) | bit << number

    def store(self, address: Operand, operand: Operand, size: int = 4) -> None:
        """Writes the bus, unless that hits a watchpoint."""
        cpu = self.cpu
        address = cpu.keep(address)
        with cpu.when((address - cpu[state.WATCH_START]).lt_u(cpu[state.WATCH_BYTES])):
            cause = cpu.call(Units.watchpoint_at, address, size)
            with cpu.when(cause):
                cpu.trap(Units.debug_exception, cause)
        cpu.store(address, operand, size)

    def raise_if(self, condition: Value, cause: int) -> None:
        with self.cpu.when(condition):
            self.cpu.trap(Units.take_exception, cause)

    def refuse_if(self, condition: Value, feature: int) -> None:
        with self.cpu.when(condition):
            self.cpu.trap(Units.refuse, feature)

    def check_window(self, highest: Value) -> None:
        """Raises an overflow if the register of this number belongs to an older frame."""
        if highest.constant is None or highest.constant >= _ALWAYS_USABLE:
            with self.cpu.when((highest & -4).ge_u(self.cpu[state.ROOM])):
                self.cpu.trap(Units.overflow)

    def attend(self) -> None:
        """Follows any change that may unmask an interrupt."""
        with self.cpu.when(self.cpu[state.INTERRUPT] & self.cpu[state.INTENABLE]):
            self.cpu.attend()


def larger(a: Value, b: Value) -> Value:
    return select(a.lt_u(b), b, a)


Meaning = Callable[[Instruction], object]


@dataclass(frozen=True)
class Opcode:
    """An instruction, for any configuration."""

    name: str
    pattern: str
    """From the highest bits down, as op2, op1, r, s, t and op0. A lone hex digit or letter is four bits.
    The letters r, s and t are kept for address registers, which are checked for window overflow."""
    meaning: Meaning
    cycles: int = 1
    coprocessor: int | None = None

    def form(self, config: Config) -> Form:
        def meaning(cpu: Emitter) -> None:
            this = Instruction(cpu, config)
            if numbers := [cpu.field(letter) for letter in "rst" if letter in self.pattern]:
                this.check_window(reduce(larger, numbers))
            if self.coprocessor is not None:
                is_disabled = (cpu[state.CPENABLE] & 1 << self.coprocessor).eq(0)
                this.raise_if(is_disabled, state.COPROCESSOR_DISABLED + self.coprocessor)
            self.meaning(this)

        return Form(self.name, "".join(map(_bits, self.pattern.split())), meaning, self.cycles)


def _bits(part: str) -> str:
    if len(part) > 1:
        return part
    return part * 4 if part.islower() else f"{int(part, 16):04b}"


def gives(
    name: str, pattern: str, result: Callable[[Instruction], Operand], coprocessor: int | None = None
) -> Opcode:
    """An instruction that only sets an address register: the first of r, t and s that its pattern has."""
    letter = next(each for each in "rts" if each in pattern)
    return Opcode(name, pattern, lambda i: i.set(letter, result(i)), coprocessor=coprocessor)
