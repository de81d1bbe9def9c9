"""The watchdog, and the causes of a reset."""

from contextlib import closing, nullcontext

import pytest

from device_tools.simulate.prepare import prepare
from simulator.boards.catalog import find_board
from simulator.engines import install_firmware
from simulator.errors import FirmwareCrash, NotSimulated
from simulator.parts.assemble import assemble
from tests.simulator.rig import MS

TOGGLE = "ISR(WDT_vect) { PINB = 1; }"
STARTS = 'uint8_t starts __attribute__((section(".noinit")));'


@pytest.mark.parametrize(("bits", "period_ms"), [(0, 16), (6, 1024), (0x21, 8192)])
def test_it_interrupts_at_each_timeout(make, bits, period_ms):
    rig = make.c(f"DDRB = 1; WDTCSR = 0x18; WDTCSR = _BV(WDIE) | {bits}; sei();", TOGGLE)
    assert rig.run_ms(4 * period_ms).waveform("PB0")[1] == pytest.approx(period_ms * 16_000, abs=1)


@pytest.mark.parametrize(
    ("sequence", "left"), [("", 8), ("WDTCSR = 0x18;", 1), ("WDTCSR = 0x18; WAIT(3);", 8)]
)
def test_only_the_timed_sequence_turns_it_off_or_changes_the_timeout(make, sequence, left):
    assert make.c(f"WDTCSR = _BV(WDE); {sequence} WDTCSR = 1; say(WDTCSR);").said(5) == [left]


def test_feeding_it_puts_the_reset_off(make):
    rig = make.c(
        "say(MCUSR); wdt_enable(WDTO_15MS); for (int n = 0; n < 9; n++) { _delay_ms(10); wdt_reset(); }"
    )
    assert (rig.said(105), rig.notes) == ([1], [])
    assert rig.said(2) == [1, 9]
    assert "in main() at" in rig.notes[0]
    assert "16 ms without wdt_reset()" in rig.notes[0]


@pytest.mark.parametrize(("enabling", "edges"), [("sei();", 1), ("", 0)])
def test_with_both_on_the_second_timeout_resets(make, enabling, edges):
    rig = make.c(f"say(MCUSR); DDRB = 1; WDTCSR = _BV(WDIE) | _BV(WDE); {enabling}", TOGGLE)
    assert (rig.said(31), len(rig.edges("PB0"))) == ([1], edges)
    assert rig.said(2) == [1, 9]


def test_causes_add_up_until_firmware_clears_them(make):
    rig = make.c("say(MCUSR); MCUSR = ~_BV(PORF); say(MCUSR); if (!MCUSR) wdt_enable(WDTO_15MS);").run_ms(30)
    rig.engine.reset()
    assert rig.said() == [1, 0, 8, 8, 10, 10]


def test_without_a_bootloader_it_stays_on_until_wdrf_is_cleared(make):
    rig = make.assembly("""in r20, MCUSR $ sbrs r20, WDRF $ rjmp first
      ldi r16, 0x18 $ sts WDTCSR, r16 $ sts WDTCSR, r1 $ lds r21, WDTCSR
      out MCUSR, r1 $ sts WDTCSR, r16 $ sts WDTCSR, r1 $ lds r22, WDTCSR $ rjmp .-2
      first: ldi r16, 8 $ sts WDTCSR, r16 $ rjmp .-2
      .org 0x7E00
      nop""").run_ms(50)
    assert list(rig.core.data.view[20:23]) == [9, 8, 0]


@pytest.mark.parametrize(
    "main",
    [
        "wdt_enable(WDTO_2S); park();",
        "say(++starts); wdt_enable(WDTO_15MS); park();",
        "wdt_enable(WDTO_15MS); wdt_reset(); park();",
        "wdt_enable(WDTO_15MS); park();",
    ],
)
def test_a_reset_loop_is_a_crash_that_says_where(make, main):
    functions = "__attribute__((noinline)) void park(void) { for (;;) {} }"
    with pytest.raises(FirmwareCrash, match=r"in park\(\) at .*watchdog reset loop.*wdt_reset\(\)"):
        make.c(main, STARTS + functions).run_ms(9000)


@pytest.mark.parametrize(
    "main",
    [
        "wdt_enable(WDTO_500MS); set_sleep_mode(SLEEP_MODE_PWR_DOWN); _delay_ms(1); sleep_mode();",
        "UCSR0B |= _BV(RXEN0); while (!(UCSR0A & _BV(RXC0))) {} wdt_enable(WDTO_15MS);",
        "TCCR1B = 5; while (TCNT1 < 17000) {} wdt_enable(WDTO_15MS);",
        "if (++starts < 6) wdt_enable(WDTO_15MS);",
    ],
)
def test_resets_that_are_meant_or_that_end_are_only_noted(make, main):
    rig = make.c(f"say(1); {main}", STARTS)
    for _ in range(6):
        rig.run_ms(1000).engine.write_serial(b"r")
    assert (len(rig.said()) > 5, len(rig.notes)) == (True, 1)


def test_a_sketch_that_restarts_itself_goes_on_and_leaves_a_finding(tmp_path):
    (tmp_path / "restart.ino").write_text("""#include <avr/wdt.h>
      void setup() { Serial.begin(115200); Serial.print("up "); }
      void loop() { if (Serial.read() == 'r') { wdt_enable(WDTO_15MS); for (;;) {} } }""")
    device = prepare(tmp_path / "restart.ino").start()
    device.write_serial(b"r")
    device.wait(500 * MS)
    assert device.serial.read() == b"up up "
    assert any("watchdog" in each and "restart.ino:3" in each for each in device.circuit.findings)


def test_running_out_in_the_middle_of_work_is_a_crash(make):
    with pytest.raises(FirmwareCrash, match=r"in main\(\) at .*ran out, after 32 ms without wdt_reset"):
        make.c("wdt_enable(WDTO_30MS); _delay_ms(40);").run_ms(35)


@pytest.mark.parametrize(
    ("fqbn", "loops"),
    [("arduino:avr:nano:cpu=atmega328old", True), ("arduino:avr:nano:cpu=atmega328", False)],
)
def test_the_old_nano_bootloader_does_not_get_over_a_reset(make, fqbn, loops):
    make.c("if (MCUSR == 1) wdt_enable(WDTO_15MS);")
    with closing(assemble(None, find_board(fqbn))) as circuit:
        install_firmware(circuit.boards[0], make.folder / "firmware.elf", fqbn=fqbn)
        with pytest.raises(FirmwareCrash, match="old bootloader") if loops else nullcontext():
            circuit.run_until(50 * MS, lambda: False)
        assert any("watchdog" in each for each in circuit.findings) != loops


def test_a_reserved_timeout_is_refused(make):
    with pytest.raises(NotSimulated, match="WDP"):
        make.c("WDTCSR = 0x18; WDTCSR = 0x2A;").run_ms(1)
