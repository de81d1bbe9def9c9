import pytest

PARALLEL = """
void strobe(byte bus) { PORTC = bus >> 4; PORTD = bus << 4; PORTB |= 4; PORTB &= ~4; }
void put(byte isData, byte value) { PORTB = isData; strobe(value); if (narrow) strobe(value << 4); }
byte half() { PORTB = 6; delayMicroseconds(1); byte bus = PINC << 4 | PIND >> 4; PORTB = 2; return bus; }
byte status() { DDRC = PORTC = 0; DDRD &= 15; byte value = half();
  if (narrow) value = value & 0xF0 | half() >> 4;
  DDRC = 15; DDRD |= 0xF0; return value; }
void begin() { DDRB = 7; DDRC = 15; DDRD |= 0xF0; if (narrow) strobe(0x20); }"""
EXPANDER = """#include <Wire.h>
void port(byte value) { Wire.beginTransmission(0x3F); Wire.write(value | 8); Wire.endTransmission(); }
void strobe(byte bus) { port(bus | 4); port(bus); }
void put(byte isData, byte value) { strobe(value & 0xF0 | isData); strobe(value << 4 | isData); }
byte half() { port(0xF6); Wire.requestFrom(0x3F, 1); byte bus = Wire.read(); port(0xF2); return bus & 0xF0; }
byte status() { byte high = half(); return high | half() >> 4; }
void begin() { Wire.begin(); strobe(0x20); }"""
PRINT = "\nvoid print(byte command, const char *text) { put(0, command); while (*text) put(1, *text++); }"
SETUP = r"""begin(); put(0, narrow ? 0x28 : 0x38); put(0, 0x0E); put(0, 1);
Serial.println(status() >> 7); while (status() & 0x80);
print(0x48, "\x11"); print(0x80, "\1 23\xdf" "C"); print(0x94, "third"); print(0xC2, "Hi");
Serial.println(status(), HEX); while (Serial.read() < 0);
put(0, 0x18); while (Serial.read() < 0);
put(0, 1); put(0, 0x08);"""
POWER = "uno:5V=d:VDD=d:A uno:GND=d:VSS=d:K"
NARROW = f"{POWER} uno:8=d:RS uno:9=d:RW uno:10=d:E uno:A0=d:D4 uno:A1=d:D5 uno:A2=d:D6 uno:A3=d:D7"
WIDE = f"{NARROW} uno:4=d:D0 uno:5=d:D1 uno:6=d:D2 uno:7=d:D3"
I2C = "uno:5V=d:VCC uno:GND=d:GND uno:A4=d:SDA uno:A5=d:SCL"


@pytest.mark.parametrize(
    ("part", "wires", "driver", "more_lines"),
    [
        ("lcd1602", NARROW, PARALLEL, []),
        ("lcd1602", WIDE, PARALLEL, []),
        (("lcd2004", {"pins": "i2c", "i2cAddress": "0x3f"}), I2C, EXPANDER, ["third", ""]),
    ],
    ids=["4 bits", "8 bits", "I2C"],
)
def test_it_shows_text_and_answers_on_every_bus(lab, part, wires, driver, more_lines):
    declarations = f"const bool narrow = {int(wires != WIDE)};\n{driver}{PRINT}"
    device = lab.start({"d": part}, wires, SETUP, declarations=declarations).run_ms(40)
    state = device.read_state("d")
    assert state["lines"] == ["① 23°C", "  Hi", *more_lines]
    assert (state["cursor"], state["backlight"]) == ([4, 1], True)
    was_busy, address = device.lines()
    assert (was_busy, int(address, 16) & 0x7F) == ("1", 0x44)
    picture = device.take_picture("d")
    assert [picture.getpixel((3 + 3 * x, 3)) == (0, 0, 0) for x in range(5)] == [1, 0, 0, 0, 1]
    assert device.circuit.findings == []
    device.write_serial(b"x")
    assert device.run_ms(5).read_state("d")["lines"][1] == " Hi"
    device.write_serial(b"x")
    state = device.run_ms(5).read_state("d")
    # Switching it off is lost straight after a clear.
    assert (state["text"], state["on"]) == ("", True)
    assert "busy for 1.52 ms" in device.circuit.findings[0]


WRITTEN = 'for (byte n = 0; n < 200; n++) { put(0, 0x80); put(1, n % 64 + 48); } print(0x81, "ok");'
WRITE_ONLY = NARROW.replace("uno:9=", "uno:GND=")
ON_A_REGISTER = """
void port(byte value) { digitalWrite(3, 0); shiftOut(2, 4, MSBFIRST, value); digitalWrite(3, 1); }
void strobe(byte bus) { port(bus | 4); port(0); }
void put(byte isData, byte value) { strobe(value & 0xF0 | isData); strobe(value << 4 | isData); }
void begin() { DDRD |= 0x1C; strobe(0x20); }"""
REGISTER = (
    f"{POWER} uno:GND=d:RW=r:OE=r:GND uno:5V=r:MR=r:VCC uno:2=r:DS uno:3=r:STCP uno:4=r:SHCP "
    "r:Q0=d:RS r:Q2=d:E r:Q4=d:D4 r:Q5=d:D5 r:Q6=d:D6 r:Q7=d:D7"
)


@pytest.mark.parametrize("step_ms", [0.013, 250])
@pytest.mark.parametrize(
    ("parts", "wires", "driver"),
    [({}, WRITE_ONLY, PARALLEL), ({"r": "74hc595"}, REGISTER, ON_A_REGISTER)],
    ids=["on the chip", "on a shift register"],
)
def test_with_rw_grounded_it_takes_the_bus_as_it_was_before_e_fell(lab, parts, wires, driver, step_ms):
    setup = f"begin(); put(0, 0x28); put(0, 0x0C); {WRITTEN}"
    device = lab.start({"d": "lcd1602", **parts}, wires, setup, "", f"const bool narrow = 1;{driver}{PRINT}")
    for _ in range(300 if step_ms < 1 else 1):
        device.run_ms(step_ms)
    assert device.run_ms(250).read_state("d")["text"] == "7ok"


def test_micropython_writes_to_it_with_no_pause(micropython):
    main = """from machine import Pin
e, rs, a, b, c, d = (Pin(n, Pin.OUT) for n in (4, 5, 18, 19, 21, 22))
def nibble(n, is_data=0):
    e(1); rs(is_data); a(n & 1); b(n & 2); c(n & 4); d(n & 8); e(0); a(0); d(1)
for n in (2, 2, 8, 0, 12):
    nibble(n)
for letter in b"Hi":
    nibble(letter >> 4, 1); nibble(letter, 1)
"""
    pins = zip((4, 5, 18, 19, 21, 22), ("E", "RS", "D4", "D5", "D6", "D7"), strict=True)
    wires = "esp32:5V=d:VDD esp32:GND=d:VSS=d:RW " + " ".join(f"esp32:{one}=d:{other}" for one, other in pins)
    assert micropython.start(main, {"d": "lcd1602"}, wires).run_ms(300).read_state("d")["text"] == "Hi"


@pytest.mark.parametrize(("directions", "text"), [(7, "ok"), (5, "")])
def test_it_takes_nothing_while_the_firmware_leaves_rw_an_input(lab, directions, text):
    declarations = f"const bool narrow = 0;\n{PARALLEL.replace('DDRB = 7', f'DDRB = {directions}')}{PRINT}"
    setup = 'begin(); put(0, 0x38); put(0, 0x0C); print(0x80, "ok");'
    device = lab.start({"d": "lcd1602"}, WIDE, setup, declarations=declarations).run_ms(5)
    assert device.read_state("d")["text"] == text
    assert any("nothing drives RW" in each for each in device.circuit.findings) == (not text)
