"""Walks the call stack of the windowed ABI, through live register windows and then through memory."""

from collections.abc import Callable, Sequence

ReadWord = Callable[[int], int | None]
"""The word at an address, or None where there is no memory."""

MOST_FRAMES = 100
_CALL_BYTES = 3
_REGION = 0xC000_0000
"""A return address has the size of the call in these bits. The true ones are the callee's."""
_CODE_REGION = 0x4000_0000
"""Where both chips have their code, for a pc that has gone astray."""
_SAVED_A0, _SAVED_A1 = -16, -12
"""Where a spilled caller's registers are, from its callee's stack pointer."""


def backtrace(
    pc: int, registers: Sequence[int], read_word: ReadWord, window_base: int = 0, window_start: int = 1
) -> list[int]:
    """`pc`, then the address of each call that led there, innermost first.

    `registers` is the physical register file, with WINDOWBASE and WINDOWSTART. For a stack whose windows
    are all spilled, as in an exception frame, it is just a0 and a1.
    """
    calls, windows = [pc], max(len(registers) // 4, 1)
    region = pc & _REGION if read_word(pc) is not None else _CODE_REGION
    return_address: int | None = registers[4 * window_base]
    stack: int | None = registers[4 * window_base + 1]
    window_start &= ~(1 << window_base)
    while return_address and stack is not None and len(calls) < MOST_FRAMES:
        size = return_address >> 30
        if not size:
            break
        calls.append((region | return_address & ~_REGION) - _CALL_BYTES)
        window_base = (window_base - size) % windows
        if window_start >> window_base & 1:
            window_start &= ~(1 << window_base)
            return_address, stack = registers[4 * window_base : 4 * window_base + 2]
        else:
            window_start = 0
            return_address, stack = read_word(stack + _SAVED_A0), read_word(stack + _SAVED_A1)
    return calls
