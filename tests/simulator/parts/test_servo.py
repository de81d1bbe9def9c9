PULSES = """void pulses(int width) {
  for (int n = 0; n < 2; n++) { cli(); PINB = 1; delayMicroseconds(width); PINB = 1; sei(); delay(18); }
  while (Serial.read() < 0);
}"""


def test_the_angle_follows_the_pulses_and_misuse_is_named(lab):
    wires = "uno:8=s:PWM uno:9=fast:PWM uno:5V=s:V+=fast:V+ uno:GND=s:GND=fast:GND"
    setup = "DDRB = 1; analogWrite(9, 128); pulses(1472); pulses(2600); pulses(500); pulses(5000);"
    device = lab.start({"s": "servo", "fast": "servo"}, wires, setup, declarations=PULSES)
    assert device.read_state("s") == {"angle": None, "pulse_us": None, "driven": False}
    seen = []
    for _ in range(4):
        state = device.run_ms(80).read_state("s")
        seen.append((state["angle"], state["driven"]))
        device.write_serial(b"x")
    assert seen == [(90, True), (180, True), (0, True), (0, False)]
    assert [finding[:19] for finding in device.circuit.findings] == [
        "fast: its pulses co",
        "s: it ignores pulse",
    ]


def test_a_glitch_is_named_only_if_it_repeats(lab):
    setup = (
        "DDRB = 1; pulses(1472); pulses(1472); for (;;) { PINB = 1; PINB = 1; while (Serial.read() < 0); }"
    )
    wires = "uno:8=s:PWM uno:5V=s:V+ uno:GND=s:GND"
    device = lab.start({"s": "servo"}, wires, setup, declarations=PULSES)
    device.write_serial(b"xx")
    assert (device.run_ms(100).read_state("s")["angle"], device.circuit.findings) == (90, [])
    device.write_serial(b"x")
    assert "it ignores pulses" in device.run_ms(10).circuit.findings[0]
