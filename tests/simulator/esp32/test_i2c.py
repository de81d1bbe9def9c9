"""The I2C master of each chip, on a real circuit, with whole bytes and with edges."""

import pytest

from simulator.errors import NotSimulated
from tests.simulator.esp32.bus_rig import BusRig
from tests.simulator.esp32.rig import BOARDS, c3_program

SDA, SCL = 4, 5
WIRES = "b:4=m:SDA b:5=m:SCL"
CTR, SR, DATA, INT_RAW, INT_CLR, INT_ENA, COMD = 0x04, 0x08, 0x1C, 0x20, 0x24, 0x28, 0x58
END_DETECT, LOST, COMPLETE, TIME_OUT, NACKED = 1 << 3, 1 << 5, 1 << 7, 1 << 8, 1 << 10
ENDINGS = END_DETECT | LOST | COMPLETE | TIME_OUT | NACKED
MPU, WHO_AM_I = 0x68 << 1, 0x75
every_chip = pytest.mark.parametrize("board", BOARDS)
both_ways = pytest.mark.parametrize("by_edges", [False, True], ids=["bytes", "edges"])


class Master(BusRig):
    """At 100 kHz, with a timeout of about 200 µs."""

    def __init__(self, board, by_edges=False):
        analyzer = " b:5=la:D0 b:4=la:D1 b:GND=la:GND" * by_edges
        parts = {"m": "mpu6050"} | ({"la": "logic-analyzer"} if by_edges else {})
        super().__init__(board, parts, WIRES + analyzer, powered="m")
        self.base, signal = {"esp32": (0x3FF53000, 29), "esp32-c3": (0x60013000, 53)}.get(
            board, (0x60013000, 89)
        )
        self.route(SCL, signal, signal, is_open_drain=True)
        self.route(SDA, signal + 1, signal + 1, is_open_drain=True)
        if board == "esp32":
            codes, half, settings = (0, 1, 2, 3, 4), 400, {0x38: 392, 0x0C: 16_000}
        else:
            codes, half, settings = (6, 1, 3, 2, 4), 200, {0x38: 98 << 9 | 102, 0x0C: 32 | 13}
        self.START, self.WRITE, self.READ, self.STOP, self.END = (code << 11 for code in codes)
        self.WRITE |= 1 << 8
        settings |= dict.fromkeys((0x00, 0x40, 0x44, 0x48, 0x4C), half - 1) | {0x30: half // 4, CTR: 0x13}
        for offset, value in settings.items():
            self.write(self.base + offset, value)

    def begin(self, data, *commands):
        for byte in data:
            self.write(self.base + DATA, byte)
        for index, command in enumerate(commands):
            self.write(self.base + COMD + 4 * index, command)
        self.write(self.base + INT_CLR, 0xFFFF)
        self.write(self.base + CTR, 0x33)

    def ending(self):
        return self.read(self.base + INT_RAW) & ENDINGS

    def run(self, data, *commands):
        self.begin(data, *commands)
        self.took_us = self.wait_until(self.ending, 5)
        return self.ending()

    def received(self):
        return [self.read(self.base + DATA) for _ in range(self.read(self.base + SR) >> 8 & 63)]

    def registers(self, first, count):
        reads = [self.READ | count - 1, self.READ | 1 << 10 | 1]
        commands = [self.START, self.WRITE | 2, self.START, self.WRITE | 1, *reads, self.STOP]
        assert self.run([MPU, first, MPU | 1], *commands) == COMPLETE
        return self.received()

    @property
    def is_busy(self):
        return bool(self.read(self.base + SR) & 1 << 4)


@every_chip
@both_ways
def test_it_writes_and_reads_a_sensor_in_the_time_of_its_clock(board, by_edges):
    rig = Master(board, by_edges)
    assert rig.run([MPU, 0x19, 0xA5, 0x03], rig.START, rig.WRITE | 4, rig.STOP) == COMPLETE
    assert rig.took_us == 5 + 4 * 90 + 15
    assert rig.read(rig.base + COMD + 4) >> 31
    assert rig.registers(0x19, 2) == [0xA5, 0x03]
    assert rig.took_us == 5 + 2 * 90 + 15 + 3 * 90 + 15
    assert rig.registers(WHO_AM_I, 1) == [0x68]
    assert not rig.is_busy
    assert not rig.circuit.findings


@every_chip
@both_ways
def test_an_address_that_nobody_has_ends_the_list_with_a_stop_and_an_interrupt(board, by_edges):
    rig = Master(board, by_edges)
    rig.write(rig.base + INT_ENA, NACKED)
    assert rig.run([0x50 << 1, 1, 2], rig.START, rig.WRITE | 3, rig.STOP) == NACKED | COMPLETE
    assert rig.is_asking("I2C0")
    assert (rig.read(rig.base + SR) >> 18 & 63, rig.is_busy) == (2, False)
    rig.write(rig.base + 0x18, 1 << 13)
    assert rig.registers(WHO_AM_I, 1) == [0x68]
    assert not rig.is_asking("I2C0")


@every_chip
@both_ways
def test_end_holds_the_bus_for_the_next_list(board, by_edges):
    rig = Master(board, by_edges)
    assert rig.run([MPU, 0x19], rig.START, rig.WRITE | 2, rig.END) == END_DETECT
    assert rig.run_us(1000).is_busy
    assert rig.run([0x42], rig.WRITE | 1, rig.STOP) == COMPLETE
    assert rig.registers(0x19, 1) == [0x42]


@both_ways
def test_an_empty_or_a_full_fifo_holds_the_clock(by_edges):
    rig = Master("esp32-c3", by_edges)
    rig.begin([MPU, 0x19], rig.START, rig.WRITE | 3, rig.STOP)
    assert not rig.run_us(1000).ending()
    rig.write(rig.base + DATA, 0x37)
    assert rig.run_us(110).ending() == COMPLETE
    commands = [rig.START, rig.WRITE | 2, rig.START, rig.WRITE | 1, rig.READ | 39, rig.READ | 1 << 10 | 1]
    rig.begin([MPU, 0x19, MPU | 1], *commands, rig.STOP)
    assert not rig.run_us(5000).ending()
    first = rig.received()
    assert (first[0], len(first)) == (0x37, 32)
    assert rig.run_us(800).ending() == COMPLETE
    assert len(rig.received()) == 8


@every_chip
@both_ways
@pytest.mark.parametrize(("pad", "ending"), [(SCL, TIME_OUT), (SDA, LOST)])
def test_a_line_that_is_held_low_is_an_error(board, by_edges, pad, ending):
    rig = Master(board, by_edges)
    rig.circuit.boards[0].chip_pins[f"GPIO{pad}"].hold(0)
    assert rig.run_us(1).run([MPU], rig.START, rig.WRITE | 1, rig.STOP) == ending
    assert rig.took_us in ((200, 205) if pad == SCL else (0,))


def test_a_slave_can_stretch_the_clock():
    rig = Master("esp32-s3", by_edges=True)
    clock = rig.circuit.boards[0].chip_pins[f"GPIO{SCL}"]
    rig.begin([MPU, 0x19, 0x5A], rig.START, rig.WRITE | 3, rig.STOP)
    rig.run_us(97)
    clock.hold(0)
    rig.run_us(103)
    clock.hold(None)
    assert rig.wait_until(rig.ending) == 2 * 90 - 5 + 15
    assert rig.registers(0x19, 1) == [0x5A]


def test_clearing_the_bus_sends_its_pulses_and_then_a_start_that_came_meanwhile():
    rig = Master("esp32-c3")
    edges = rig.run_us(1).watch(SCL)
    rig.write(rig.base + 0x80, 9 << 1 | 1)
    assert rig.registers(WHO_AM_I, 1) == [0x68]
    assert [level for _, level in edges] == [0, 1] * 10
    assert not rig.read(rig.base + 0x80) & 1


@every_chip
def test_the_slave_mode_is_refused_by_name(board):
    rig = Master(board)
    rig.write(rig.base + CTR, 0x23)
    assert "I2C0 was started with MS_MODE clear" in rig.circuit.findings[0]
    with pytest.raises(NotSimulated, match="I2C0 as an I2C slave"):
        rig.write(rig.base + 0x10, 0x28)


PROGRAM = """
  for (u32 pad = 4; pad < 6; pad++) {
    REG(0x60004074 + 4 * pad) = 4; REG(0x60004554 + 4 * pad) = 58 - pad;
    REG(0x60004154 + 4 * (58 - pad)) = 64 | pad; REG(0x60009004 + 4 * pad) = 0x1300;
  }
  I2C(0) = 49; I2C(0x38) = 50; I2C(0x0C) = 32 | 12; I2C(4) = 0x13; I2C(0x28) = 1 << 7;
  attach(29, finished);
  for (u32 address = 8; address < 120; address++) {
    I2C(0x1C) = address << 1; I2C(0x58) = 6 << 11; I2C(0x5C) = 1 << 11 | 0x101; I2C(0x60) = 2 << 11;
    flags = 0; I2C(4) |= 1 << 5;
    while (!flags) {}
    if (!(flags & 1 << 10)) found[count++] = address;
  }
"""
DECLARATIONS = """
#define I2C(offset) REG(0x60013000 + (offset))
#define found ((volatile u32 *)0x3FC90004)
#define count REG(0x3FC90000)
static volatile u32 flags;
static void finished(void) { flags = I2C(0x20); I2C(0x24) = flags; }
"""


def test_a_program_scans_the_bus_by_interrupts():
    parts = {"m": "mpu6050", "o": "board-ssd1306"}
    program = c3_program(PROGRAM, DECLARATIONS)
    rig = BusRig("esp32-c3", parts, WIRES + " b:4=o:SDA b:5=o:SCL", program, powered="m o").run_ms(5)
    assert [rig.read(0x3FC90000 + 4 * index) for index in range(3)] == [2, 0x3C, 0x68]
