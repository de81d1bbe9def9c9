"""Seeded random programs give Python's results and memory when compiled, or are refused, or trap."""

import random
import textwrap
from collections import Counter

from tests.simulator.wasm.pair import TRAP, Pair

PROGRAMS = 200
EDGES = [sign * 2**bits + off for sign in (1, -1) for bits in (6, 31, 32, 62) for off in (-1, 0, 1)]
EDGES += [2**63 - 1, -(2**63)]
OPERATORS = ["+", "-", "*", "//", "%", "&", "|", "^", "<<", ">>"]
CELLS = ["self.wide", "self.other", "self.byte", "self.field", "cell"]


class Writer(random.Random):
    def number(self):
        return self.choice(EDGES) if self.random() < 0.12 else self.randint(-4, 12)

    def place(self, depth):
        if not depth or self.random() < 0.5:
            return self.choice(["a", "b", "c", self.choice(CELLS) + ".value"])
        mask = self.choice([" & 3"] * 5 + [""])
        return f"self.{self.choice(['words', 'longs'])}[{self.expression(depth - 1)}{mask}]"

    def expression(self, depth):
        if not depth or self.random() < 0.15:
            return self.place(depth) if self.random() < 0.7 else f"({self.number()})"
        forms = [
            *[f"{{}} {self.choice(OPERATORS[:8])} {{}}"] * 3,
            f"{{}} {self.choice(OPERATORS)} ({self.number()})",
            f"{{}} {self.choice(['<<', '>>'])} ({{}} & {self.choice([7, 63, 127])})",
            f"({{}} {self.choice(OPERATORS[:3])} {{}}) & {self.choice([255, 2**32 - 1, 2**63 - 1, -2])}",
            f"{{}} {self.choice(['==', '!=', '<', '<=', '>', '>=', 'and', 'or', 'and', 'or'])} {{}}",
            self.choice(["-{}", "~{}", "+{}", "not {}", "{}.bit_length()", "{} if {} else {}"]),
            self.choice(["min({}, {})", "max({}, {})", "{} and {} or {}"]),
            self.choice(
                ["self.tick({})", "self.mix({})", "self.inlined({}, {})", "self.functions[{} & 1]({})"]
            ),
        ]
        form = self.choice(forms)
        return "(" + form.format(*(self.expression(depth - 1) for _ in range(form.count("{}")))) + ")"

    def block(self, depth, *last):
        lines = [self.statement(depth) for _ in range(self.randint(1, 3))]
        return textwrap.indent("\n".join([*lines, *last]), "    ")

    def statement(self, depth):
        value, turns = self.expression(self.randint(1, 3)), f"turns{depth}"
        match self.randrange(11 if depth else 7):
            case 0 | 1 | 2:
                return f"{self.place(2)} = {value}"
            case 3 | 4:
                return f"{self.place(2)} {self.choice(OPERATORS)}= {value}"
            case 5:
                return self.choice([f"cell = {self.choice(CELLS)}", f"self.nothing({value})", value])
            case 6:
                return f"if {value} == 3:\n    {self.choice(['return a', 'return c', 'raise ValueError'])}"
            case 7 | 8:
                return f"if {value}:\n{self.block(depth - 1)}\nelse:\n{self.block(depth - 1)}"
            case 9:
                loop = self.choice(["c in range(2)", "cell in self.cells", "_ in range(2)"])
                return f"for {loop}:\n{self.block(depth - 1)}"
        body = self.block(depth - 1, f"if {value}:\n    break", f"{turns} += 1")
        return f"{turns} = 0\nwhile {turns} < 3:\n{body}"

    def program(self):
        statements = [self.statement(2) for _ in range(self.randint(0, 2))]
        return "\n".join(["c = 1", "cell = self.wide", *statements, f"return {self.expression(3)}"])


def test_compiled_programs_agree_with_python(tmp_path):
    outcomes = Counter()
    for seed in range(PROGRAMS):
        writer = Writer(seed)
        body = writer.program()
        try:
            pair = Pair(tmp_path / f"program{seed}.py", body)
        except TypeError:
            outcomes["refused"] += 1
            continue
        try:
            for _ in range(20):
                outcomes[TRAP if pair.agreed(writer.number(), writer.number()) == TRAP else "agreed"] += 1
        except Exception as error:
            error.add_note(f"Seed {seed}:\n{body}")
            raise
    # A compiler that always refused or trapped would never disagree.
    assert 0 < outcomes["refused"] < PROGRAMS / 4
    assert 0 < outcomes[TRAP] < outcomes["agreed"] / 2
