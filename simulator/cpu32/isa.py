"""Describes an instruction set: a core's state, and each instruction's encoding, cycles and meaning."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from simulator.cpu32.values import Operand, Value, value

if TYPE_CHECKING:
    from simulator.cpu32.emitter import Emitter

Meaning = Callable[["Emitter"], object]
WORD_BYTES = 4


class Word(NamedTuple):
    """32 bits of a core's state."""

    offset: int


PC = Word(0)


@dataclass(frozen=True, eq=False)
class RegisterFile:
    """Words that an instruction chooses among by number."""

    offset: int
    length: int
    zero: bool = False
    """Register 0 always reads 0."""
    window: Word | None = None
    """If given, number `n` means register `(4 * window + n) % length`, and the length is a power of two."""

    def __getitem__(self, number: Operand) -> "Register":
        return Register(self, value(number))

    @cached_property
    def unwindowed(self) -> "RegisterFile":
        """The same registers by their physical numbers."""
        return RegisterFile(self.offset, self.length, self.zero)


class Register(NamedTuple):
    file: RegisterFile
    number: Value


class Layout:
    """Hands out the state of a core. Each word resets to 0 unless it is given another value."""

    def __init__(self) -> None:
        self.reset_values = [0]

    def word(self, reset_value: int = 0) -> Word:
        self.reset_values.append(reset_value)
        return Word((len(self.reset_values) - 1) * WORD_BYTES)

    def file(self, length: int, *, zero: bool = False, window: Word | None = None) -> RegisterFile:
        offset = len(self.reset_values) * WORD_BYTES
        self.reset_values += [0] * length
        return RegisterFile(offset, length, zero, window)


@dataclass(frozen=True, eq=False)
class Form:
    """One instruction. Where several forms match, the one with the most fixed bits is meant."""

    name: str
    pattern: str
    """The bits of its little-endian word from the highest down: 0, 1, or a field's letter."""
    meaning: Meaning
    cycles: int = 1

    @cached_property
    def _bits(self) -> str:
        return self.pattern.replace(" ", "")

    @cached_property
    def size(self) -> int:
        return len(self._bits) // 8

    @cached_property
    def mask(self) -> int:
        return int("".join("1" if each in "01" else "0" for each in self._bits), 2)

    @cached_property
    def match(self) -> int:
        return int("".join("1" if each == "1" else "0" for each in self._bits), 2)

    @cached_property
    def fields(self) -> dict[str, list[list[int]]]:
        """By letter, its runs of bits from the lowest up, each as its lowest bit and its width."""
        found: dict[str, list[list[int]]] = {}
        for position, letter in enumerate(reversed(self._bits)):
            runs = found.setdefault(letter, [])
            if runs and sum(runs[-1]) == position:
                runs[-1][1] += 1
            else:
                runs.append([position, 1])
        return found


@dataclass(frozen=True)
class HardwareLoop:
    """`repeat` runs after an instruction that goes on, with no jump, to the address in `end`."""

    end: Word
    repeat: Meaning


@dataclass(frozen=True, eq=False)
class Isa:
    layout: Layout
    forms: Sequence[Form]
    illegal: Meaning
    """What a word that matches no form does. It ends in `cpu.trap`."""
    loop: HardwareLoop | None = None

    @cached_property
    def by_priority(self) -> list[Form]:
        return sorted(self.forms, key=lambda form: -form.mask.bit_count())

    @cached_property
    def _by_mask(self) -> dict[int, dict[int, Form]]:
        found: dict[int, dict[int, Form]] = {}
        for form in self.by_priority:
            found.setdefault(form.mask, {}).setdefault(form.match, form)
        return found

    def decode(self, word: int) -> Form | None:
        """`word` is the four bytes at an instruction's address."""
        for mask, forms in self._by_mask.items():
            if form := forms.get(word & mask):
                return form
        return None
