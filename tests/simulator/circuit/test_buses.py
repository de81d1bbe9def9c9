"""A device that implements transactions works alike on a chip's hardware bus and on bit-banged pins."""

import pytest

from device_tools.simulate.recording import Recording
from simulator.circuit.i2c import I2cDevice
from simulator.circuit.spi import SpiDevice
from simulator.parts.part import Part


class Memory(Part, I2cDevice):
    """Reads back what was last written, plus one."""

    pins = ("VCC", "GND", "SDA", "SCL")

    def setup(self):
        self.take_power()
        self.i2c(self, int(self.number("address", 0x50)))
        self.data, self.stops = [], 0

    def i2c_write(self, data):
        self.data += data

    def i2c_read(self):
        return self.data.pop(0) + 1

    def i2c_stop(self):
        self.stops += 1


class Register(Part, SpiDevice):
    pins = ("CLK", "IN", "OUT")

    def setup(self):
        self.port, self.bits = self.spi(self, "CLK", "IN", "OUT"), 0

    def start(self):
        self.port.show()

    def spi_shift(self, bits, count):
        self.bits = (self.bits << count | bits) & 0xFF

    def spi_peek(self, count):
        return self.bits >> 8 - count


OWN = {"my-memory": Memory, "my-register": Register}
HARDWARE_I2C = """#include <Wire.h>
void talk(int address) {
  Wire.begin(); Wire.beginTransmission(address); Wire.write(0x7F); Wire.write(0xA4);
  if (Wire.endTransmission(false)) { Serial.println("nack"); return; }
  Wire.requestFrom(address, 2); Serial.println(Wire.read()); Serial.println(Wire.read());
}"""
BANGED_I2C = """
void line(int pin, bool high) { pinMode(pin, high ? INPUT : OUTPUT); }
bool clockBit(bool value) { line(A4, value); line(A5, 1); value = digitalRead(A4); line(A5, 0);
  return value; }
int clockByte(int value) { int in = 0; for (int n = 7; n >= 0;
  n--) in = in << 1 | clockBit(value >> n & 1); return in; }
void start() { line(A4, 1); line(A5, 1); line(A4, 0); line(A5, 0); }
bool put(int value) { clockByte(value); return !clockBit(1); }
void talk(int address) {
  start();
  if (put(address << 1)) {
    put(0x7F); put(0xA4); start(); put(address << 1 | 1);
    for (int last = 0; last < 2; last++) { Serial.println(clockByte(255)); clockBit(last); }
  } else Serial.println("nack");
  line(A4, 0); line(A5, 1); line(A4, 1);
}"""


@pytest.mark.parametrize("driver", [HARDWARE_I2C, BANGED_I2C], ids=["hardware", "bit-banged"])
def test_i2c(lab, driver):
    parts = {"a": "my-memory", "b": ("my-memory", {"address": "0x51"})}
    wires = "uno:A4=a:SDA=b:SDA uno:A5=a:SCL=b:SCL uno:7=b:VCC"
    setup = "talk(0x50); talk(0x52); talk(0x51); pinMode(7, OUTPUT); digitalWrite(7, HIGH); talk(0x51);"
    device = lab.start(parts, wires, setup, declarations=driver, own_parts=OWN).run_ms(20)
    assert device.lines() == ["128", "165", "nack", "nack", "128", "165"]
    assert device.circuit.part("a").stops == 1


def test_swapped_i2c_wires_get_no_answer(lab):
    device = lab.start(
        {"a": "my-memory"}, "uno:A5=a:SDA uno:A4=a:SCL", "talk(0x50);", "", HARDWARE_I2C, own_parts=OWN
    )
    assert device.run_ms(5).lines() == ["nack"]


HARDWARE_SPI = "#include <SPI.h>\nint swap(int value) { SPI.begin(); return SPI.transfer(value); }"
BANGED_SPI = """int swap(int value) {
  pinMode(11, OUTPUT); pinMode(13, OUTPUT); int in = 0;
  for (int n = 7; n >= 0; n--) {
    digitalWrite(11, value >> n & 1); in = in << 1 | digitalRead(12); digitalWrite(13, 1);
      digitalWrite(13, 0);
  }
  return in;
}"""
SWAPS = "Serial.println(swap(0xC1)); Serial.println(swap(0x35)); Serial.println(swap(7));"


@pytest.mark.parametrize("driver", [HARDWARE_SPI, BANGED_SPI], ids=["hardware", "bit-banged"])
@pytest.mark.parametrize(("back", "last"), [("b:OUT=uno:12", "193"), ("", "0")])
def test_a_chain_of_shift_registers(lab, driver, back, last):
    wires = f"uno:13=a:CLK=b:CLK uno:11=a:IN a:OUT=b:IN {back}"
    device = lab.start(
        {"a": "my-register", "b": "my-register"}, wires, SWAPS, "", driver, own_parts=OWN
    ).run_ms(5)
    assert device.lines() == ["0", "0", last]
    assert [device.circuit.part(each).bits for each in "ab"] == [7, 0x35]


def test_spi_looped_back_reads_what_it_sends(lab):
    assert lab.start({}, "uno:11=uno:12", SWAPS, "", HARDWARE_SPI).run_ms(5).lines() == ["193", "53", "7"]


@pytest.mark.parametrize("is_probed", [False, True])
@pytest.mark.parametrize(
    ("part", "wires", "clock", "talk", "edges"),
    [
        (
            "74hc595",
            "uno:5V=p:VCC=p:MR uno:GND=p:GND uno:11=p:DS uno:13=p:SHCP",
            "13",
            "SPI.begin(); SPI.transfer(0x5A);",
            16,
        ),
        (
            "board-ssd1306",
            "uno:5V=p:VCC uno:GND=p:GND uno:A4=p:SDA uno:A5=p:SCL",
            "A5",
            "Wire.begin(); Wire.beginTransmission(0x3C); Wire.endTransmission();",
            20,
        ),
    ],
    ids=["SPI", "I2C"],
)
def test_a_logic_analyzer_brings_a_buses_edges_and_a_vcd_says_when_it_lacks_them(
    lab, tmp_path, part, wires, clock, talk, edges, is_probed
):
    wires += f" uno:{clock if is_probed else 2}=probe:D0"
    headers = "#include <SPI.h>\n#include <Wire.h>"
    device = lab.start({"p": part, "probe": "logic-analyzer"}, wires, talk, "", headers)
    recording = Recording(device.circuit)
    assert device.run_ms(5).read_state("probe")["D0_edges"] == edges * is_probed
    notes = recording.write_vcd(tmp_path / "pins.vcd")
    assert ["wokwi-logic-analyzer" in note for note in notes] == [True] * (not is_probed)
