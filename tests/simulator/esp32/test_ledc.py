"""The LED PWM controller."""

import pytest

from simulator.engine import Drive
from tests.simulator.esp32.pin_rig import PinRig, c3_circuit, pin_program, results
from tests.simulator.rig import MS

START, INCREASE = 1 << 31, 1 << 30
APB, XTAL = 1, 3


class Pwm(PinRig):
    """Channel 1 and timer 2 of a group, on GPIO5."""

    def __init__(self, board, high_speed=False):
        super().__init__(board)
        is_first = board == "esp32"
        base, low = 0x3FF59000 if is_first else 0x60019000, is_first and not high_speed
        self.channel = base + 0x14 + 0xA0 * low
        self.timer = base + (0x150 + 0x20 * low if is_first else 0xB0)
        self.raw = base + (0x180 if is_first else 0xC0)
        self.fade_end = 1 << (9 + 8 * low if is_first else 5)
        self.shift = 5 if is_first else 4
        self.write(self.raw + 0x10, APB)
        self.route_out(5, {"esp32": 72 + 8 * low, "esp32-c3": 46, "esp32-s3": 74}[board])

    def set_timer(self, divider, bits, *, pause=False):
        """With TICK_SEL for the ESP32's APB, and PARA_UP."""
        flags = (self.board == "esp32") << 20 | 1 << 21 | pause << 18
        self.write(self.timer, bits | (round(divider * 256) | flags) << self.shift)

    def set_duty(self, duty, hpoint=0, fade=INCREASE | 1 << 20 | 1 << 10):
        self.write(self.channel + 4, hpoint)
        self.write(self.channel + 8, round(duty * 16))
        self.write(self.channel + 12, START | fade)
        self.write(self.channel, 2 | 4 | 16)


@pytest.fixture(params=[("esp32", True), ("esp32",), ("esp32-c3",), ("esp32-s3",)], ids=str)
def pwm(request):
    pwm = Pwm(*request.param)
    pwm.set_timer(31.25, 8)
    return pwm


def test_a_new_duty_counts_from_the_next_period(pwm):
    pwm.set_duty(64)
    pwm.run_us(210).set_duty(192)
    assert pwm.read(pwm.channel + 16) == 64 << 4
    pwm.run_us(200)
    assert pwm.pulses(5) == [(1, 25_000), (0, 75_000)] * 2 + [(1, 75_000), (0, 25_000)]
    assert pwm.read(pwm.timer + 4) == 25


def test_hpoint_shifts_the_pulse_and_the_extreme_duties_have_no_edges(pwm):
    pwm.set_duty(64, hpoint=128)
    assert pwm.run_us(199).trace["GPIO5"][-2:] == [(150_000, Drive.HIGH), (175_000, Drive.LOW)]
    for duty, drive in ((256, Drive.HIGH), (0, Drive.LOW)):
        pwm.set_duty(duty)
        pwm.run_us(200).trace.clear()
        assert not pwm.run_us(300).trace
        assert pwm.soc.pads.drives[5] == drive


def test_a_timer_that_nothing_follows_costs_no_events_and_keeps_its_phase(pwm):
    pwm.run_ms(1)
    assert pwm.machine.next_event.value > 24 * 10 * MS
    pwm.run_us(60_030).write(pwm.raw + 12, 0xFF)
    assert (pwm.read(pwm.timer + 4), pwm.read(pwm.raw)) == (76, 0)
    assert pwm.run_us(1020).read(pwm.raw)
    pwm.set_duty(64)
    assert pwm.run_us(60).trace["GPIO5"][-1] == (62_100_000, Drive.HIGH)


def test_a_duty_has_sixteenths(pwm):
    pwm.set_duty(64.25)
    highs = [ns for level, ns in pwm.run_us(1750).pulses(5)[:32] if level]
    assert sum(ns > 25_100 for ns in highs) == 4


def test_a_fade_takes_its_steps_and_then_interrupts(pwm):
    pwm.write(pwm.raw + 8, pwm.fade_end)
    pwm.set_duty(128, fade=3 << 20 | 2 << 10 | 32)
    assert not pwm.run_us(690).is_asking("LEDC")
    assert pwm.read(pwm.channel + 12) & START
    assert pwm.run_us(200).is_asking("LEDC")
    assert not pwm.read(pwm.channel + 12) & START
    assert [ns for level, ns in pwm.pulses(5) if level] == [
        ns for ns in (50_000, 37_500, 25_000, 12_500) for _ in range(2)
    ]
    pwm.write(pwm.raw + 12, pwm.fade_end)
    assert not pwm.is_asking("LEDC")


def test_a_pause_stretches_the_pulse_and_a_stop_gives_the_idle_level(pwm):
    pwm.set_duty(128)
    pwm.run_us(125).set_timer(31.25, 8, pause=True)
    pwm.run_us(1000).set_timer(31.25, 8)
    assert pwm.run_us(50).pulses(5) == [(1, 1_050_000)]
    pwm.write(pwm.channel, 8 | 16)
    assert pwm.drive(5) == Drive.HIGH


def test_the_crystal_is_half_as_fast():
    pwm = Pwm("esp32-c3")
    pwm.write(pwm.raw + 0x10, XTAL)
    pwm.set_timer(31.25, 8)
    pwm.set_duty(64)
    assert pwm.run_us(410).pulses(5) == [(1, 50_000), (0, 150_000)]


def test_a_program_turns_a_servo_and_waits_for_the_duty():
    program = pin_program("""
        route_out(3, 45); REG(0x600190D0) = 3; REG(0x600190A0) = 14 | 12500 << 4 | 1 << 25;
        REG(0x60019008) = 1206 << 4; REG(0x6001900C) = 3u << 30; REG(0x60019000) = 4 | 16;
        while (REG(0x6001900C) >> 31) {} RESULT(0) = REG(0x60019010) >> 4;""")
    circuit = c3_circuit("wokwi-servo", {}, [("3", "PWM"), ("5V", "V+"), ("GND", "GND")], program)
    circuit.run_until(100 * MS)
    assert circuit.part("p").read_state() == {"angle": 90, "pulse_us": 1472, "driven": True}
    assert results(circuit.boards[0].engine, 1) == [1206]
