import pytest

from tests.circuits import wire
from tests.simulator.parts.inputs import Bench, powered

BANGED = """int next(int) {
  int in = 0; pinMode(13, OUTPUT);
  for (int n = 0; n < 8; n++) { in = in << 1 | digitalRead(12); digitalWrite(13, 1); digitalWrite(13, 0); }
  return in;
}"""
HARDWARE = "#include <SPI.h>\nint next(int) { return SPI.transfer(0); }"
BEGIN = "SPI.begin(); SPI.beginTransaction(SPISettings(1000000, MSBFIRST, SPI_MODE2));"
READ = "pinMode(9, OUTPUT); digitalWrite(9, 1); for (int n = 0; n < 3; n++) Serial.println(next(0));"


def inputs(part_id, value):
    return "".join(f" uno:{'5V' if value >> n & 1 else 'GND'}={part_id}:D{n}" for n in range(8))


@pytest.mark.parametrize(
    ("driver", "begin"), [(BANGED, ""), (HARDWARE, BEGIN)], ids=["bit-banged", "hardware"]
)
@pytest.mark.parametrize(("output", "flipped"), [("Q7", 0), ("Q7_N", 0xFF)])
def test_firmware_reads_a_chain(lab, driver, begin, output, flipped):
    wires = f"uno:12=a:{output} b:Q7=a:DS uno:5V=b:DS uno:13=a:CP=b:CP uno:9=a:PL=b:PL uno:GND=a:CE=b:CE"
    wires += inputs("a", 0xC5) + inputs("b", 0x1E) + powered("a", "b")
    device = lab.start({"a": "74hc165", "b": "74hc165"}, wires, begin + READ, "", driver)
    assert [int(line) ^ flipped for line in device.run_ms(5).lines()] == [0xC5, 0x1E, 0xFF]
    assert not device.circuit.findings


def test_it_follows_its_inputs_only_while_loading_and_ce_gates_the_clock():
    bench = Bench("74hc165", "uno:2=p:PL uno:3=p:CP uno:4=p:CE uno:5=p:D0" + powered("p"))
    steps = [("5", 5, 1), ("2", 5, 1), ("5", 0, 1), ("3", 5, 2), ("4", 5, 2), ("3", 0, 2), ("3", 5, 2)]
    for pin, volts, value in [*steps, ("3", 0, 2), ("4", 0, 2), ("4", 5, 4)]:
        assert bench.hold(pin, volts, 1).part.state() == {"value": value}


def test_floating_inputs_are_reported():
    circuit = wire({"p": "74hc165", "b": "pushbutton"}, "uno:2=p:PL uno:3=p:CP p:D3=b:1" + powered("p"))
    circuit.boards[0].chip_pin("2").hold(5)
    circuit.run_until(1)
    assert [each[:15] for each in circuit.findings] == ["p: CE is not wi", "p: D3 floated a"]


def test_a_floating_input_has_no_steady_level():
    circuit = wire({"p": "74hc165", "b": "pushbutton"}, "uno:2=p:PL p:D3=b:1 b:2=uno:5V" + powered("p"))
    values = set()
    for volts in (5, 0, 5, 0, 5):
        circuit.boards[0].chip_pin("2").hold(volts)
        circuit.run_until(circuit.now_ns + 1000)
        values |= {circuit.part("p").state()["value"]} if volts else set()
    assert values == {0, 8}
