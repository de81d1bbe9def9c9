"""The ADCs of each chip, and the ESP32's DACs, on a real circuit."""

import pytest

from simulator.errors import NotSimulated
from tests.simulator.esp32.bus_rig import BusRig
from tests.simulator.esp32.rig import BOARDS, c3_program

PADS = {"esp32": (34, 6), "esp32-c3": (3, 3), "esp32-s3": (4, 3)}
"""A GPIO and its channel of ADC1."""
SENS, PAD_DAC1, DAC_CTRL1 = 0x3FF48800, 0x3FF48484, 0x3FF48898
DONE, START, DAC_ON = 1 << 16, 1 << 17, 1 << 18 | 1 << 17 | 1 << 10


class Converter(BusRig):
    def convert(self, channel, attenuation, bits=12):
        if self.board == "esp32-c3":
            self.write(0x6004004C, 1 << 31)
            for start in (0, 1 << 29):
                self.write(0x60040020, 1 << 31 | channel << 25 | attenuation << 23 | start)
            assert self.wait_until(lambda: self.read(0x60040044) >> 31) == 6
            return self.read(0x6004002C)
        control, attenuations = (
            (SENS + 0x54, SENS + 0x34) if self.board == "esp32" else (0x6000880C, 0x60008814)
        )
        if self.board == "esp32":
            self.write(SENS, 1 << 28 | bits - 9 << 16)
        self.write(attenuations, attenuation << 2 * channel)
        for start in (0, START):
            self.write(control, 1 << 19 + channel | start)
        assert self.wait_until(lambda: self.read(control) & DONE) == 6
        return self.read(control) & 0xFFFF

    def read_at(self, volts, attenuation, bits=12):
        pad, channel = PADS[self.board]
        self.circuit.boards[0].chip_pins[f"GPIO{pad}"].hold(volts)
        return self.run_us(1).convert(channel, attenuation, bits)


# Counts for which ESP-IDF's own calibration, in MicroPython 1.22, gave these volts to within 3 mV.
@pytest.mark.parametrize(
    ("board", "counts"),
    [
        ("esp32", (1806, 1351, 2066, 1872, 3237)),
        ("esp32-c3", (2511, 1828, 2679, 2421, 4050)),
        ("esp32-s3", (2106, 1579, 2244, 1976, 3314)),
    ],
)
def test_counts_follow_the_chip_s_curve_at_each_attenuation(board, counts):
    rig = Converter(board)
    points = ((0.5, 0), (0.5, 1), (1.0, 2), (1.65, 3), (2.7, 3))
    assert tuple(rig.read_at(volts, attenuation) for volts, attenuation in points) == counts


@pytest.mark.parametrize("board", BOARDS)
def test_the_ends_of_the_supply_read_as_the_ends_of_the_range(board):
    rig = Converter(board)
    assert [rig.read_at(0, 3), rig.read_at(3.3, 3), rig.read_at(1.2, 0)] == [0, 4095, 4095]


def test_the_esp32_has_fewer_bits_on_request():
    rig = Converter("esp32")
    assert rig.read_at(1.0, 3, bits=9) == rig.read_at(1.0, 3) >> 3 > 0


def test_a_dac_gives_its_voltage_until_it_is_switched_off():
    rig = Converter("esp32", {"r": ("resistor", {"value": "100000"})}, "b:25=b:34=r:1 r:2=b:GND")
    expected = Converter("esp32").read_at(3.3 * 100 / 255, 3)
    rig.write(PAD_DAC1, DAC_ON | 100 << 19)
    assert rig.run_us(1).convert(6, 3) == pytest.approx(expected, abs=1)
    rig.write(PAD_DAC1, 100 << 19)
    assert rig.run_us(1).convert(6, 3) == 0


@pytest.mark.parametrize(("control", "name"), [(1 << 16, "cosine generator"), (1 << 22, "the DAC with DMA")])
def test_a_dac_s_other_sources_are_refused_by_name(control, name):
    rig = Converter("esp32")
    rig.write(DAC_CTRL1, control)
    with pytest.raises(NotSimulated, match=name):
        rig.write(PAD_DAC1, DAC_ON)


def test_the_touch_and_hall_sensors_are_refused_by_name():
    rig = Converter("esp32")
    with pytest.raises(NotSimulated, match="the touch sensor"):
        rig.read(SENS + 0x70)
    rig.write(0x3FF48478, 1 << 31)
    with pytest.raises(NotSimulated, match="the Hall sensor"):
        rig.convert(0, 0)


@pytest.mark.parametrize(("board", "control"), [("esp32-c3", 0x60040058), ("esp32-s3", 0x60008850)])
@pytest.mark.parametrize(("setting", "offset"), [(15, 0), (7, -1), (11, 1)])
def test_the_chip_is_at_room_temperature_in_each_range(board, control, setting, offset):
    rig = Converter(board)
    rig.write(0x6000E000, 1 << 24 | setting << 16 | 0x0669)
    assert round(0.4386 * (rig.read(control) & 0xFF) - 27.88 * offset - 20.52) == 27


PROGRAM = """
  for (;;) {
    REG(0x6004004C) = 1u << 31;
    REG(0x60040020) = 1u << 31 | 3 << 25 | 3 << 23; REG(0x60040020) |= 1 << 29;
    while (!REG(0x60040044)) {}
    REG(0x3FC90000) = REG(0x6004002C);
  }
"""


def test_a_program_follows_a_potentiometer():
    rig = BusRig("esp32-c3", {"p": "potentiometer"}, "b:3=p:SIG", c3_program(PROGRAM), powered="p")
    rig.circuit.part("p").set_control("position", 0.5)
    assert rig.run_us(200).read(0x3FC90000) == Converter("esp32-c3").read_at(1.65, 3)
