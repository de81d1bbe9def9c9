"""An engine that answers for a busy 1-Wire part gives what the circuit would have, with far fewer returns."""

import random

import pytest

from device_tools.simulate.recording import Trace
from simulator.avr.engine import AvrEngine
from tests.circuits import MS

MASTER = """
volatile uint16_t edges, captured;
ISR(PCINT0_vect) { edges++; captured += ICR1; }
bool slot(int low_us, int then_us, int rest_us) {
  noInterrupts(); DDRB |= 1; delayMicroseconds(low_us); DDRB &= ~1;
  delayMicroseconds(then_us); bool level = PINB & 1; interrupts(); delayMicroseconds(rest_us); return level;
}
void command(byte first, byte second) {
  slot(480, 70, 410);
  for (int n = 0; n < 16; n++) word(second, first) >> n & 1 ? slot(3, 9, 55) : slot(62, 3, 3);
}
void misbehave() {
  switch (random(5)) {
    case 0: slot(random(25, 36), 1, 60); break;
    case 1: slot(2, 1, random(20)); break;
    case 2: PORTB |= 1; delayMicroseconds(random(40)); PORTB &= ~1; break;
    case 3: slot(100, 2, 2); break;
    case 4: DDRB |= 1; PORTB |= 1; PORTB &= ~1; DDRB &= ~1; break;
  }
}"""
POLL = """command(0xCC, 0x44);
long polls = 0, zeros = 0;
while (millis() < 750) { zeros += !slot(3, 9, 55); if (++polls %% %d == 0) misbehave(); }
Serial.println(String(zeros) + " " + polls + " " + edges + " " + captured + " " + micros());
for (;;);"""
SET_UP = "TCCR1A = 0; TCCR1B = _BV(ICES1) | 1; PCMSK0 = 1; PCICR = 1;"
PARTS = {"a": "ds18b20", "b": ("ds18b20", {"deviceID": "aa0000000001"})}
WIRES = "uno:8=a:DQ=b:DQ uno:5V=a:VCC=b:VCC uno:GND=a:GND=b:GND"


def _outcome(lab, regular_polls, cuts_ns):
    device = lab.start(PARTS, WIRES, SET_UP, POLL % regular_polls, MASTER)
    pin = device.board.chip_pin("8")
    trace = Trace(pin.pin)
    for at_ns in (*cuts_ns, 760 * MS):
        device.circuit.run_until(at_ns)
    levels = {at_ns: solution.levels for at_ns, solution in pin.island.history}
    latest = [each for each in levels.items() if each[0] > 700 * MS]
    return device.lines(), list(trace.times_ns), latest, pin.activity, device.circuit.findings


@pytest.mark.parametrize("regular_polls", [3, 100_000])
def test_a_polled_conversion_is_the_same_however_it_is_answered_and_cut(lab, monkeypatch, regular_polls):
    chance = random.Random(regular_polls)
    whole = _outcome(lab, regular_polls, [])
    assert int(whole[0][0].split()[0]) > 3000
    assert _outcome(lab, regular_polls, sorted(chance.sample(range(750 * MS), 2000))) == whole
    monkeypatch.setattr(AvrEngine, "stretch_pulses", lambda *arguments: False)
    assert _outcome(lab, regular_polls, []) == whole


def test_the_engine_does_not_return_for_each_poll(lab, mocker):
    run_until = mocker.spy(AvrEngine, "run_until")
    lines, *_ = _outcome(lab, 100_000, [])
    assert run_until.call_count < int(lines[0].split()[0]) / 10
