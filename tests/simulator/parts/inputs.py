"""What the tests of the input parts share."""

from simulator.support.clock import NEVER_NS
from tests.circuits import Running, wire

US = 1000
SAY = "#define say Serial.println\n"
REGISTERS = f"""{SAY}#include <Wire.h>
int address = 0x68;
void put(int at, const char *bytes, int count = 1) {{
  Wire.beginTransmission(address); Wire.write(at); Wire.write(bytes, count); Wire.endTransmission();
}}
void dump(int at, int count = 1) {{
  put(at, "", 0); Wire.requestFrom(address, count);
  while (Wire.available()) {{ char text[3]; sprintf(text, "%02x", Wire.read()); Serial.print(text); }}
  say();
}}
byte take() {{ while (!Serial.available()); return Serial.read(); }}
void serve() {{
  char bytes[16], kind = take(), at = take(), count = take();
  if (kind == 'r') return dump(at, count);
  for (int n = 0; n < count; n++) bytes[n] = take();
  put(at, bytes, count);
}}"""


def powered(*part_ids: str) -> str:
    return "".join(f" uno:5V={each}:VCC uno:GND={each}:GND" for each in part_ids)


def hear(device: Running, duration_ms: float) -> list[str]:
    """The lines that it prints from now on."""
    known = len(device.serial.read())
    return device.run_ms(duration_ms).serial.read()[known:].decode().splitlines()


def is_idle(circuit) -> bool:
    return circuit.clock.next_ns == NEVER_NS


class Bench:
    """A circuit with no firmware, around the part `p`."""

    def __init__(self, kind: str, wires: str, **attrs):
        self.circuit = wire({"p": (kind, attrs)}, wires)
        self.part = self.circuit.part("p")

    def run_ms(self, duration_ms: float) -> "Bench":
        self.circuit.run_until(self.circuit.now_ns + round(duration_ms * 1000 * US))
        return self

    def set(self, control: str, value: float) -> "Bench":
        self.part.set_control(control, value)
        return self

    def hold(self, pin: str, volts: float | None, duration_us: float = 0) -> "Bench":
        self.circuit.boards[0].chip_pin(pin).hold(volts)
        return self.run_ms(duration_us / 1000)

    def level(self, pin: str) -> int | None:
        return None if self.part.pin(pin).volts is None else self.part.pin(pin).level

    @property
    def findings(self) -> str:
        return "\n".join(self.circuit.findings)


class Registers:
    """Reads and writes the I2C device at 0x68, through firmware."""

    def __init__(self, lab, parts: dict, wires: str):
        self.device: Running = lab.start(parts, wires, "Wire.begin();", "serve();", REGISTERS).run_ms(1)

    def write(self, register: int, data: str) -> None:
        content = bytes.fromhex(data)
        self.device.write_serial(b"w" + bytes([register, len(content)]) + content)
        self.device.run_ms(2)

    def read(self, register: int, count: int = 1) -> str:
        self.device.write_serial(b"r" + bytes([register, count]))
        (line,) = hear(self.device, 4)
        return line
