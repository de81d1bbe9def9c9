"""A served ESP32 sketch talks through its port."""

import serial

from device_tools.serving.board import ServedBoard
from device_tools.simulate.prepare import prepare

SKETCH = """void setup() { Serial.begin(115200); Serial.println("up"); }
void loop() { if (Serial.available()) Serial.write(Serial.read() + 1); }"""


def test_each_connection_restarts_it_and_reaches_its_serial_port(tmp_path):
    (tmp_path / "echo.ino").write_text(SKETCH)
    with ServedBoard(prepare(tmp_path, board="esp32")) as served:
        for _ in range(2):
            with serial.serial_for_url(served.url, timeout=30) as port:
                port.write(b"HAL")
                assert port.read_until(b"IBM").endswith(b"IBM")
            served.unplug()
            served.plug()
        assert not served.notes
