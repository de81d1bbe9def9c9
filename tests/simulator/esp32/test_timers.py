"""The system timer, the general timers and the watchdogs."""

import pytest

from simulator.errors import FirmwareCrash
from tests.simulator.esp32.rig import BOARDS, Esp32Rig, c3_program

SYSTIMER = 0x60023000
TIMG0 = {"esp32": 0x3FF5F000, "esp32-c3": 0x6001F000, "esp32-s3": 0x6001F000}
INT_ENA = {"esp32": 0x98, "esp32-c3": 0x70, "esp32-s3": 0x70}
EN, INCREASE, AUTORELOAD, ALARM_EN, MICROSECONDS = 1 << 31, 1 << 30, 1 << 29, 1 << 10, 80 << 13


def count_of(rig, low):
    rig.write(low + 8, 1)
    return rig.read(low + 4) << 32 | rig.read(low)


@pytest.mark.parametrize("board", BOARDS)
def test_a_general_timer_interrupts_at_its_alarm_and_reloads(board):
    rig, base = Esp32Rig(board), TIMG0[board]
    rig.write(base + 0x10, 250)
    rig.write(base + INT_ENA[board], 1)
    rig.write(base, EN | INCREASE | AUTORELOAD | ALARM_EN | MICROSECONDS)
    assert not rig.run_us(249).is_asking("TIMG0_T0")
    assert rig.run_us(11).is_asking("TIMG0_T0")
    assert (count_of(rig, base + 4), rig.read(base) & ALARM_EN) == (10, 0)
    rig.write(base + INT_ENA[board] + 12, 1)
    assert not rig.is_asking("TIMG0_T0")


def test_a_timer_counts_down_across_32_bits_and_follows_apb():
    rig, base = Esp32Rig("esp32-s3"), TIMG0["esp32-s3"] + 0x24
    rig.write(base + 0x1C, 1)
    rig.write(base + 0x20, 1)
    rig.write(base, EN | MICROSECONDS)
    assert count_of(rig.run_us(100), base + 4) == 2**32 - 100
    rig.write(0x600C0060, 0)  # The CPU and APB run from the crystal.
    assert count_of(rig.run_us(100), base + 4) == 2**32 - 150


def test_the_esp32s_older_timers_keep_time():
    rig, lact, frc2 = Esp32Rig("esp32"), TIMG0["esp32"] + 0x70, 0x3FF47020
    rig.write(lact, EN | INCREASE | MICROSECONDS)
    rig.write(frc2, 2**32 - 400)
    rig.write(frc2 + 0x10, 400)
    rig.write(frc2 + 8, 0x81)
    assert not rig.run_us(9).is_asking("FRC2")
    assert rig.run_us(1).is_asking("FRC2")
    assert (rig.read(frc2 + 4), count_of(rig, lact + 8)) == (400, 10)


def test_the_system_timer_ticks_a_sleeping_core():
    handler = "int ticks; void tick(void) { REG(0x6002306C) = 1; if (++ticks % 4 == 0) say(ticks); }"
    main = """attach(37, tick); REG(0x60023064) = 1; REG(0x60023034) = 1 << 30 | 16000; REG(0x60023050) = 1;
      REG(0x60023000) |= 1 << 24;"""
    assert Esp32Rig("esp32-c3", c3_program(main, handler)).said(12.5) == [4, 8, 12]


@pytest.mark.parametrize("board", BOARDS[1:])
def test_a_system_alarm_that_is_already_past_fires_at_once(board):
    rig = Esp32Rig(board).run_us(100)
    rig.write(SYSTIMER + 4, 1 << 30)
    assert rig.read(SYSTIMER + 0x44) == 1600
    for offset, value in ((0x64, 4), (0x30, 800), (0x58, 1), (0, 0x46400000)):
        rig.write(SYSTIMER + offset, value)
    assert rig.run_us(0.1).is_asking("SYSTIMER2")


def start_watchdog(rig, base):
    """It interrupts after 1 ms, and resets the chip 2 ms later."""
    for offset, value in ((0x4C, 80 << 16), (0x50, 1000), (0x54, 2000), (0x48, EN | 1 << 29 | 3 << 27)):
        rig.write(base + offset, value)


@pytest.mark.parametrize("board", BOARDS)
def test_a_watchdog_goes_through_its_stages_unless_it_is_fed(board):
    rig, base = Esp32Rig(board).run_us(1), TIMG0[board]
    rig.write(base + INT_ENA[board], 15)
    start_watchdog(rig, base)
    rig.run_us(900).write(base + 0x60, 1)
    assert not rig.run_us(900).is_asking("TIMG0_WDT")
    rig.write(base + 0x64, 0)
    rig.write(base + 0x60, 1)
    assert rig.run_us(200).is_asking("TIMG0_WDT")
    assert not rig.run_us(1800).notes
    assert rig.run_us(200).notes == ["A watchdog reset the chip, 3 ms after the start."]
    assert rig.read(0x3FF48034 if board == "esp32" else 0x60008038) & 0x3F == 7


def test_a_watchdog_reset_loop_is_named():
    main = """REG(0x60008094) = 100; REG(0x60008090) = 1u << 31 | 3 << 28; REG(0x600080A4) = 1u << 31;
      for (;;) {}"""
    with pytest.raises(FirmwareCrash, match="boot loop: a watchdog resets the chip 1 ms after the start"):
        Esp32Rig("esp32-c3", c3_program(main)).run_ms(20)
