"""The FPU against exact arithmetic. QEMU takes a short cut through division and roots."""

import ctypes
import math
import random
import struct
from fractions import Fraction

from tests.simulator.cpu32.xtensa.programs import DIVIDE, FLOAT_EDGES, INEXACT, SQUARE_ROOT, log
from tests.simulator.cpu32.xtensa.rig import Rig

SIGN, NAN = 0x8000_0000, 0x7FC0_0000
EDGES = [*FLOAT_EDGES, *(each | SIGN for each in FLOAT_EDGES)]


def number(bits):
    return struct.unpack("<f", struct.pack("<I", bits))[0]


def bits_of(value):
    """A double has enough bits that rounding twice is right for a quotient or a root."""
    return NAN if math.isnan(value) else int.from_bytes(ctypes.c_float(value), "little")


def results(routine, rows):
    """f0 after the routine, with each row in f0, f1 and f2."""
    rig = Rig(f"""li a4,rows; li a5,{len(rows)}
        next: lsip f0,a4,4; lsip f1,a4,4; lsip f2,a4,4; {routine}; rfr a3,f0; {log("a3")}
        addi a5,a5,-1; bnez a5,next; j done
        .align; rows: {"".join(f".word {word};" for row in rows for word in row)}""")
    return [NAN if math.isnan(number(each)) else each for each in rig.run()]


def random_words(count):
    choose = random.Random(5)
    return [choose.getrandbits(32) for _ in range(count)]


def test_the_division_sequence_rounds_each_quotient_correctly():
    words = random_words(4000)
    pairs = [(a, b) for a in EDGES for b in EDGES] + list(zip(words[::2], words[1::2], strict=True))
    expected = [
        bits_of(number(a) / number(b) if number(b) else number(a) * math.copysign(math.inf, number(b)))
        for a, b in pairs
    ]
    assert results(DIVIDE, [(0, *pair) for pair in pairs]) == expected


def test_the_root_sequence_rounds_each_root_correctly():
    words = EDGES + random_words(2000)
    expected = [bits_of(math.sqrt(number(each))) if number(each) >= 0 else NAN for each in words]
    assert results(SQUARE_ROOT, [(0, each, 0) for each in words]) == expected


def test_seeds_have_seven_good_bits():
    rows = [(0, 0x3000_0000 + each // 16, 0) for each in random_words(300)]
    for name, power in (("recip0.s", 1), ("rsqrt0.s", 0.5)):
        for row, seed in zip(rows, results(f"{name} f0,f1", rows), strict=True):
            assert abs(number(seed) * number(row[1]) ** power - 1) < 2**-7


def test_madd_rounds_once_where_a_double_would_round_to_halfway():
    # The product is a little less than half of the last place of the odd addend.
    row = (0x3F80_0001, 0x3380_0001, 0x3F7F_FFFE)
    addend, x, y = (Fraction(number(each)) for each in row)
    assert addend < addend + x * y < addend + Fraction(1, 2**24) == float(addend + x * y)
    for flags in (0, INEXACT):
        assert results(f"movi a3,{flags}; wur a3,fsr; madd.s f0,f1,f2", [row]) == [row[0]]
