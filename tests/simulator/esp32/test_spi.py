"""The SPI master of each chip, by registers and by DMA, on a real circuit."""

import hashlib
import struct
from typing import NamedTuple

import pytest

from simulator.errors import NotSimulated
from tests.simulator.esp32.bus_rig import BusRig
from tests.simulator.esp32.rig import BOARDS, c3_program

SCK, MOSI, MISO, CS = 4, 5, 18, 19
DUPLEX, SEND, KEEP, DUMMY, ADDRESS, COMMAND = 1, 1 << 27, 1 << 28, 1 << 29, 1 << 30, 1 << 31
BOTH = DUPLEX | SEND | KEEP
OWNED, EOF = 1 << 31, 1 << 30
every_chip = pytest.mark.parametrize("board", BOARDS)
both_ways = pytest.mark.parametrize("by_edges", [False, True], ids=["bytes", "edges"])


class Chip(NamedTuple):
    base: int
    signals: tuple[int, int, int, int]
    out_link: int
    in_link: int
    CLOCK: int = 0x0C
    USER: int = 0x10
    PIN: int = 0x20
    W0: int = 0x98
    USR: int = 1 << 24
    CK_OUT_EDGE: int = 1 << 9


CHIPS = {
    "esp32": Chip(
        0x3FF64000, (8, 10, 9, 11), 0x3FF64104, 0x3FF64108, 0x18, 0x1C, 0x34, 0x80, 1 << 18, 1 << 7
    ),
    "esp32-c3": Chip(0x60024000, (63, 65, 64, 68), 0x6003F1A0, 0x6003F140),
    "esp32-s3": Chip(0x60024000, (101, 103, 102, 110), 0x6003F140, 0x6003F0E0),
}
"""The links are those of GDMA channel 1."""
REGISTER_PARTS = {"r": "74hc595"}
REGISTER_WIRES = "b:4=r:SHCP b:5=r:DS b:19=r:STCP b:18=r:Q7S b:GND=r:OE b:3V3=r:MR"


class Master(BusRig):
    """At 1 MHz. A 74HC595 gives back each byte during the next, and its latch is the select."""

    def __init__(self, board, by_edges=False, parts=REGISTER_PARTS, wires=REGISTER_WIRES):
        if by_edges:
            parts, wires = parts | {"la": "logic-analyzer"}, wires + " b:4=la:D0 b:GND=la:GND"
        super().__init__(board, parts, wires, powered="r" * ("r" in parts))
        chip = self.chip = CHIPS[board]
        clock, mosi, miso, select = chip.signals
        self.route(SCK, clock)
        self.route(MOSI, mosi, mosi)
        self.route(MISO, source=miso)
        self.route(CS, select)
        self.set(chip.CLOCK, 9 << 18 | 7 << 12)
        if board != "esp32":
            self.set(0xE8, 7)
            # ESP-IDF leaves the unused bits of CLOCK to chance.
            self.set(chip.CLOCK, self.get(chip.CLOCK) | 0x1FF << 22)
        self.run_us(1)

    def set(self, offset, value):
        self.write(self.chip.base + offset, value)

    def get(self, offset):
        return self.read(self.chip.base + offset)

    def transact(self, bits, user=BOTH, step_us=1):
        for offset in (0x28, 0x2C) if self.board == "esp32" else (0x1C,):
            self.set(offset, bits - 1)
        self.set(self.chip.USER, user)
        self.set(0, self.chip.USR)
        self.took_us = self.wait_until(lambda: not self.get(0), step_us)

    def transfer(self, data, user=BOTH, bits=None):
        words = range(0, len(data), 4)
        for at in words:
            self.set(self.chip.W0 + at, int.from_bytes(data[at : at + 4], "little"))
        self.transact(bits or 8 * len(data), user)
        return b"".join(self.get(self.chip.W0 + at).to_bytes(4, "little") for at in words)[: len(data)]

    def start_link(self, at, buffers, *, is_in):
        """Writes descriptors for these addresses and sizes."""
        for number, (address, size) in enumerate(buffers, 1):
            is_last = number == len(buffers)
            word = OWNED | size | (0 if is_in else size << 12 | EOF * is_last)
            descriptor = struct.pack("<3I", word, address, 0 if is_last else at + 12 * number)
            self.machine.bus.write_bytes(at + 12 * (number - 1), descriptor)
        link = self.chip.in_link if is_in else self.chip.out_link
        if self.board == "esp32":
            self.write(link, 1 << 29 | at & 0xFFFFF)
        else:
            self.write(link + (0x20 if self.board == "esp32-c3" else 0x28), 0)
            self.write(link, 1 << 21 + is_in | at & 0xFFFFF)
            self.set(0x30, self.get(0x30) | 1 << 28 - is_in)


def on_the_wire(board, send, mode=0):
    """The bits on MOSI at the edges that this mode samples on, while the select is low."""
    rig = Master(board, parts={"la": "logic-analyzer"}, wires="b:4=la:D0 b:5=la:D1 b:19=la:D2 b:GND=la:GND")
    rig.set(rig.chip.PIN, 6 | mode // 2 << 29)
    rig.run_us(1)
    clock, data, select = rig.watch(SCK), rig.watch(MOSI), rig.watch(CS)
    send(rig)
    assert [level for _, level in select] == [0, 1]
    assert select[0][0] < clock[0][0] < clock[-1][0] < select[1][0]
    assert clock[-1][1] == mode // 2
    times = [at for at, level in clock if level == (mode in (0, 3))]
    assert not set(times) & {at for at, _ in data}
    return "".join(str([0, *(level for at, level in data if at < each)][-1]) for each in times)


@every_chip
@both_ways
def test_it_sends_and_receives_through_its_buffer_in_the_time_of_its_clock(board, by_edges):
    rig = Master(board, by_edges)
    assert rig.transfer(b"\x12\xa5\x3c\x81\x7e") == b"\x00\x12\xa5\x3c\x81"
    assert (rig.took_us, rig.state("r")["value"]) == (41, 0x7E)
    assert rig.transfer(b"\x55", SEND) == b"\x55"
    assert rig.transfer(b"\xff", KEEP) == b"\x55"
    assert not rig.circuit.findings


@every_chip
@pytest.mark.parametrize("mode", range(4))
def test_each_mode_has_its_edges(board, mode):
    def send(rig):
        rig.transfer(b"\xc5", SEND | rig.chip.CK_OUT_EDGE * (mode in (1, 2)))

    assert on_the_wire(board, send, mode) == "11000101"


@every_chip
def test_the_phases_follow_each_other_and_need_not_be_whole_bytes(board):
    def send(rig):
        rig.set(rig.chip.USER + 8, 9 << 28 | 0x40F0)
        rig.set(rig.chip.USER + 4, 4 << (26 if board == "esp32" else 27) | 2)
        rig.set(4, 0b10011 << 27)
        rig.transfer(b"\xff\xa0", COMMAND | ADDRESS | DUMMY | SEND, bits=11)

    assert on_the_wire(board, send) == "1111000001" + "10011" + "000" + "11111111101"


@every_chip
@both_ways
def test_the_lowest_bit_can_come_first_either_way(board, by_edges):
    rig = Master(board, by_edges)
    writing, reading = (1 << 25, 1 << 23) if board == "esp32-s3" else (1 << 26, 1 << 25)
    rig.set(8, writing)
    assert rig.transfer(b"\x03\x01")[1] == 0xC0
    assert rig.state("r")["value"] == 0x80
    rig.set(8, reading)
    assert rig.transfer(b"\x03\x01")[1] == 0xC0
    assert rig.state("r")["value"] == 0x01


@every_chip
def test_the_select_can_be_kept_active_or_left_out(board):
    rig = Master(board)
    rig.set(rig.chip.PIN, 1 << 30 | 6)
    rig.transfer(b"\x21")
    assert rig.state("r")["value"] == 0
    rig.set(rig.chip.PIN, 6)
    assert rig.run_us(1).state("r")["value"] == 0x21
    rig.set(rig.chip.PIN, 7)
    rig.transfer(b"\x43")
    assert rig.state("r")["value"] == 0x21


@both_ways
def test_a_transaction_stands_still_in_a_light_sleep(by_edges):
    rig = Master("esp32-c3", by_edges)
    spi = rig.soc.peripherals["SPI2"]
    for offset, value in ((rig.chip.W0, 0x6B00), (0x1C, 15), (rig.chip.USER, SEND), (0, rig.chip.USR)):
        rig.set(offset, value)
    spi.pause(rig.run_us(5).machine.now())
    spi.resume(rig.run_us(100).machine.now())
    assert rig.wait_until(lambda: not rig.get(0)) == 12
    assert rig.state("r")["value"] == 0x6B


@every_chip
def test_a_wire_from_mosi_to_miso_gives_back_what_was_sent(board):
    assert Master(board, parts={}, wires="b:5=b:18").transfer(b"\x96\x0f") == b"\x96\x0f"


@every_chip
def test_the_end_of_a_transaction_interrupts_and_so_does_the_driver_s_own_flag(board):
    rig = Master(board)
    enable, clear, again = {
        "esp32": ((0x38, 1 << 9), (0x38, 1 << 9), (0x38, 1 << 9 | 1 << 4)),
        "esp32-c3": ((0x34, 1 << 12), (0x3C, 0), (0x3C, 1 << 12)),
        "esp32-s3": ((0x34, 1 << 12), (0x38, 1 << 12), (0x44, 1 << 12)),
    }[board]
    asked = []
    for step in (enable, None, clear, again):
        rig.set(*step) if step else rig.transfer(b"\x01")
        asked.append(rig.is_asking("SPI2"))
    assert asked == [False, True, False, True]


@every_chip
@both_ways
def test_dma_follows_its_lists_each_way(board, by_edges):
    rig = Master(board, by_edges)
    ram, bus, data = rig.facts.ram, rig.machine.bus, bytes(range(7, 157))
    bus.write_bytes(ram + 0x100, data[:70])
    bus.write_bytes(ram + 0x200, data[70:])
    rig.start_link(ram, [(ram + 0x100, 70), (ram + 0x200, 80)], is_in=False)
    rig.start_link(ram + 0x40, [(ram + 0x300, 100), (ram + 0x400, 100)], is_in=True)
    rig.transact(8 * 150, step_us=100)
    assert bus.read_bytes(ram + 0x300, 100) + bus.read_bytes(ram + 0x400, 51) == b"\0" + data[:-1] + b"\0"
    assert (rig.read(ram + 0x40), rig.read(ram + 0x4C)) == (100 << 12 | 100, EOF | 50 << 12 | 100)
    assert (rig.took_us, rig.state("r")["value"]) == (1300, data[-1])
    flags = {"esp32": {0x3FF64114: 0x1E8}, "esp32-c3": {0x6003F010: 0x11B}}
    for address, value in flags.get(board, {0x6003F0C8: 3, 0x6003F128: 11}).items():
        assert rig.read(address) == value


@every_chip
def test_a_buffer_that_dma_cannot_reach_is_reported(board):
    rig = Master(board)
    rig.machine.bus.write_bytes(0x50000000, b"\x99" * 4)
    rig.start_link(rig.facts.ram, [(0x50000000, 4)], is_in=False)
    rig.transact(32, SEND)
    assert rig.state("r")["value"] == 0
    assert "DMA was given the address 0x50000000" in rig.circuit.findings[0]


@pytest.mark.parametrize(("board", "in_conf"), [("esp32-c3", 0x6003F130), ("esp32-s3", 0x6003F0C0)])
def test_the_gdma_copies_memory(board, in_conf):
    rig = Master(board)
    ram = rig.facts.ram
    rig.machine.bus.write_bytes(ram + 0x100, b"from here to there")
    rig.write(in_conf, 1 << 4)
    rig.start_link(ram + 0x40, [(ram + 0x300, 32)], is_in=True)
    rig.start_link(ram, [(ram + 0x100, 18)], is_in=False)
    assert rig.machine.bus.read_bytes(ram + 0x300, 19) == b"from here to there\0"
    assert rig.read(rig.chip.in_link + 8) == ram + 0x40


@pytest.mark.parametrize(("board", "peri_sel"), [("esp32-c3", 0x6003F1C0), ("esp32-s3", 0x6003F168)])
def test_the_gdma_feeds_the_sha_block(board, peri_sel):
    rig, message = Master(board), bytes(range(183))
    ram, sha = rig.facts.ram, 0x6003B000
    rig.machine.bus.write_bytes(ram + 0x100, message + b"\x80" + (8 * len(message)).to_bytes(8))
    rig.start_link(ram, [(ram + 0x100, 192)], is_in=False)
    for address, value in (
        (peri_sel, 7),
        (sha, 2),
        (sha + 0x0C, 2),
        (sha + 0x1C, 1),
        (sha + 0x0C, 1),
        (sha + 0x20, 1),
    ):
        rig.write(address, value)
    digest = struct.pack("<8I", *(rig.read(sha + 0x40 + 4 * word) for word in range(8)))
    assert digest == hashlib.sha256(message).digest()


@every_chip
def test_a_bus_of_three_wires_lets_go_of_mosi_to_read_it(board):
    rig = Master(board, parts={"p": ("resistor", {"value": "10000"})}, wires="b:5=p:1 b:3V3=p:2")
    assert rig.transfer(b"\x00", SEND | KEEP | 1 << (16 if board == "esp32" else 17)) == b"\xff"
    assert rig.took_us == 17


@pytest.mark.parametrize(("client", "name"), [(8, "the ADC in continuous mode"), (3, "I2S0 with DMA")])
def test_dma_for_what_is_not_simulated_is_refused_by_name(client, name):
    rig = Master("esp32-c3")
    rig.write(0x6003F0A0, client)
    with pytest.raises(NotSimulated, match=name):
        rig.write(0x6003F080, 1 << 22 | 0x90000)


@every_chip
def test_the_slave_mode_and_more_data_lines_are_refused_by_name(board):
    rig = Master(board)
    with pytest.raises(NotSimulated, match="SPI2 as an SPI slave"):
        rig.set(*((0x38, 1 << 30) if board == "esp32" else (0xE0, 1 << 26)))
    with pytest.raises(NotSimulated, match="SPI2 with two, four or eight data lines"):
        rig.transfer(b"\x01", SEND | 1 << 13)


PROGRAM = """
  REG(0x6000901C) = REG(0x60009020) = REG(0x6000902C) = 2 << 12;  /* GPIO6, 7 and 10, past the matrix. */
  SPI(0xE8) = 7; SPI(0x0C) = 7 << 12; SPI(0x10) = 1 << 27; SPI(0x1C) = 15;
  send(0x0C, 1); send(0x0B, 7);
  for (u32 row = 1; row <= 8; row++) send(row, (1 << row) - 1);
"""
DECLARATIONS = """
#define SPI(offset) REG(0x60024000 + (offset))
static void send(u32 address, u32 value) {
  SPI(0x98) = address | value << 8;
  SPI(0) = 1 << 23; while (SPI(0)) {}
  SPI(0) = 1 << 24; while (SPI(0)) {}
}
"""


def test_a_program_draws_on_a_max7219():
    wires = "b:6=m:CLK b:7=m:DIN b:10=m:CS"
    rig = BusRig("esp32-c3", {"m": "max7219-matrix"}, wires, c3_program(PROGRAM, DECLARATIONS), powered="m")
    assert rig.run_ms(1).state("m")["count"] == 36
