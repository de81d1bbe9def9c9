"""The remote control peripheral."""

import pytest

from simulator.engine import Drive
from simulator.errors import NotSimulated
from tests.simulator.esp32.pin_rig import PinRig, c3_circuit, pin_program, results
from tests.simulator.esp32.rig import BOARDS
from tests.simulator.rig import MS


def word(first, second, level=1):
    return first | level << 15 | second << 16 | (level ^ 1) << 31


class Remote(PinRig):
    """The first channel that transmits, on GPIO5, and the second that receives, on GPIO18. Both count µs."""

    def __init__(self, board):
        super().__init__(board)
        self.is_first, is_c3 = board == "esp32", board == "esp32-c3"
        base = self.base = 0x3FF56000 if self.is_first else 0x60016000
        if self.is_first:
            self.size, self.ram, self.rx_first, self.rx_conf = 64, base + 0x800, 64, base + 0x28
            self.raw, self.rx_status, self.carrier, self.limit = (
                base + each for each in (0xA0, 0x64, 0xB0, 0xD0)
            )
            self.end, self.error, self.threshold, self.rx_end, self.rx_error = 1, 4, 1 << 24, 16, 32
        else:
            self.size, self.ram, self.rx_first = (
                48,
                base + (0x400 if is_c3 else 0x800),
                48 * (3 if is_c3 else 5),
            )
            offsets = (0x10, 0x20, 0x38, 0x34, 0x48, 0x58) if is_c3 else (0x20, 0x38, 0x70, 0x64, 0x80, 0xA0)
            self.conf, self.rx_conf, self.raw, self.rx_status, self.carrier, self.limit = (
                base + each for each in offsets
            )
            self.end, self.error, self.threshold = 1, 16, 1 << 8
            self.rx_end, self.rx_error = (1 << 3, 1 << 7) if is_c3 else (1 << 17, 1 << 21)
            self.write(base + (0x68 if is_c3 else 0xC0), 0x05000000)
        self.route_out(5, {"esp32": 87, "esp32-c3": 51, "esp32-s3": 81}[board])
        self.route_in(18, {"esp32": 84, "esp32-c3": 52, "esp32-s3": 82}[board])

    def send(self, words, *, wrap=False, loop=False, carrier=False):
        for index, each in enumerate(words):
            self.write(self.ram + 4 * index, each)
        if self.is_first:
            self.write(self.base + 0xF0, 1 | wrap << 1)
            self.write(self.base + 0x20, 80 | 1 << 24 | carrier << 28 | 1 << 29)
            self.write(self.base + 0x24, 1 | loop << 6 | 1 << 17 | 1 << 19)
        else:
            settings = loop << 3 | wrap << 4 | 1 << 6 | 80 << 8 | 1 << 16 | 5 << 20 | carrier << 21
            self.write(self.conf, 1 | settings | 1 << 24)

    def listen(self, idle_us, filter_cycles=0, conf0=0, conf1=0):
        self.write(self.rx_conf, 80 | idle_us << 8 | 1 << (23 if self.board == "esp32-c3" else 24) | conf0)
        if self.is_first:
            self.write(self.rx_conf + 4, 2 | 4 | 1 << 5 | 1 << 7 | filter_cycles << 8 | 1 << 17)
        else:
            self.write(self.rx_conf + 4, 1 | 2 | 8 | 16 | filter_cycles << 5 | 1 << 15 | conf1)

    def received(self):
        end = self.read(self.rx_status) & 0x3FF
        return [self.read(self.ram + 4 * each) for each in range(self.rx_first, end)]

    def flags(self):
        raised = self.read(self.raw)
        self.write(self.raw + 12, raised)
        return raised


@pytest.fixture(params=BOARDS)
def rmt(request):
    return Remote(request.param)


def test_pulses_go_out_up_to_the_end_marker(rmt):
    rmt.write(rmt.raw + 8, rmt.end)
    rmt.send([word(10, 20), word(30, 0), word(40, 40)])
    assert not rmt.run_us(59).is_asking("RMT")
    assert rmt.run_us(2).is_asking("RMT")
    assert rmt.run_us(200).pulses(5) == [(1, 10_000), (0, 20_000), (1, 30_000)]


def test_without_wrap_the_end_of_the_ram_is_an_error(rmt):
    rmt.send([word(1, 1)] * rmt.size)
    assert rmt.run_us(500).flags() == rmt.error
    assert len(rmt.pulses(5)) == 2 * rmt.size - 1


def test_a_threshold_comes_after_each_half_of_the_ram(rmt):
    rmt.write(rmt.limit, rmt.size // 2)
    rmt.send([word(1, 1)] * rmt.size, wrap=True)
    for _ in range(5):
        assert rmt.run_us(rmt.size - 3).flags() == 0
        assert rmt.run_us(3).flags() == rmt.threshold


def test_a_loop_repeats(rmt):
    rmt.send([word(3, 7), 0], loop=True)
    assert rmt.run_us(101).pulses(5) == [(1, 3000), (0, 7000)] * 10
    assert not rmt.flags() & rmt.end


def test_an_s3_stops_after_a_count_of_loops():
    rmt = Remote("esp32-s3")
    rmt.write(rmt.limit, 3 << 9 | 1 << 19 | 1 << 21)
    rmt.send([word(3, 7), 0], loop=True)
    assert rmt.run_us(100).flags() == 1 << 12
    assert rmt.pulses(5) == [(1, 3000), (0, 7000)] * 2 + [(1, 3000)]


def test_synchronised_channels_start_with_the_last():
    rmt = Remote("esp32-c3")
    rmt.write(rmt.base + 0x6C, 0b111)
    rmt.send([word(3, 7), 0])
    rmt.run_us(50).write(rmt.conf + 4, 1 | 80 << 8 | 1 << 16)
    assert rmt.run_us(50).trace["GPIO5"][-2:] == [(50_000, Drive.HIGH), (53_000, Drive.LOW)]


def test_a_carrier_fills_the_high_pulses(rmt):
    rmt.write(rmt.carrier, 160 << 16 | 240)
    rmt.send([word(10, 20), word(2, 0)], carrier=True)
    assert rmt.run_us(100).pulses(5) == [(1, 2000), (0, 3000), (1, 2000), (0, 23_000), (1, 2000)]


def test_pulses_are_recorded_without_glitches_until_the_line_rests(rmt):
    rmt.put(18, 1, 10)
    rmt.listen(idle_us=100, filter_cycles=80)
    for level, lasting_us in ((0, 30), (1, 20), (0, 0.5), (1, 29.5), (0, 7), (1, 95)):
        rmt.put(18, level, lasting_us)
    assert rmt.flags() == 0
    assert rmt.run_us(10).flags() == rmt.rx_end
    assert rmt.received() == [word(30, 50, level=0), word(7, 0, level=0)]


def test_too_many_pulses_are_an_error(rmt):
    rmt.listen(idle_us=100)
    for each in range(2 * rmt.size + 4):
        rmt.put(18, ~each & 1, 2)
    assert rmt.flags() == rmt.rx_error
    assert rmt.received() == [word(2, 2)] * rmt.size


def test_a_c3_removes_a_carrier_and_wraps_what_it_receives():
    rmt = Remote("esp32-c3")
    rmt.write(rmt.base + 0x54, 4 << 16 | 4)
    rmt.write(rmt.base + 0x64, 24)
    rmt.route_in(5, 52)
    rmt.listen(idle_us=100, conf0=3 << 28, conf1=1 << 13)
    rmt.write(rmt.carrier, 160 << 16 | 160)
    rmt.send([word(10, 20), 0], loop=True, carrier=True)
    assert rmt.run_us(50 * 30 + 1).flags() == 1 << 11
    assert rmt.received() == [word(10, 20)] * 2


def test_an_s3_sends_what_dma_brings():
    rmt, descriptor, buffer = Remote("esp32-s3"), 0x3FCA0000, 0x3FCA1000
    words = [*(word(1 + each, 1) for each in range(70)), 0]
    for index, each in enumerate(words):
        rmt.write(buffer + 4 * index, each)
    rmt.write(descriptor, 3 << 30 | 4 * len(words) << 12 | 0xFFC)
    rmt.write(descriptor + 4, buffer)
    rmt.write(descriptor + 8, 0)
    rmt.write(0x6003F0A8, 9)
    rmt.write(0x6003F080, descriptor & 0xFFFFF | 1 << 21)
    rmt.route_out(5, 84)
    rmt.write(rmt.conf + 12, 1 | 80 << 8 | 1 << 16 | 1 << 25)
    assert rmt.run_ms(3).flags() == rmt.end << 3
    assert [ns for level, ns in rmt.pulses(5) if level] == list(range(1000, 70_001, 1000))


def test_receiving_by_dma_and_the_fifo_are_named():
    rmt = Remote("esp32-s3")
    with pytest.raises(NotSimulated, match="DMA from the RMT"):
        rmt.listen(idle_us=100, conf0=1 << 23)
    with pytest.raises(NotSimulated, match="FIFO"):
        rmt.write(rmt.base, 1)


def test_a_program_records_a_dht22s_answer():
    program = pin_program("""
        as_gpio(3, 0x300); GPIO(0x154 + 4 * 51) = 0x40 | 3; GPIO(0x24) = 8; wait_us(1100); GPIO(0x28) = 8;
        REG(0x60016068) = 0x05000001; REG(0x60016018) = 80 | 200 << 8 | 1 << 23; REG(0x6001601C) = 1 | 2 | 8;
        while (!(REG(0x60016038) & 4)) {}
        for (int bit = 0; bit < 40; bit++) {
          u32 high_us = REG(0x60016400 + 4 * (96 + 1 + bit)) >> 16 & 0x7FFF;
          RESULT(bit / 8) = RESULT(bit / 8) << 1 | high_us > 48;
        }""")
    wires = [("3", "SDA"), ("3V3", "VCC"), ("GND", "GND")]
    circuit = c3_circuit("wokwi-dht22", {"temperature": "-10.1", "humidity": "100"}, wires, program)
    circuit.run_until(10 * MS)
    assert results(circuit.boards[0].engine, 5) == [3, 232, 128, 101, 208]


def test_a_program_refills_the_ram_from_its_interrupt_to_light_a_strip():
    program = pin_program(
        """route_out(3, 51); REG(0x60016068) = 0x05000001; REG(0x60016058) = 24; wait_us(100);
        refill(); refill(); REG(0x60016040) = 1 << 8; attach(28, refill);
        REG(0x60016010) = 1 | 1 << 4 | 1 << 6 | 8 << 8 | 1 << 16;""",
        """static void refill(void) {
          static u32 pixel;
          REG(0x60016044) = 1 << 8;
          for (int bit = 0; bit < 24; bit++) {
            u32 one = (0x010203 * (pixel + 1)) << bit & 1 << 23;
            REG(0x60016400 + 4 * (pixel % 2 * 24 + bit)) = pixel >= 5 ? 0 : one ? 0x48008 : 0x88004;
          }
          pixel++;
        }""",
    )
    wires = [("3", "DIN"), ("3V3", "VDD"), ("GND", "VSS")]
    circuit = c3_circuit("wokwi-led-strip", {"pixels": "5"}, wires, program)
    circuit.run_until(MS)
    assert circuit.part("p").read_state()["pixels"] == ["#020103", "#040206", "#060309", "#08040c", "#0a050f"]
