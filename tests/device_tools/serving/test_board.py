"""A served board as a terminal sees it."""

import os
import re
import socket
from contextlib import closing, suppress
from urllib.parse import urlsplit

import pytest
import serial

from device_tools.serving import avr, port
from device_tools.serving.board import ServedBoard, ServedCircuit
from device_tools.serving.terminal import TerminalPort
from simulator.bootloaders import slip
from simulator.engines import install_firmware
from simulator.errors import FirmwareCrash, InputError
from tests.circuits import wire
from tests.device_tools.serving.clients import COUNTER, eventually, has_note, terminal
from tests.host_agent.sketches import CRASHING, ECHO, HELLO
from tests.simulator.bootloaders.packets import SYNC, begin, block

TRANSPORTS = ["socket", "rfc2217", "pty"]
FLOOD = "void setup() { Serial.begin(2000000); }\nvoid loop() { Serial.write(0xFF); }\n"
GET_SYNC, IN_SYNC = b"0 ", b"\x14\x10"


def connect(served):
    url = urlsplit(served.url)
    return socket.create_connection((url.hostname, url.port), timeout=60)


def counting(prepared, **options):
    served = ServedBoard(prepared(COUNTER), **options)
    eventually(lambda: served.serial.read() == b"start 0\r\n")
    return served


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_each_opening_resets_the_board_and_typing_ends_the_wait(transport, prepared):
    with counting(prepared, transport=transport, boot_wait_s=600) as served:
        for start, typed in enumerate([b"hello\xff\n", b"0 1\n", b"Q \n"], start=1):
            with terminal(served) as opened:
                opened.write(typed)
                assert opened.readline() == b"start %d\r\n" % start
                assert opened.readline() == typed.upper()


def test_a_pty_that_is_reopened_in_the_middle_of_a_look_at_it_still_resets(mocker):
    chip = mocker.Mock()
    pty = TerminalPort(chip, print)
    pty.plug()
    with closing(pty):
        opened = [os.open(pty.url, os.O_RDWR | os.O_NOCTTY)]
        pty.poll()
        os.close(opened.pop())
        read = os.read

        def read_and_reopen(descriptor, size):
            if not opened and descriptor == pty.descriptors()[1]:
                opened.append(os.open(pty.url, os.O_RDWR | os.O_NOCTTY))
            return read(descriptor, size)

        mocker.patch(
            "device_tools.serving.terminal.os",
            wraps=os,
            read=read_and_reopen,
            O_NOCTTY=os.O_NOCTTY,
            O_NONBLOCK=os.O_NONBLOCK,
        )
        pty.poll()
        pty.poll()
        os.close(opened.pop())
    assert chip.opened.call_count == 2


def test_typing_that_looks_like_a_greeting_still_reaches_the_program(prepared):
    with counting(prepared, boot_wait_s=600) as served, terminal(served) as opened:
        opened.write(GET_SYNC)
        assert opened.read(2) == IN_SYNC
        opened.write(b"x\n")
        assert (opened.readline(), opened.readline()) == (b"start 1\r\n", b"0 X\n")


def test_a_client_that_has_finished_sending_still_hears(prepared):
    with counting(prepared) as served, connect(served) as client, client.makefile("rb") as heard:
        client.sendall(b"abc\n")
        client.shutdown(socket.SHUT_WR)
        assert (heard.readline(), heard.readline()) == (b"start 1\r\n", b"ABC\n")


def test_over_rfc2217_only_dtr_resets(prepared):
    with (
        counting(prepared, transport="rfc2217", boot_wait_s=0) as served,
        terminal(served, dtr=False) as opened,
    ):
        opened.write(b"a\n")
        assert opened.readline() == b"A\n"
        opened.dtr = True
        assert opened.readline() == b"start 1\r\n"


@pytest.mark.parametrize("transport", ["rfc2217", "pty"])
def test_the_bootloader_answers_only_at_its_own_speed(transport):
    with (
        ServedBoard("nano", transport=transport, bootloader_baud=57_600) as served,
        terminal(served) as opened,
    ):
        opened.write(GET_SYNC)
        eventually(lambda: has_note(served, "listens at 57600"))
        opened.baudrate = 57_600
        opened.write(GET_SYNC + b"u ")
        assert opened.read(7) == IN_SYNC + b"\x14\x1e\x95\x0f\x10"


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_unplugging_ends_the_port_and_keeps_the_memories(transport, prepared):
    with counting(prepared, transport=transport, boot_wait_s=600) as served:
        with terminal(served) as opened:
            opened.write(b"\n")
            assert (opened.readline(), opened.readline()) == (b"start 1\r\n", b"\n")
            served.unplug()
            with suppress(serial.SerialException):
                assert opened.read() == b""
            with pytest.raises(serial.SerialException):
                terminal(served)
        served.plug()
        eventually(lambda: served.serial.read().endswith(b"start 2\r\n"))
        with terminal(served) as opened:
            opened.write(b"\n")
            assert opened.readline() == b"start 3\r\n"


def test_an_abandoned_upload_is_reported(monkeypatch):
    monkeypatch.setattr(avr, "UPLOAD_SILENCE_S", 0.05)
    with ServedBoard("uno") as served, connect(served) as client:
        client.sendall(GET_SYNC + b"P d\0\x80Fcut off")
        eventually(lambda: has_note(served, "stopped before its end"))


def test_a_second_connection_is_closed_and_resets_nothing(prepared):
    with counting(prepared, boot_wait_s=600) as served, terminal(served) as first:
        first.write(b"\n")
        assert (first.readline(), first.readline()) == (b"start 1\r\n", b"\n")
        with connect(served) as second:
            assert second.recv(1) == b""
        first.write(b"a")
        assert first.read() == b"A"


def test_a_reader_that_stalls_loses_bytes_and_each_is_counted(prepared, monkeypatch):
    monkeypatch.setattr(port, "MOST_QUEUED_BYTES", 1000)
    with ServedBoard(prepared(FLOOD), transport="pty") as served:
        eventually(lambda: served.unheard_bytes)
        with terminal(served):
            eventually(lambda: served.lost_bytes > 1000)
            assert has_note(served, "too slow")

        # The terminal's own buffer can empty the queue once more, and each stall has its note.
        def reported_bytes():
            return sum(map(int, re.findall(r"lost (\d+) bytes", "\n".join(list(served.notes)))))

        eventually(lambda: reported_bytes() == served.lost_bytes)


def test_input_that_the_program_never_reads_is_bounded(prepared):
    with ServedBoard(prepared(HELLO)) as served, connect(served) as client:
        client.sendall(b"x" * 2 * avr.MOST_UNREAD_BYTES)
        eventually(lambda: has_note(served, "Bytes for the board are being lost"))


@pytest.mark.parametrize("garbage", [b"\xff\xf0", b"\xff\xfa\x2c\x01\xff\xf0", b"\xff\xfa" + bytes(2000)])
def test_broken_telnet_ends_only_that_connection(garbage):
    with ServedBoard("uno", transport="rfc2217") as served, connect(served) as client:
        client.sendall(garbage)
        eventually(lambda: has_note(served, "does not speak RFC 2217"))
        with connect(served) as second:
            assert second.recv(1) == b"\xff"


def test_a_crashed_board_still_takes_uploads(prepared):
    with ServedBoard(prepared(CRASHING), boot_wait_s=600) as served:
        eventually(lambda: served.crash)
        assert isinstance(served.crash, FirmwareCrash)
        with terminal(served) as opened:
            opened.write(GET_SYNC)
            assert opened.read(2) == IN_SYNC


def test_the_device_reaches_the_circuit_and_what_it_flashes_survives_a_reset(prepared):
    with ServedBoard("uno") as served:
        with served.device() as device:
            device.hold_pin("A0", 5)
            device.flash(prepared(ECHO).firmware)
        with terminal(served) as opened:
            opened.write(b"\n")
            assert opened.readline() == b"adc=1023\r\n"


def test_two_boards_of_one_circuit_each_have_a_port(prepared):
    drives = "void setup() { Serial.begin(9600); pinMode(2, OUTPUT); }\nvoid loop() {\n"
    drives += "if (Serial.available()) { digitalWrite(2, Serial.read() == '1'); Serial.write('.'); } }"
    reads = "void setup() { Serial.begin(9600); }\n"
    reads += "void loop() { if (Serial.read() > 0) Serial.print(digitalRead(3)); }"
    circuit = wire({"fixture": "arduino-uno"}, "fixture:2=uno:3 fixture:GND=uno:GND")
    for part, source in zip(circuit.boards, (reads, drives), strict=True):
        install_firmware(part, prepared(source).firmware)
    with ServedCircuit(circuit) as both:
        with terminal(both.serve()) as tested, terminal(both.serve("fixture")) as fixture:
            for level in (b"1", b"0"):
                fixture.write(level + level)
                assert fixture.read(2) == b".."
                tested.write(b"?")
                assert tested.read() == level
        with pytest.raises(InputError, match="served already"):
            both.serve("fixture")
        with pytest.raises(InputError, match="Did you mean 'fixture'"):
            both.serve("fixtur")


def test_an_esp32_with_an_image_needs_the_reset_lines_to_enter_download_mode():
    notice = b"This simulated ESP32-C3 stores a chip binary but does not execute it.\r\n"
    with ServedBoard("esp32-c3", transport="rfc2217", boot_wait_s=600) as served, terminal(served) as opened:
        opened.write(begin(0, 4) + block(0, b"\xe9abc"))
        assert len(slip.Decoder().feed(opened.read(28))) == 2
        opened.dtr = False
        opened.rts = False
        assert opened.readline() == notice
        opened.write(SYNC)
        opened.rts = True
        opened.dtr = True
        opened.rts = False
        assert opened.readline() == b"waiting for download\r\n"
        opened.write(SYNC)
        assert opened.read(3) == b"\xc0\x01\x08"


def test_an_esp32_comes_out_of_reset_with_both_lines_asserted():
    with ServedBoard("esp32", transport="rfc2217", boot_wait_s=600) as served, terminal(served) as opened:
        opened.dtr = False
        opened.dtr = True
        assert b"does not execute it" in opened.readline()


def test_time_begins_with_the_serving_and_no_slowness_is_made_up(mocker):
    clock = mocker.patch("device_tools.serving.pacer.monotonic_ns", return_value=10**15)
    with ServedBoard("uno") as served:
        eventually(lambda: clock.call_count > 30)
    assert (served.served_circuit.circuit.now_ns, list(served.notes)) == (0, [])
