"""The pulse counter."""

import pytest

from simulator.esp32.rom import Rom
from tests.simulator.cpu32.xtensa.assembler import assemble
from tests.simulator.esp32.pin_rig import PinRig

UP, DOWN, REVERSE, INHIBIT = 1, 2, 1, 2
ALL_EVENTS = 0x1F << 11
THRES1, THRES0, L_LIM, H_LIM, ZERO = (1 << bit for bit in range(2, 7))


def modes(rise=0, fall=0, if_high=0, if_low=0):
    return fall | rise << 2 | if_high << 4 | if_low << 6


class Counter(PinRig):
    """The last unit. Channel 0 counts GPIO5, controlled by GPIO18, and channel 1 the other way round."""

    def __init__(self, board):
        super().__init__(board)
        if board == "esp32":
            self.unit, signal, offsets = 7, 79, (0x57054, 0x5707C, 0x57080, 0x570AC, 0x570B0)
        else:
            self.unit, signal, offsets = 3, 45, (0x17024, 0x1703C, 0x17040, 0x1705C, 0x17060)
        base = 0x3FF00000 if board == "esp32" else 0x60000000
        self.conf, self.cnt, self.raw, self.status, self.ctrl = (base + each for each in offsets)
        for each, pad in enumerate((5, 18, 18, 5)):
            self.route_in(pad, signal + each)
            self.put(pad, 0)

    def start(self, first, second=0, *, flags=0, limits=(100, -100), thresholds=(0, 0)):
        self.write(self.conf, flags | first << 16 | second << 24)
        for offset, (low, high) in ((4, thresholds), (8, limits)):
            self.write(self.conf + offset, low & 0xFFFF | (high & 0xFFFF) << 16)
        self.write(self.ctrl, 1 << 2 * self.unit)
        self.write(self.ctrl, 0)

    def pulse(self, times=1, lasting_us=1):
        for level in (1, 0) * times:
            self.put(5, level, lasting_us)

    @property
    def count(self):
        return (self.read(self.cnt) ^ 0x8000) - 0x8000


@pytest.fixture(params=["esp32", "esp32-s3"])
def counter(request):
    return Counter(request.param)


def test_edges_count_unless_paused_or_inhibited(counter):
    counter.start(modes(rise=UP, if_high=INHIBIT))
    counter.pulse(3)
    counter.put(18, 1)
    counter.pulse(2)
    counter.put(18, 0)
    counter.write(counter.ctrl, 2 << 2 * counter.unit)
    counter.pulse(4)
    assert counter.count == 3


def test_the_filter_drops_short_pulses(counter):
    counter.start(modes(rise=UP, fall=UP), flags=1 << 10 | 400)
    counter.pulse(3, lasting_us=4)
    counter.pulse(2, lasting_us=6)
    assert counter.count == 4


def test_a_program_counts_the_pulses_that_it_makes():
    code, _ = assemble(
        f"""movi a2, 0; wsr a2, ps
        li a4, 0x3FF57000; li a5, {modes(rise=UP)} << 16; s32i a5, a4, 0; s32i a2, a4, 0xB0
        li a6, 0x3FF44000; li a5, 1 << 18; s32i a5, a6, 0x24
        again: s32i a5, a6, 0x08; s32i a5, a6, 0x0C; l32i a3, a4, 0x60; blti a3, 256, again
        li a6, 0x3FFB0000; s32i a3, a6, 0; done: j done""",
        0x40000400,
    )
    rig = PinRig("esp32", Rom([(0x40000400, code)]))
    rig.route_in(18, 39)
    assert rig.run_ms(1).read(0x3FFB0000) == 256
    assert sum(level for level, _ in rig.pulses(18)) == 256


def test_quadrature_passes_the_watch_points_as_in_esp_idfs_own_test(counter):
    first, second = modes(DOWN, UP, if_low=REVERSE), modes(UP, DOWN, if_low=REVERSE)
    counter.start(first, second, flags=ALL_EVENTS, thresholds=(50, -50))
    counter.write(counter.raw + 8, 1 << counter.unit)

    def turn(leading, trailing, times):
        events = []
        for pad, level in ((leading, 1), (trailing, 1), (leading, 0), (trailing, 0)) * times:
            counter.put(pad, level)
            if counter.is_asking("PCNT"):
                events.append(counter.read(counter.status) & ~3)
                counter.write(counter.raw + 12, 1 << counter.unit)
        return counter.count, events

    assert turn(18, 5, 30) == (-20, [THRES1, L_LIM | ZERO])
    assert turn(5, 18, 40) == (40, [ZERO, THRES0, H_LIM | ZERO])
