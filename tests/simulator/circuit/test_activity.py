"""A pin's summary does not depend on how its changes are batched."""

import random

from simulator.circuit.activity import PinActivity
from simulator.engine import Drive, PinChanges


def test_it_measures_only_whole_pulses():
    activity = PinActivity()
    activity.add(PinChanges([0, 50, 60, 90, 100, 400], bytes([2, 3, 2, 3, 2, 0])))
    assert (activity.toggles, activity.first_toggle_ns, activity.releases) == (4, 50, 1)
    assert (activity.high.count, activity.high.most_ns, activity.low.total_ns) == (2, 10, 30)
    assert (activity.drive, activity.changed_at_ns) == (Drive.FLOATING, 400)


def test_batches_change_nothing():
    rng = random.Random(3)
    for _ in range(200):
        times, drives = sorted(rng.sample(range(10_000), 30)), [0]
        while len(drives) <= len(times):
            drives.append(rng.choice([each for each in (0, 1, *[2, 3] * 5) if each != drives[-1]]))
        whole, single = PinActivity(), PinActivity()
        whole.add(PinChanges(times, bytes(drives[1:])))
        for at_ns, drive in zip(times, drives[1:], strict=True):
            single.add(PinChanges([at_ns], bytes([drive])))
        assert whole == single
