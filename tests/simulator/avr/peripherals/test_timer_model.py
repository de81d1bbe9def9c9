"""The timers, which skip to the ticks that matter, against a model that counts every tick."""

import pytest

from tests.simulator.avr.peripherals.timer_model import LOG_START, TIMERS, random_timer_program


@pytest.mark.parametrize(("seed", "wiring"), list(enumerate(TIMERS)))
def test_a_random_program_reads_what_the_model_does(make, seed, wiring):
    program = random_timer_program(wiring, seed, steps=60)
    rig = make.assembly(program.text, wiring.mcu).run_to_cycle(program.cycle)
    names = [name for name, _ in program.expected]
    assert list(zip(names, rig.core.data.view[LOG_START:], strict=False)) == program.expected
