"""The timers, against the datasheet's formulas."""

import pytest

OUTPUTS = "DDRB = 0x0E; DDRD = 0x68;"


@pytest.mark.parametrize(
    ("setup", "pin", "period", "high"),
    [
        ("OCR0A = 63; TCCR0A = 0x83; TCCR0B = 3;", "PD6", 64 * 256, 64 * 64),
        ("OCR0A = 0; TCCR0A = 0x83; TCCR0B = 1;", "PD6", 256, 1),
        ("OCR0B = 63; TCCR0A = 0x33; TCCR0B = 2;", "PD5", 8 * 256, 8 * 192),
        ("OCR0A = 100; TCCR0A = 0x81; TCCR0B = 1;", "PD6", 510, 200),
        ("OCR0A = 99; TCCR0A = 0x42; TCCR0B = 2;", "PD6", 8 * 200, 8 * 100),
        ("OCR0A = 99; OCR0B = 24; TCCR0A = 0x23; TCCR0B = 9;", "PD5", 100, 25),
        ("OCR0A = 99; OCR0B = 24; TCCR0A = 0x21; TCCR0B = 9;", "PD5", 198, 48),
        ("OCR0A = 99; TCCR0A = 0x43; TCCR0B = 9;", "PD6", 200, 100),
        ("TCCR0A = 0x40; TCCR0B = 1;", "PD6", 512, 256),
        ("OCR2B = 10; TCCR2A = 0x21; TCCR2B = 3;", "PD3", 32 * 510, 32 * 20),
        ("OCR2A = 127; TCCR2A = 0x83; TCCR2B = 5;", "PB3", 128 * 256, 128 * 128),
        ("TCCR1A = 0x81; OCR1A = 51; TCCR1B = 1;", "PB1", 510, 102),
        ("TCCR1A = 0x82; OCR1A = 300; TCCR1B = 1;", "PB1", 1022, 600),
        ("TCCR1A = 0x83; OCR1A = 300; TCCR1B = 1;", "PB1", 2046, 600),
        ("OCR1A = 999; TCCR1A = 0x40; TCCR1B = 9;", "PB1", 2000, 1000),
        ("TCCR1A = 0x23; OCR1B = 299; TCCR1B = 9;", "PB2", 1024, 300),
        ("ICR1 = 1000; OCR1A = 250; TCCR1A = 0x80; TCCR1B = 0x11;", "PB1", 2000, 500),
        ("OCR1A = 1000; OCR1B = 250; TCCR1A = 0x21; TCCR1B = 0x11;", "PB2", 2000, 500),
        ("ICR1 = 1000; OCR1A = 250; TCCR1A = 0xC2; TCCR1B = 0x11;", "PB1", 2000, 1500),
        ("ICR1 = 499; TCCR1A = 0x40; TCCR1B = 0x19;", "PB1", 1000, 500),
        ("ICR1 = 3999; OCR1A = 299; TCCR1A = 0x82; TCCR1B = 0x1A;", "PB1", 32000, 2400),
        ("OCR1A = 799; OCR1B = 199; TCCR1A = 0x23; TCCR1B = 0x19;", "PB2", 800, 200),
    ],
)
def test_waveforms(make, setup, pin, period, high):
    assert make.c(OUTPUTS + setup).run_ms(10).waveform(pin) == (period, high)


@pytest.mark.parametrize(("mode", "ocr", "level"), [(0x83, 255, 1), (0x81, 255, 1), (0x81, 0, 0)])
def test_extreme_compare_values_hold_the_pin(make, mode, ocr, level):
    rig = make.c(f"{OUTPUTS} OCR0A = {ocr}; TCCR0A = {mode}; TCCR0B = 1;").run_ms(1)
    changes = len(rig.trace["PD6"])
    assert (len(rig.run_ms(1).trace["PD6"]), rig.trace["PD6"][-1][1] & 1) == (changes, level)


def test_a_match_at_top_sets_the_pin_although_the_next_value_is_out_of_reach(make):
    main = f"""{OUTPUTS} OCR0A = OCR0B = 99; TCCR0A = 0x21; TCCR0B = _BV(WGM02); OCR0B = 200;
      TCCR0B |= 1; WAIT(150); say(PIND & _BV(5));"""
    assert make.c(main).said() == [32]


def test_the_counter_counts_cycles_and_its_high_byte_is_latched(make):
    main = """TCCR1B = 1; uint16_t a = TCNT1; WAIT(1000); uint16_t b = TCNT1; say(b - a);
      TCNT1 = 0x01F0; uint8_t low = TCNT1L; WAIT(600); say(TCNT1H);"""
    assert make.c(main).said() == [1004, 1]


def test_flags_rise_unasked_and_clear_by_writing_one(make):
    main = "OCR0A = OCR0B = 9; TCCR0B = 1; WAIT(300); TCCR0B = 0; say(TIFR0); TIFR0 = 2; say(TIFR0);"
    assert make.c(main).said() == [7, 5]


def test_input_capture_and_an_outside_clock(make):
    main = """TCCR0B = 7; TCCR1B = _BV(ICES1) | 2; while (!(TIFR1 & _BV(ICF1))) {}
      uint16_t first = ICR1; TIFR1 = _BV(ICF1); while (!(TIFR1 & _BV(ICF1))) {}
      say(ICR1 - first); say(TCNT0);"""
    rig = make.c(main)
    for step, volts in enumerate([5, 0, 5], start=1):
        rig.run_to_cycle(step * 8000)
        rig.hold("PD4", volts)
        rig.hold("PB0", volts)
    assert rig.said() == [2000, 2]


@pytest.mark.parametrize(
    ("canceler", "pulse", "expected"), [(0, 2, [32, 2]), (1, 2, [0, 0]), (1, 3, [0, 0]), (1, 4, [32, 6])]
)
def test_the_noise_canceler_drops_short_pulses_and_delays_the_rest(make, canceler, pulse, expected):
    main = f"""DDRB = 1; TCCR1B = {canceler} << ICNC1 | _BV(ICES1) | 1;
      asm volatile("sbi 5, 0 $ .fill {pulse - 2}, 2, 0 $ cbi 5, 0"); WAIT(9);
      say(TIFR1 & _BV(ICF1)); say(ICR1);"""
    assert make.c(main).said() == expected


def test_a_fixed_top_masks_what_is_written_to_ocr(make):
    assert make.c(
        "TCCR1A = 1; OCR1A = 0x3D08; say(OCR1A); TCCR1A = 0; OCR1A = 0x3D08; say(OCR1A);"
    ).said() == [8, 0x3D08]
