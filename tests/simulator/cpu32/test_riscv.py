"""RV32IMC against QEMU, and the translator against the interpreter."""

import random

import pytest

from simulator.cpu32.routes import NEVER_HOT
from simulator.cpu32.timeline import TICKS_PER_SECOND
from tests.bench.cpu32 import WORKLOADS, build
from tests.oracles.qemu import Virt, run_in_qemu
from tests.simulator.cpu32.seeded import seeded_program


def outcome(board):
    return bytes(board.sent), board.finished_at, board.machine.now(), list(board.core.state.view)


def finished(image, **options):
    board = Virt(image, **options)
    board.machine.run_until(TICKS_PER_SECOND)
    assert board.finished_at
    return board


@pytest.mark.parametrize("seed", range(6))
def test_the_interpreter_agrees_with_qemu(seed, tmp_path):
    image = seeded_program(seed, steps=4000, passes=3)
    assert finished(image, hot=NEVER_HOT).sent == run_in_qemu(image, tmp_path)


@pytest.mark.parametrize("seed", range(10, 14))
def test_the_translator_agrees_with_the_interpreter_however_the_run_is_cut(seed):
    image = seeded_program(seed, steps=400, passes=60)
    expected = outcome(finished(image, hot=NEVER_HOT))
    whole = finished(image, hot=8)
    assert outcome(whole) == expected
    assert whole.machine.runtime.translations.instructions > 1000

    cut, interpreted, cuts = Virt(image, hot=8), Virt(image, hot=NEVER_HOT), random.Random(seed)
    at = 0
    while not cut.finished_at:
        at += cuts.choice((1, 150, 1000, 30_000))
        assert cut.machine.run_until(at) == interpreted.machine.run_until(at)
        assert outcome(cut) == outcome(interpreted)
    assert outcome(cut) == expected


@pytest.mark.parametrize("work", WORKLOADS)
def test_compiled_c_gives_what_it_gives_in_qemu(work, tmp_path):
    image = build(work, tmp_path, scale=1)
    translated = finished(image, hot=500)
    assert translated.sent == run_in_qemu(image, tmp_path)
    assert outcome(translated) == outcome(finished(image, hot=NEVER_HOT))
