"""Sleep modes, power reduction and the clock prescaler."""

import pytest

from simulator.engine import Drive
from simulator.errors import NotSimulated
from tests.simulator.rig import MS

HEADER = "#include <avr/power.h>\n"
MARK = "ISR({}_vect) {{ PORTB = 1; EIMSK = 0; }}".format


@pytest.mark.parametrize(
    ("mode", "timer1_runs", "timer2_runs", "start_up"),
    [(0, 1, 1, 0), (1, 0, 0, 0), (2, 0, 0, 16384), (3, 0, 1, 16384), (6, 0, 0, 6), (7, 0, 1, 6)],
)
def test_which_clocks_run_and_how_long_waking_takes(make, mode, timer1_runs, timer2_runs, start_up):
    main = f"""DDRB = 1; PCMSK2 = PCICR = 4; TCCR1B = 5; TCCR2B = 7; SMCR = {mode} << 1 | 1; sei();
      sleep_cpu(); say(TCNT1 > 50); say(TCNT2 > 50);"""
    rig = make.c(main, "ISR(PCINT2_vect, ISR_NAKED) { PORTB |= 1; reti(); }").run_to_cycle(100_000)
    rig.hold("PD2", 5)
    assert rig.said() == [timer1_runs, timer2_runs]
    # Four cycles halted, four to enter, the JMP and the SBI.
    assert rig.edges("PB0") == [100_000 + start_up + 4 + 4 + 3 + 2]


@pytest.mark.parametrize(
    ("vector", "setup", "modes"),
    [
        ("WDT", "WDTCSR = _BV(WDIE);", {0, 1, 2, 3}),
        ("TIMER2_OVF", "TIMSK2 = 1; TCCR2B = 3;", {0, 3}),
        ("TIMER0_OVF", "TIMSK0 = 1; TCCR0B = 3;", {0}),
        ("EE_READY", "eeprom_write_byte(0, 1); EECR = _BV(EERIE);", {0, 1}),
        ("ADC", "ADCSRA = 0xCF;", {0, 1}),
    ],
)
def test_what_wakes_from_which_mode(make, vector, setup, modes):
    first = make.c(f"DDRB = 1; {setup} SMCR = (PIND >> 2 & 3) << 1 | 1; sei(); sleep_cpu();", MARK(vector))
    for mode in range(4):
        rig = first.again()
        rig.hold("PD2", 5 * (mode & 1))
        rig.hold("PD3", 5 * (mode >> 1))
        assert bool(rig.run_ms(20).edges("PB0")) == (mode in modes)


@pytest.mark.parametrize(
    ("mcu", "line", "pin", "sense", "wakes"),
    [
        ("atmega328p", 0, "PD2", 2, True),
        ("atmega2560", 3, "PD3", 2, True),
        ("atmega2560", 4, "PE4", 2, False),
        ("atmega2560", 4, "PE4", 0, True),
    ],
)
def test_external_interrupts_in_power_down(make, mcu, line, pin, sense, wakes):
    main = f"""DDRB = 1; (&EICRA)[{line // 4}] = {sense << 2 * (line % 4)}; EIMSK = {1 << line};
      SMCR = 5; sei(); sleep_cpu();"""
    rig = make.c(main, MARK(f"INT{line}"), mcu)
    rig.hold(pin, 5)
    rig.run_ms(1).hold(pin, 0)
    assert bool(rig.run_ms(2).edges("PB0")) == wakes


def test_a_level_that_goes_during_start_up_wakes_without_an_interrupt(make):
    rig = make.c("DDRB = 1; EIMSK = 1; SMCR = 5; sei(); sleep_cpu(); say(7);", MARK("INT0"))
    for volts in (5, 0, 5):
        rig.hold("PD2", volts)
        rig.run_ms(0.5)
    assert (rig.said(), rig.edges("PB0")) == ([7], [])


def test_a_timer_goes_on_from_the_very_cycle_at_which_it_stopped(make):
    main = """DDRB = 2; OCR1A = 99; TCCR1A = 0x40; TCCR1B = 0x0D; PCMSK2 = PCICR = 4; sei();
      SMCR = PIND >> 3 & 1 ? 5 : 0;"""
    awake = make.c(main + "PORTB = 1; sleep_cpu();", "EMPTY_INTERRUPT(PCINT2_vect)")
    sleeping = awake.again()
    sleeping.hold("PD3", 5)
    sleeping.run_to_cycle(777_777).hold("PD2", 5)
    slept = 777_777 + 16384 - (sleeping.edges("PB0", Drive.PULL_UP)[0] + 1)
    assert sleeping.run_ms(10).edges("PB1")[0] == awake.run_ms(10).edges("PB1")[0] + slept


def test_the_watchdog_wakes_it_on_time_for_an_hour(make):
    main = "WDTCSR = 0x18; WDTCSR = 0x61; TIMSK0 = TCCR0B = 1; SMCR = 5; sei(); for (;;) sleep_cpu();"
    handlers = "volatile long ticks; ISR(TIMER0_OVF_vect) { ticks++; } ISR(WDT_vect) { DDRB = 1; PINB = 1; }"
    assert len(make.c(main, handlers).run_ms(3_600_000).edges("PB0")) == 220


def test_sleeping_with_a_byte_under_way_is_noted(make):
    rig = make.c("UBRR0 = 103; say(1); SMCR = 5; sleep_cpu();")
    assert (rig.run_ms(50).serial, len(rig.notes)) == (b"", 1)
    assert "Serial.flush()" in rig.notes[0]


def test_a_byte_that_sleep_cuts_short_arrives_garbled(make):
    main = "UBRR0 = 103; WDTCSR = _BV(WDIE); SMCR = 5; sei(); put('a'); put('b'); sleep_cpu();"
    assert make.c(main, "EMPTY_INTERRUPT(WDT_vect)").run_ms(50).serial == b"\xffb"


def test_serial_input_waits_until_the_chip_is_awake(make):
    main = """UCSR0B = 0x18; WDTCSR = _BV(WDIE); SMCR = 5; sei(); sleep_cpu();
      while (!(UCSR0A & _BV(RXC0))) {} say(UDR0);"""
    rig = make.c(main, "EMPTY_INTERRUPT(WDT_vect)").run_ms(1)
    rig.engine.write_serial(b"A")
    assert (rig.said(14), rig.said(5)) == ([], [65])


@pytest.mark.parametrize(("mcu", "timer"), [("atmega328p", 1), ("atmega2560", 5)])
def test_prr_freezes_a_timer_and_its_registers(make, mcu, timer):
    main = f"""TCCR{timer}B = 3; WAIT(6400); power_timer{timer}_disable(); WAIT(9000); TCCR{timer}B = 0;
      power_timer{timer}_enable(); WAIT(6400); say(TCNT{timer});"""
    assert make.c(main, HEADER, mcu).said()[0] in (200, 201)


def test_prr_holds_a_conversion_and_silences_the_usart(make):
    main = """ADCSRA = 0xC7; power_adc_disable(); WAIT(9000); say(ADCSRA >> ADSC & 1);
      power_adc_enable(); WAIT(3300); say(ADCSRA >> ADSC & 1); WAIT(999); power_usart0_disable(); say(5);"""
    assert make.c(main, HEADER).said() == [1, 0]


def test_the_clock_prescaler_slows_all_but_the_watchdog_until_a_reset(make):
    main = """DDRB = 3; TCCR1A = 0x40; OCR1A = 999; TCCR1B = 9; WDTCSR = _BV(WDIE); sei();
      CLKPR = 3; _delay_ms(4); clock_prescale_set(clock_div_8);"""
    rig = make.c(main, HEADER + "ISR(WDT_vect) { PINB = 1; }")
    for start_ms in (0, 60):
        assert rig.run_ms(3).waveform("PB1") == (2000, 1000)
        assert rig.run_ms(57).waveform("PB1") == (16_000, 8000)
        assert rig.edges("PB0")[-2:] == pytest.approx([16_000 * (start_ms + n) for n in (16, 48)], abs=400)
        assert 0 <= rig.engine.now_ns - (start_ms + 60) * MS < 2000
        rig.engine.reset()


@pytest.mark.parametrize(
    ("main", "name", "mcu"),
    [
        ("SMCR = 9; sleep_cpu();", "sleep mode 4", "atmega328p"),
        ("CLKPR = 0x80; CLKPR = 9;", "CLKPS", "atmega328p"),
        ("EECR = 0x34; EECR |= 2;", "EEPM", "atmega328p"),
        ("ASSR = _BV(AS2);", "ASSR", "atmega328p"),
        ("XMCRA = _BV(SRE);", "XMCRA", "atmega2560"),
    ],
)
def test_what_is_not_modelled_is_refused_by_name(make, main, name, mcu):
    with pytest.raises(NotSimulated, match=name):
        make.c(main, mcu=mcu).run_ms(1)
