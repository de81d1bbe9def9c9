"""The compression functions of SHA-1 and SHA-2, from FIPS 180-4. Each boot hashes the application."""

from collections.abc import Sequence
from functools import cache
from math import isqrt

from simulator.wasm.marking import compiled
from simulator.wasm.memory import Array, Memory

MASK, _LONG_MASK = (1 << 32) - 1, (1 << 64) - 1
_PRIMES = [number for number in range(2, 410) if all(number % each for each in range(2, isqrt(number) + 1))]


def _cube_root(number: int) -> int:
    root = 1 << number.bit_length() // 3 + 1
    while (better := (2 * root + number // root**2) // 3) < root:
        root = better
    return root


@cache
def _round_constants() -> list[int]:
    return [_cube_root(prime << 192) & _LONG_MASK for prime in _PRIMES]


_ROOTS = [isqrt(prime << 128) & _LONG_MASK for prime in _PRIMES[:16]]


def _halves(numbers: Sequence[int]) -> tuple[int, ...]:
    return tuple(half for number in numbers for half in divmod(number, 1 << 32))


FIRST_STATES = {
    "SHA1": (0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476, 0xC3D2E1F0),
    "SHA224": _halves(_ROOTS[8:])[1::2],
    "SHA256": _halves(_ROOTS[:8])[::2],
    "SHA384": _halves(_ROOTS[8:]),
    "SHA512": _halves(_ROOTS[:8]),
}
"""In words of 32 bits, as all states are here."""


@compiled
def _turned(word: int, count: int) -> int:
    return (word >> count | word << 32 - count) & MASK


def _long_turned(word: int, count: int) -> int:
    return (word >> count | word << 64 - count) & _LONG_MASK


class Rounds:
    """Put a block in the first words of `schedule`, and call a function, which changes `state`."""

    def __init__(self, memory: Memory) -> None:
        self.schedule: Array = memory.array(80, 4)
        self.state: Array = memory.array(16, 4)
        self._working = memory.array(8, 4)
        self._constants = memory.table([each >> 32 for each in _round_constants()[:64]])

    @compiled
    def sha1(self) -> None:
        w = self.schedule
        v = self._working
        for each in range(5):
            v[each] = self.state[each]
        t = 0
        while t < 80:
            if t >= 16:
                w[t] = _turned(w[t - 3] ^ w[t - 8] ^ w[t - 14] ^ w[t - 16], 31)
            if t < 20:
                mixed = (v[1] & v[2] | ~v[1] & v[3]) + 0x5A827999
            elif t >= 40 and t < 60:
                mixed = (v[1] & v[2] | v[1] & v[3] | v[2] & v[3]) + 0x8F1BBCDC
            else:
                mixed = (v[1] ^ v[2] ^ v[3]) + (0x6ED9EBA1 if t < 40 else 0xCA62C1D6)
            mixed += _turned(v[0], 27) + v[4] + w[t]
            v[4] = v[3]
            v[3] = v[2]
            v[2] = _turned(v[1], 2)
            v[1] = v[0]
            v[0] = mixed
            t += 1
        for each in range(5):
            self.state[each] += v[each]

    @compiled
    def sha256(self) -> None:
        w = self.schedule
        v = self._working
        for each in range(8):
            v[each] = self.state[each]
        t = 0
        while t < 64:
            if t >= 16:
                early = _turned(w[t - 15], 7) ^ _turned(w[t - 15], 18) ^ w[t - 15] >> 3
                late = _turned(w[t - 2], 17) ^ _turned(w[t - 2], 19) ^ w[t - 2] >> 10
                w[t] = w[t - 16] + early + w[t - 7] + late
            first = v[7] + (_turned(v[4], 6) ^ _turned(v[4], 11) ^ _turned(v[4], 25))
            first += (v[4] & v[5] ^ ~v[4] & v[6]) + self._constants[t] + w[t]
            second = _turned(v[0], 2) ^ _turned(v[0], 13) ^ _turned(v[0], 22)
            second += v[0] & v[1] ^ v[0] & v[2] ^ v[1] & v[2]
            for each in range(7, 0, -1):
                v[each] = v[each - 1]
            v[4] += first
            v[0] = first + second
            t += 1
        for each in range(8):
            self.state[each] += v[each]

    def sha512(self) -> None:
        """Plain Python, since its words do not fit the compiled subset."""
        turned = _long_turned
        w = [self.schedule[at] << 32 | self.schedule[at + 1] for at in range(0, 32, 2)]
        before = [self.state[at] << 32 | self.state[at + 1] for at in range(0, 16, 2)]
        for t in range(16, 80):
            early = turned(w[t - 15], 1) ^ turned(w[t - 15], 8) ^ w[t - 15] >> 7
            late = turned(w[t - 2], 19) ^ turned(w[t - 2], 61) ^ w[t - 2] >> 6
            w.append(w[t - 16] + early + w[t - 7] + late & _LONG_MASK)
        v = before
        for word, constant in zip(w, _round_constants(), strict=True):
            a, b, c, d, e, f, g, h = v
            first = h + (turned(e, 14) ^ turned(e, 18) ^ turned(e, 41)) + (e & f ^ ~e & g) + constant + word
            second = (turned(a, 28) ^ turned(a, 34) ^ turned(a, 39)) + (a & b ^ a & c ^ b & c)
            v = [first + second & _LONG_MASK, a, b, c, d + first & _LONG_MASK, e, f, g]
        after = [old + new & _LONG_MASK for old, new in zip(before, v, strict=True)]
        for at, half in enumerate(_halves(after)):
            self.state[at] = half
