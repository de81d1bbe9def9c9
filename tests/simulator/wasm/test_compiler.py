"""Compiled Python does what the Python does."""

import itertools
import random

import pytest
import wasmtime

from simulator.wasm.compiler import Compiler
from simulator.wasm.marking import compiled
from simulator.wasm.modules import wasm_engine
from simulator.wasm.sandbox import Sandbox
from tests.simulator.wasm.pair import TRAP, Pair


@compiled
def _double(number) -> int:
    return 2 * number


@compiled
def _negate(number) -> int:
    return -number


class Sample:
    """Uses every construct of the subset."""

    def __init__(self, memory):
        self.total = memory.cell()
        self.byte = memory.cell(size=1)
        self.field = self.byte.bits(2, 3)
        self.words = memory.array(8, 2)
        self.functions = [_double, _negate]
        self.absent = None

    @compiled
    def step(self, a, b):
        self.field.value = a
        self.byte.value ^= b
        self.words[a & 7] += b
        for weight in range(1, 6, 2):
            self.total.value += weight * a // (b or 7) + a // 4
        count = 0
        while True:
            count += 1
            if count > a & 3:
                break
        if self.absent is not None:
            return self.absent.anything
        if (a < b and not b & 1) or a == 3:
            return min(a, b) - max(~a, b << 2) + count
        chosen = self.functions[b & 1](a >> 1)
        return chosen if self.field.value >= 4 else (a & 0xFF).bit_length() + (a and b) + self.words[b & 7]

    @compiled
    def unsupported(self, a):
        return a / 2


def test_results_and_memory_agree_on_random_calls():
    wasm, plain = Sandbox(1), Sandbox(1)
    compiler, sample = Compiler(), Sample(plain.memory)
    name = compiler.name_of(Sample(wasm.memory).step)
    text = f'(module (import "" "m" (memory 1 1)) (export "step" (func {name})) {compiler.text()})'
    instance = wasmtime.Instance(wasm.store, wasmtime.Module(wasm_engine(), text), [wasm.linear])
    step = instance.exports(wasm.store)["step"]
    rng = random.Random(1)
    for _ in range(3000):
        a, b = (rng.randint(-(10 ** rng.randrange(7)), 10 ** rng.randrange(7)) for _ in range(2))
        assert step(wasm.store, a, b) == sample.step(a, b)
        assert wasm.memory.view[:64] == plain.memory.view[:64]


def test_what_is_outside_the_subset_is_refused_with_its_line():
    with pytest.raises(TypeError, match=r"Sample.unsupported, line \d+: cannot compile the operator Div"):
        Compiler().name_of(Sample(Sandbox(1).memory).unsupported)


LEAST, MOST = -(2**63), 2**63 - 1
NUMBERS = [LEAST, LEAST + 1, -(2**32), -7, -2, -1, 0, 1, 2, 7, 62, 63, 64, 2**31, 2**32 - 1, 2**62, MOST]


@pytest.mark.parametrize("operator", ["+", "-", "*", "//", "%", "&", "|", "^", "<<", ">>"])
def test_an_operator_traps_only_where_the_integer_rule_says(operator, tmp_path):
    pair = Pair(tmp_path / "program.py", f"return a {operator} b")
    for a, b in itertools.product(NUMBERS, repeat=2):
        is_defined = b in range(64) if operator in ("<<", ">>") else b or operator not in ("//", "%")
        fits = is_defined and LEAST <= eval(f"a {operator} b") <= MOST
        assert (pair.agreed(a, b) != TRAP) == bool(fits), (a, b)


@pytest.mark.parametrize(
    ("body", "a", "b", "result"),
    [
        ("self.words[self.tick(0)] += 5\nreturn self.count.value", 0, 0, 1),
        ("self.longs[self.tick(0)] = self.tick(0)\nreturn self.longs[2]", 0, 0, 1),
        ("return a * b & 0xFFFFFFFF", 2**32 - 1, 2**32 - 1, 1),
        ("self.byte.value = a * b + 3\nreturn self.byte.value", 2**62, 4, 3),
        ("return a * b >> 32", 2**32 - 1, 2**32 - 1, TRAP),
        ("return a * 3", MOST // 3, 0, MOST - 1),
        ("return 3 * a", -(MOST // 3), 0, LEAST + 2),
        ("return a * 3", MOST // 3 + 1, 0, TRAP),
        ("return 3 * a", LEAST // 3, 0, TRAP),
        ("return a >> 64", -5, 0, -1),
        ("return a.bit_length()", -5, 0, 3),
        ("return (a or b) + (a and b)", 3, 4, 7),
        ("self.words[7] = a\nreturn self.words[-1]", 9, 0, 9),
        *[("return self.words[a]", index, 0, TRAP) for index in (8, -1, 2**32)],
        ("self.words[a] = 1\nreturn 0", 8, 0, TRAP),
        *[("return self.functions[a](0)", index, 0, TRAP) for index in (2, 2**32)],
        (
            "cell = self.wide\nif a:\n    cell = self.byte\n    return 1\ncell.value = b\nreturn b",
            0,
            300,
            300,
        ),
    ],
)
def test_a_corner_gives_what_python_gives_or_traps(body, a, b, result, tmp_path):
    assert Pair(tmp_path / "program.py", body).agreed(a, b) == result


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("cell = self.wide\nif a:\n    cell = self.byte\nreturn cell.value", "chosen at run time"),
        ("cell = self.wide\nwhile cell.value:\n    cell = self.byte\nreturn 0", "chosen at run time"),
        ("if a:\n    c = 1\nreturn c", "may be unset"),
        ("return unmarked(a)", "not marked @compiled"),
        ("self.cells.append(1)\nreturn 0", "not marked @compiled"),
        ("return self.nothing(a) == 0", "not annotated"),
        ("if a:\n    return 1", "None"),
        ("self.nothing()\nreturn 0", "one argument for each"),
        ("return a + 2 * 0x8000000000000000", "64 bits"),
        ("return self.words[8]", "out of range"),
        ("return self.words.view[0]", "not constant"),
        ("return max(self.words)", "not constant"),
        ("return a is True", "comparison Is"),
        ("return 0 < a < b", "0 < a < b"),
        ("while a:\n    for c in range(2):\n        break\nreturn 0", "break"),
    ],
)
def test_what_could_differ_from_python_is_refused(body, reason, tmp_path):
    with pytest.raises(TypeError, match=rf"Program.run, line \d+: cannot compile .*{reason}"):
        Pair(tmp_path / "program.py", body)


def test_an_unmarked_method_is_refused():
    with pytest.raises(TypeError, match="not marked @compiled"):
        Compiler().name_of(Sample(Sandbox(1).memory).__init__)
