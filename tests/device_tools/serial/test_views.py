"""What the monitor shows, and what it recognises."""

import random
import re

import pytest

from device_tools.serial.symptoms import Symptoms
from device_tools.serial.views import View

BOOT = b"rst:0xc (SW_CPU_RESET),boot:0x13 (SPI_FAST_FLASH_BOOT)\r\n"


def test_the_text_is_the_same_however_the_bytes_are_split():
    chance = random.Random(3)
    words = ["温".encode(), "🙂".encode(), b"\r\n", b"\r", b"a", b"\xff", b"\xe6", b"\x1b[0;32m", b"\x1b[2J"]
    for _ in range(300):
        data = b"".join(chance.choices(words, k=12))
        whole, split = View(timestamps=True), View(timestamps=True)
        cuts = [0, *sorted(chance.choices(range(len(data)), k=6)), None]
        text = "".join(split.render(data[cuts[i] : cuts[i + 1]], 1e9) for i in range(7)) + split.finish()
        assert text == whole.render(data, 1e9) + whole.finish()
        assert "\x1b" not in text


def test_timestamps_and_hex():
    view = View(timestamps=True)
    assert re.fullmatch(r"[\d:]{8}\.250  温\n[\d:]{8}\.250  b", view.render("温\r\nb".encode(), 1e9 + 0.25))
    view.timestamps, view.as_hex = False, True
    assert view.render(b"A\x00", 0).split(" ", 2)[0] == "\n00000006"
    assert view.render(b"A\x00", 0).split() == ["00000008", "41", "00", "A."]


def heard(data, sent_baud, heard_baud):
    """What a UART at one speed makes of bytes sent at another."""
    bits = [bit for byte in data for bit in (0, *(byte >> i & 1 for i in range(8)), 1)]
    step, at, result = sent_baud / heard_baud, 0.0, bytearray()
    while at + 10 * step < len(bits):
        if bits[int(at)]:
            at = int(at) + 1
            continue
        result.append(sum(bits[int(at + (i + 1.5) * step)] << i for i in range(8)))
        at += 9.5 * step
    return bytes(result)


@pytest.mark.parametrize(
    ("sent", "listening"), [(9600, 115200), (115200, 9600), (57600, 115200), (9600, 9600)]
)
def test_a_wrong_baud_rate_is_told_once(sent, listening):
    symptoms = Symptoms(listening)
    data = heard("Temperature 温度: 21.5\r\n".encode() * 60, sent, listening)
    notices = [notice for byte in data for notice in symptoms.notice(bytes([byte]), 0)]
    assert ["wrong baud rate" in notice for notice in notices] == [True] * (sent != listening)


def test_a_panic_a_boot_loop_and_download_mode():
    symptoms = Symptoms(115200)
    assert symptoms.notice(BOOT + b"Guru Meditation Error: Core  1 panic'ed (Load", 0) == []
    assert "panicked: LoadProhibited" in symptoms.notice(b"Prohibited). \r\n" + BOOT, 1)[0]
    assert "boot loop (SW_CPU_RESET)" in symptoms.notice(BOOT, 2)[0]
    symptoms.restart()
    assert symptoms.notice(BOOT + b"rst:0x5 (DEEPSLEEP_RESET),boot:0x13\r\n" * 5, 3) == []
    assert symptoms.notice(BOOT, 100) == symptoms.notice(BOOT, 200) == []
    assert "download mode" in symptoms.notice(b"waiting for download\r\n", 200)[0]


def test_a_failed_assert_is_a_panic_but_a_program_may_use_the_words():
    symptoms = Symptoms(115200)
    assert symptoms.notice(b"self test: no assert failed\r\n", 0) == []
    line = b"assert failed: void loop() lamp.ino:12 (level < 3)\r\n"
    assert symptoms.notice(line, 1) == ["The ESP32 panicked: assert failed."]
