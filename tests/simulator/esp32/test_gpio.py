"""GPIO, the IO MUX, the matrix, RTC IO and holds."""

import pytest

from simulator.engine import Drive, Outside
from simulator.errors import FirmwareCrash, NotSimulated
from simulator.esp32.peripherals.gpio_matrix import matrix_of
from simulator.esp32.resets import Cause, Scope
from simulator.esp32.rom import Rom
from tests.simulator.cpu32.xtensa.assembler import assemble
from tests.simulator.esp32.pin_rig import (
    ADDRESSES,
    INPUT,
    OPEN,
    PULL_DOWN,
    PULL_UP,
    PinRig,
    c3_circuit,
    pin_program,
    results,
)
from tests.simulator.esp32.rig import BOARDS
from tests.simulator.rig import MS

OUT_W1TS, OUT_W1TC, ENABLE_W1TS, ENABLE_W1TC, STATUS, STATUS_W1TC = 0x08, 0x0C, 0x24, 0x28, 0x44, 0x4C
UPPER = 0x0C


@pytest.fixture(params=BOARDS)
def rig(request):
    return PinRig(request.param)


def test_a_pad_has_pulls_an_output_and_open_drain(rig):
    for flags, drive in ((PULL_UP, Drive.PULL_UP), (PULL_DOWN, Drive.PULL_DOWN), (0, Drive.FLOATING)):
        rig.mux(18, INPUT | flags)
        assert (rig.drive(18), rig.level(18)) == (drive, flags == PULL_UP)
    rig.gpio(ENABLE_W1TS, 1 << 18)
    assert rig.drive(18) == Drive.LOW
    rig.gpio(OUT_W1TS, 1 << 18)
    assert (rig.drive(18), rig.level(18)) == (Drive.HIGH, 1)
    rig.set_pin(18, 1 << 2)
    rig.put(18, 0)
    assert (rig.drive(18), rig.level(18)) == (Drive.FLOATING, 0)
    rig.put(18, 1)
    assert rig.level(18) == 1
    rig.mux(18, 0)
    assert rig.level(18) == 0, "the input is off"


def test_the_upper_pads_have_their_own_registers_and_some_cannot_drive():
    rig = PinRig("esp32")
    rig.gpio(OUT_W1TS + UPPER, 0b110)
    rig.gpio(ENABLE_W1TS + UPPER, 0b110)
    rig.gpio(0x04, 0)
    assert (rig.drive(33), rig.drive(34)) == (Drive.HIGH, Drive.FLOATING)
    assert rig.read(rig.at.gpio + 0x10) == 0b110
    rig.mux(34, INPUT)
    rig.put(34, 1)
    assert rig.level(34) == 1


@pytest.mark.parametrize(
    ("kind", "raised"), [(1, [1, 0]), (2, [0, 1]), (3, [1, 1]), (4, [1, 1]), (5, [1, 1]), (0, [0, 0])]
)
def test_edges_are_latched_and_levels_cannot_be_cleared(rig, kind, raised):
    rig.mux(5, INPUT)
    rig.put(5, 0)
    rig.set_pin(5, kind << 7 | (4 if rig.board == "esp32" else 1) << 13)
    for level, is_raised in zip((1, 0), raised, strict=True):
        rig.gpio(STATUS_W1TC, 1 << 5)
        rig.put(5, level)
        assert rig.is_asking("GPIO") == is_raised
        assert rig.read(rig.at.gpio + (0x68 if rig.board == "esp32" else 0x5C)) == is_raised << 5
        rig.gpio(STATUS_W1TC, 1 << 5)
        assert rig.is_asking("GPIO") == (kind == 4 + level)


def test_an_esp32_interrupts_only_the_core_that_asked():
    rig = PinRig("esp32")
    rig.mux(34, INPUT)
    rig.set_pin(34, 1 << 7 | 1 << 13)
    rig.put(34, 1)
    assert (rig.is_asking("GPIO", 0), rig.is_asking("GPIO", 1)) == (False, True)
    assert (rig.read(0x3FF4407C), rig.read(0x3FF44074)) == (0, 1 << 2)


def test_the_matrix_inverts_and_a_direct_function_passes_it_by():
    rig = PinRig("esp32")
    matrix, txd = matrix_of(rig.soc), 198
    rig.mux(17, function=4)
    rig.route_out(18, txd, flags=1)
    matrix.enable_output(txd, 1, rig.machine.now())
    matrix.drive(txd, 0, rig.machine.now())
    assert matrix.output_pins(txd) == ["GPIO17", "GPIO18"]
    assert (rig.drive(17), rig.drive(18)) == (Drive.LOW, Drive.HIGH)
    rig.route_out(18, txd, flags=2)
    assert rig.drive(18) == Drive.FLOATING, "GPIO_ENABLE now decides"


def test_rtc_io_has_the_pulls_of_an_esp32s_rtc_pads_and_can_drive_them():
    rig, touch_pad0 = PinRig("esp32"), 0x3FF48494
    rig.mux(4, PULL_UP | INPUT)
    assert rig.drive(4) == Drive.PULL_DOWN
    rig.write(touch_pad0, 1 << 27)
    assert (rig.drive(4), rig.level(4)) == (Drive.PULL_UP, 1)
    rig.write(touch_pad0, 1 << 19 | 1 << 13)
    for w1ts in (0x3FF48404, 0x3FF48410):
        rig.write(w1ts, 1 << 24)
    assert (rig.drive(4), rig.level(4), rig.read(0x3FF48424)) == (Drive.HIGH, 0, 1 << 24)


def test_a_hold_outlasts_all_but_the_reset_pin(rig):
    address, bit = {"esp32": (0x3FF48474, 11), "esp32-c3": (0x600080D4, 18), "esp32-s3": (0x600080D8, 18)}[
        rig.board
    ]
    for release in (lambda: rig.write(address, 0), rig.engine.reset):
        rig.gpio(OUT_W1TS, 1 << 18)
        rig.gpio(ENABLE_W1TS, 1 << 18)
        rig.write(address, 1 << bit)
        rig.soc.reset(rig.machine.now(), with_rtc=False)
        assert rig.soc.pads.drives[18] == Drive.HIGH
        release()
        assert rig.soc.pads.drives[18] == Drive.FLOATING


@pytest.mark.parametrize(("dig_iso", "drive"), [(0, Drive.FLOATING), (1 << 11, Drive.LOW)])
def test_deep_sleep_keeps_a_digital_pads_hold_only_if_asked(dig_iso, drive):
    rig = PinRig("esp32-c3")
    for pad in (3, 7):
        rig.mux(pad)
        rig.gpio(ENABLE_W1TS, 1 << pad)
        rig.write(0x600080D0 + 4 * (pad > 5), 1 << pad)
    rig.write(0x6000808C, dig_iso)
    rig.soc.resets.perform(Scope.DIGITAL, Cause.DEEP_SLEEP, rig.machine.now())
    assert (rig.drive(3), rig.drive(7)) == (Drive.LOW, drive)


def test_a_pad_takes_its_sleep_settings_and_can_end_a_light_sleep(rig):
    matrix, slp_sel = matrix_of(rig.soc), 2
    rig.mux(18, slp_sel)
    rig.gpio(ENABLE_W1TS, 1 << 18)
    rig.mux(5, INPUT | PULL_UP)
    rig.set_pin(5, 1 << 10 | 4 << 7)
    matrix.pause(rig.machine.now())
    assert (rig.drive(18), rig.soc.pads.wakes_from_light_sleep()) == (Drive.FLOATING, False)
    rig.put(5, 0)
    assert rig.soc.pads.wakes_from_light_sleep()
    matrix.resume(rig.machine.now())
    assert rig.drive(18) == Drive.LOW


def test_taking_a_pad_of_the_flash_is_a_crash(rig):
    pad = {"esp32": 6, "esp32-c3": 15, "esp32-s3": 30}[rig.board]
    rig.mux(pad)
    with pytest.raises(FirmwareCrash, match=f"took GPIO{pad} from the flash"):
        rig.run_ms(1)


def test_the_sigma_delta_modulator_is_named(rig):
    with pytest.raises(NotSimulated, match="sigma-delta"):
        rig.gpio(0xF00, 1)


def test_strapping_pins_are_sampled_and_can_stop_the_boot():
    rig = PinRig("esp32")
    rig.hold("GPIO15", 0)
    rig.engine.set_outside("GPIO0", Outside(0, 1.5, 0))
    rig.soc.pads.check_strapping()
    assert rig.read(0x3FF44038) == 0x11
    rig.hold("GPIO0", 0)
    with pytest.raises(FirmwareCrash, match="strapping pin GPIO0 low"):
        rig.soc.pads.check_strapping()


def test_an_interrupt_on_a_floating_pin_uses_it(rig):
    for pad, flags in ((5, PULL_UP), (18, 0)):
        rig.engine.set_outside(f"GPIO{pad}", OPEN)
        rig.mux(pad, INPUT | flags)
        rig.set_pin(pad, 2 << 7 | 1 << 13)
    assert list(rig.engine.floating_reads()) == ["GPIO18"]


@pytest.mark.parametrize(
    ("reading", "used"),
    [
        ("for (u32 n = 0; n < 9999; n++) RESULT(0) += level(n & 1 ? 3 : 5);", ["GPIO5"]),
        ("RESULT(0) = level(3);", []),
        ("while (!(GPIO(0x3C) & 1 << 7)) {}", ["GPIO7"]),
        ("RESULT(0) = GPIO(0x3C);", ["GPIO4"]),
    ],
)
def test_reading_one_pin_does_not_use_the_others_that_float(reading, used):
    """GPIO4 is made an input, and the others are inputs from the reset on."""
    rig = PinRig("esp32-c3", pin_program(f"as_gpio(3, 0x300); as_gpio(4, 0x200); GPIO(0x28) = 24; {reading}"))
    for pad in range(11):
        rig.engine.set_outside(f"GPIO{pad}", OPEN)
    assert list(rig.run_ms(5).engine.floating_reads()) == used


@pytest.mark.parametrize("board", ["esp32", "esp32-s3"])
def test_an_xtensa_program_copies_a_pin_and_uses_no_other(board):
    code, _ = assemble(
        f"""movi a2, 0; wsr a2, ps; li a4, {ADDRESSES[board].gpio}; li a5, 1 << 18; s32i a5, a4, {ENABLE_W1TS}
        again: movi a2, 2; call0 level; slli a2, a2, 18; s32i a2, a4, 4; j again
        .align; level: l32i a8, a4, 0x3C; ssr a2; sra a2, a8; extui a2, a2, 0, 1; ret""",
        0x40000400,
    )
    rig = PinRig(board, Rom([(0x40000400, code)]))
    rig.mux(2, INPUT)
    for pad in (2, 17):
        rig.engine.set_outside(f"GPIO{pad}", OPEN)
    if board == "esp32":
        rig.write(0x3FF4849C, 0)
    rig.run_us(20)
    for level in (1, 0, 1):
        rig.put(2, level, 10)
        assert rig.drive(18) == Drive.LOW + level
    assert list(rig.engine.floating_reads()) == ["GPIO2"]


def test_a_c3_has_pins_in_its_csrs():
    program = pin_program("""
        route_out(3, 29); GPIO(0x154 + 4 * 30) = 0x40 | 3;
        __asm__ volatile("csrwi 0x803, 2; csrsi 0x805, 2");
        RESULT(0) = CSR_READ(0x804);
        __asm__ volatile("csrci 0x805, 2");""")
    rig = PinRig("esp32-c3", program).run_us(50)
    assert [drive for _, drive in rig.trace["GPIO3"]] == [Drive.LOW, Drive.HIGH, Drive.LOW]
    assert results(rig.engine, 1) == [4]


def test_a_toggling_loop_is_reported_in_batches_and_stops_at_an_alert():
    toggle = "as_gpio(3, 0); GPIO(0x24) = 8; for (;;) { GPIO(0x08) = 8; GPIO(0x0C) = 8; }"
    whole, cut = (PinRig("esp32-c3", pin_program(toggle)) for _ in range(2))
    returns = 0
    while whole.engine.now_ns < 2 * MS:
        whole.engine.run_until(2 * MS)
        returns += 1
    assert len(whole.trace["GPIO3"]) > 5000 * returns
    assert len(set(whole.pulses(3)[10:])) <= 4, "two widths, each rounded to nanoseconds"
    cut.engine.alert_on_pin("GPIO3", [Drive.HIGH])
    cut.engine.run_until(MS)
    assert [drive for _, drive in cut.trace["GPIO3"]] == [Drive.LOW, Drive.HIGH]
    cut.engine.alert_on_pin("GPIO3", [])
    for at_ns in (*range(7001, 2 * MS, 77_777), 2 * MS):
        cut.run_until(at_ns)
    assert cut.trace == whole.trace


def test_a_program_is_interrupted_by_a_button_and_its_polling_is_skipped():
    program = pin_program(
        "as_gpio(3, 0x300); GPIO(0x80) = 2 << 7 | 1 << 13; attach(16, pressed);"
        "while (level(3)) {} RESULT(1) = CSR_READ(0x7E2);",
        "static void pressed(void) { GPIO(0x4C) = GPIO(0x5C); RESULT(0)++; }",
    )
    circuit = c3_circuit("wokwi-pushbutton", {"bounce": "0"}, [("3", "1"), ("GND", "2")], program)
    for step in range(1, 6):
        circuit.run_until(step * 100 * MS)
        circuit.part("p").set_control("pressed", step % 2)
    circuit.run_until(600 * MS)
    engine = circuit.boards[0].engine
    presses, cycles = results(engine, 2)
    assert (presses, round(cycles / 160_000)) == (3, 100)
    assert engine.soc.machine.runtime.polling.skipped_ticks.value > 95 * MS * 24


def test_a_program_reads_a_dht22():
    program = pin_program("""
        as_gpio(3, 0x300); GPIO(0x24) = 8; wait_us(1100); GPIO(0x28) = 8; wait_us(5);
        while (level(3)) {}
        for (int bit = -1; bit < 40; bit++) {
          while (!level(3)) {}
          u32 began = CSR_READ(0x7E2);
          while (level(3)) {}
          if (bit >= 0) RESULT(bit / 8) = RESULT(bit / 8) << 1 | CSR_READ(0x7E2) - began > 48 * 160;
        }""")
    wires = [("3", "SDA"), ("3V3", "VCC"), ("GND", "GND")]
    circuit = c3_circuit("wokwi-dht22", {"temperature": "35.1", "humidity": "65.2"}, wires, program)
    circuit.run_until(10 * MS)
    assert results(circuit.boards[0].engine, 5) == [2, 140, 1, 95, 238]
    assert (circuit.findings, circuit.floating_reads()) == ([], [])


def test_a_program_reads_a_ds18b20s_family_code():
    program = pin_program(
        """as_gpio(3, 0x300); GPIO(0x80) = 4; GPIO(0x08) = 8; GPIO(0x24) = 8;
        RESULT(0) = !slot(480, 70); wait_us(410);
        for (int bit = 0; bit < 8; bit++) slot(0x33 >> bit & 1 ? 5 : 60, 5);
        for (int bit = 0; bit < 8; bit++) RESULT(1) |= slot(3, 9) << bit;""",
        """static u32 slot(u32 low_us, u32 high_us) {
          GPIO(0x0C) = 8; wait_us(low_us); GPIO(0x08) = 8; wait_us(high_us);
          u32 read = level(3); wait_us(55); return read;
        }""",
    )
    circuit = c3_circuit("wokwi-ds18b20", {}, [("3", "DQ"), ("3V3", "VCC"), ("GND", "GND")], program)
    circuit.run_until(5 * MS)
    assert results(circuit.boards[0].engine, 2) == [1, 0x28]


def test_a_program_times_a_neopixels_bits_by_the_cycle_counter():
    program = pin_program("""
        as_gpio(3, 0); GPIO(0x24) = 8; wait_us(100);
        for (int bit = 23; bit >= 0; bit--) {
          u32 began = CSR_READ(0x7E2);
          GPIO(0x08) = 8; while (CSR_READ(0x7E2) - began < (0x12A5F0 >> bit & 1 ? 128 : 56)) {}
          GPIO(0x0C) = 8; while (CSR_READ(0x7E2) - began < 200) {}
        }""")
    circuit = c3_circuit("wokwi-neopixel", {}, [("3", "DIN"), ("3V3", "VDD"), ("GND", "VSS")], program)
    circuit.run_until(MS)
    assert circuit.part("p").read_state()["color"] == "#a512f0"
