"""How the status register is kept: in forms that an instruction produces with little work.

Most results are overwritten before anything tests them, so a flag's bit is extracted only on use.
"""

from enum import Enum

from simulator.wasm.value import Operand, is_zero

# Bits of SREG.
C, Z, N, V, S, H, T, I = range(8)  # noqa: E741


class Flag(Enum):
    """The words that hold SREG."""

    CARRY = "C, as 0 or 1"
    NONZERO = "Z is set when this is 0"
    SIGNED = "the result before it is cut to 8 bits: N is bit 7, V is bit 7 xor bit 8, and S is bit 31"
    HALF = "H is bit 4"
    TRANSFER = "T, as 0 or 1"
    INTERRUPTS = "I, as 0 or 1"


HOLDER = (
    Flag.CARRY,
    Flag.NONZERO,
    Flag.SIGNED,
    Flag.SIGNED,
    Flag.SIGNED,
    Flag.HALF,
    Flag.TRANSFER,
    Flag.INTERRUPTS,
)
"""The word that holds each bit of SREG."""


def bit_from(word: Operand, bit: int) -> Operand:
    """One bit of SREG, as 0 or 1, from the word that holds it."""
    if bit == Z:
        return is_zero(word)
    if bit == N:
        return (word >> 7) & 1
    if bit == V:
        return ((word >> 7) ^ (word >> 8)) & 1
    if bit == S:
        return (word >> 31) & 1
    if bit == H:
        return (word >> 4) & 1
    return word


def words_from(sreg: Operand) -> dict[Flag, Operand]:
    """Any value of SREG as words, even one with an S that is not N xor V."""
    n_and_v = ((sreg & 1 << N) << 7 - N) | ((((sreg >> N) ^ (sreg >> V)) & 1) << 8)
    return {
        Flag.CARRY: sreg & 1,
        Flag.NONZERO: (sreg & 1 << Z) ^ 1 << Z,
        Flag.SIGNED: n_and_v - ((sreg & 1 << S) << 9 - S),
        Flag.HALF: sreg >> H - 4,
        Flag.TRANSFER: (sreg >> T) & 1,
        Flag.INTERRUPTS: sreg >> I,
    }
