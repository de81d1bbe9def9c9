import pytest

from tests.simulator.parts.inputs import Bench, is_idle, powered

READ = """pinMode(2, OUTPUT); delay(20); pinMode(2, INPUT);
byte data[5];
noInterrupts(); pulseIn(2, HIGH, 1000);
for (int n = 0; n < 40; n++) data[n / 8] = data[n / 8] << 1 | pulseIn(2, HIGH, 1000) > 45;
interrupts();
for (byte each : data) Serial.println(each);"""
WIRES = "uno:2=p:SDA" + powered("p")


@pytest.mark.parametrize(
    ("kind", "temperature", "humidity", "data"),
    [
        ("dht22", 35.1, 65.2, [2, 140, 1, 95, 238]),
        ("dht22", -10.1, 100, [3, 232, 128, 101, 208]),
        ("dht11", 23.4, 60.7, [61, 0, 23, 4, 88]),
    ],
)
def test_firmware_reads_five_bytes(lab, kind, temperature, humidity, data):
    device = lab.start({"p": (kind, {"humidity": humidity})}, WIRES, READ)
    device.set_control("p", "temperature", temperature)
    assert list(map(int, device.run_ms(30).lines())) == data
    assert not device.circuit.findings
    assert is_idle(device.circuit)


def test_a_dht11_ignores_the_start_signal_of_a_dht22():
    bench = Bench("dht11", WIRES).hold("2", 0, 1100).hold("2", None, 10_000)
    assert bench.part.state() == {"readings": 0}
    assert "shorter than 18 ms" in bench.findings


@pytest.mark.parametrize(("interval_ms", "is_reported"), [(2000, False), (500, True)])
def test_reading_too_often_is_reported(interval_ms, is_reported):
    bench = Bench("dht22", WIRES)
    for _ in range(3):
        bench.hold("2", 0, 1000).hold("2", None).run_ms(interval_ms)
    assert bench.part.state() == {"readings": 3}
    assert ("more often than every 2 s" in bench.findings) == is_reported


def test_it_answers_only_while_a_pin_powers_it():
    bench = Bench("dht22", "uno:2=p:SDA uno:3=p:VCC uno:GND=p:GND")
    for volts, readings in [(0, 0), (3.3, 1)]:
        bench.hold("3", volts, 10).hold("2", 0, 1000).hold("2", None, 10_000)
        assert bench.part.state() == {"readings": readings}


def test_a_bad_checksum_can_be_asked_for(lab):
    data = list(map(int, lab.start({"p": ("dht22", {"badChecksum": 1})}, WIRES, READ).run_ms(30).lines()))
    assert data == [1, 144, 0, 240, (sum(data[:4]) + 1) % 256]
