"""Seeded programs give the same on QEMU, on the interpreter and on the translator."""

import random

import pytest

from simulator.cpu32.routes import NEVER_HOT
from tests.simulator.cpu32.xtensa import programs
from tests.simulator.cpu32.xtensa.rig import LIKE_QEMU, Rig, on_qemu

KINDS = [programs.integers, programs.floats, programs.calls, programs.traps]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", KINDS)
def test_the_interpreter_agrees_with_qemu(kind, seed, tmp_path):
    body = kind(seed)
    rig = Rig(body, LIKE_QEMU, hot=NEVER_HOT)
    assert rig.finish() == on_qemu(body, tmp_path)
    assert len(rig.run(1)) > 500


@pytest.mark.parametrize("kind", KINDS)
def test_the_translator_agrees_with_the_interpreter_however_the_run_is_cut(kind):
    body = programs.repeated(kind(7), 3) + f"; finish: rsr a3,ccount; {programs.log('a3')}"
    body = body.replace("beqz a2,done", "beqz a2,finish")
    interpreted, translated, cuts = Rig(body, hot=NEVER_HOT), Rig(body, hot=0), random.Random(1)
    for _ in range(40):
        cycles = cuts.randrange(1, 2000)
        assert translated.run(cycles) == interpreted.run(cycles)
        assert list(translated.core.state.view) == list(interpreted.core.state.view)
    assert translated.finish() == interpreted.finish()
    assert translated.machine.runtime.translations.instructions > 500


def test_deep_calls_give_the_same_results_with_64_registers_as_with_32():
    body = programs.calls(11)
    few, many = Rig(body, LIKE_QEMU), Rig(body)
    few.finish()
    many.finish()
    assert few.core.a(10) == many.core.a(10) != 0
