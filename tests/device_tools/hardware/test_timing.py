"""Which pulses a bench vouches for."""

import pytest

from device_tools.hardware.timing import PulseTimer
from simulator.errors import InputError

MS = 10**6


@pytest.fixture
def change(mocker):
    clock = mocker.patch("device_tools.hardware.timing.time")

    def at(timer, wire, test_ms, wall_ms):
        clock.monotonic_ns.return_value = wall_ms * MS
        with timer.changing([wire], test_ms * MS):
            pass

    return at


def test_a_pulse_that_stretched_on_a_busy_pc_is_an_error(change):
    timer = PulseTimer()
    change(timer, "7", 0, 0)
    change(timer, "7", 100, 130)
    with pytest.raises(InputError, match=r"pulse of 100.0 ms: it lasted 270.0 ms"):
        change(timer, "7", 200, 400)


def test_only_one_wire_with_no_check_between_makes_a_pulse(change):
    timer = PulseTimer()
    change(timer, "7", 0, 0)
    change(timer, "8", 5, 500)
    timer.forget()
    change(timer, "7", 10, 900)
    with pytest.raises(InputError, match=r"cannot time a pulse of 5.000 ms"):
        change(timer, "7", 15, 905)
