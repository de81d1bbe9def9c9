"""The owner of a port, over ptys and loopback."""

import os
import random
import threading

import psutil
import pytest
import serial

from device_tools.errors import PortError
from device_tools.serial.lock import PortLock
from device_tools.serial.monitor import Monitor
from device_tools.serial.port import SerialPort
from simulator.boards.catalog import find_known_board
from simulator.errors import Cancelled, InputError
from simulator.support.job import Job
from tests.wires import PATIENCE_S, Listener, usb

UNO, ESP32, PICO = map(find_known_board, ("uno", "esp32", "pico"))


def test_brackets_are_text_and_a_split_character_is_whole(pty):
    with SerialPort(pty.name, baud=9600) as port:
        data = "[温度] (25)\r\n".encode()
        pty.send(data[:2])
        assert port.wait(PATIENCE_S, lambda: port.log.end == 2)
        pty.send(data[2:])
        end = port.wait_for_text("[温度] (", PATIENCE_S)
        assert port.wait_for_regex(r"\d+\)$", PATIENCE_S, end) == len(data) - 2
        assert port.wait_for_text("[温度]", 0, end) is port.wait_for_regex(r"^25", 0) is None
        assert port.log.time_of(0) == port.log.time_of(1) < port.log.time_of(2)
        port.write(b"\xff\r\n")
        assert os.read(pty.far, 9) == b"\xff\r\n"
        for wait, empty in ((port.wait_for_text, ""), (port.wait_for_regex, "x*")):
            with pytest.raises(InputError, match="check nothing"):
                wait(empty, 1)


def test_a_pause_frees_the_port_keeps_the_lock_and_loses_no_boot_output(pty):
    with SerialPort(pty.name, baud=9600, board=UNO) as port:
        pty.send(b"old")
        port.wait_for_text("old", PATIENCE_S)
        with port.paused():
            serial.Serial(pty.name, exclusive=True).close()
            with pytest.raises(PortError, match="busy"):
                PortLock(pty.name).acquire()
            with pytest.raises(PortError, match="upload"):
                port.write(b"x")
            pty.send(b"boot")
        port.wait_for_text("boot", PATIENCE_S)
        assert port.log.read(port.boot_cursor) == b"boot"
        with pytest.raises(KeyError), port.paused():
            raise KeyError
        assert port.is_connected


@pytest.mark.parametrize("rfc2217", [False, True])
def test_the_first_and_last_words_of_a_connection_are_kept(rfc2217):
    with Listener(b"first ", rfc2217=rfc2217) as board, SerialPort(board.url, baud=9600) as port:
        board.send(b"last")
        board.greeting = b""
        board.hang_up()
        with pytest.raises(PortError, match="disconnected"):
            port.wait_for_text("never", PATIENCE_S)
        assert port.log.read() == b"first last"


@pytest.mark.parametrize(
    ("board", "running", "pulse"),
    [(UNO, (True, True), [(False, True), (False, False), (True, False), (True, True)]),
     (ESP32, (False, False), [(False, True), (False, False)])],
)  # fmt: skip
def test_each_board_gets_its_own_lines(board, running, pulse):
    with Listener(rfc2217=True) as far, SerialPort(far.url, baud=9600, board=board) as port:
        assert far.lines[-1] == running
        before = len(far.lines)
        port.reset()
        assert far.lines[before:] == pulse


def test_an_esp32_is_reset_out_of_download_mode_after_an_upload():
    with Listener(rfc2217=True) as far, SerialPort(far.url, baud=9600, board=ESP32) as port:
        with port.paused():
            far.lines.clear()
        assert far.lines[-3:] == [(False, False), (False, True), (False, False)]


def test_a_reset_that_cannot_be_done_is_an_error(pty):
    with Listener(b"boot") as far:
        for name, board in ((pty.name, UNO), (far.url, ESP32), ("loop://", PICO)):
            with SerialPort(name, baud=9600, board=board) as port, pytest.raises(PortError, match="no DTR"):
                port.reset()
        with SerialPort(far.url, baud=9600, board=UNO) as port:
            port.wait_for_text("boot", PATIENCE_S)
            port.reset()
            assert port.wait_for_text("boot", PATIENCE_S, port.boot_cursor) == 8


def test_unplugging_ends_a_wait_and_leaks_nothing(pty):
    before = threading.active_count(), psutil.Process().num_fds() - 2
    with SerialPort(pty.name, baud=9600) as port:
        with pytest.raises(PortError, match="disconnected"):
            port.wait(PATIENCE_S, pty.unplug)
        with pytest.raises(PortError, match="disconnected"):
            port.write(b"x")
        assert (port.losses, port.can_return) == (1, False)
    assert (threading.active_count(), psutil.Process().num_fds()) == before


@pytest.mark.parametrize("mine", [{"serial_number": "8573531"}, {"location": "1-2"}])
def test_a_board_is_followed_to_its_new_name_and_a_stranger_is_not(new_pty, plugged, mine):
    first, stranger, second = new_pty(), new_pty(), new_pty()
    plugged[:] = [usb(first.name, **mine)]
    with SerialPort(first.name, baud=9600) as port:
        assert port.board is UNO
        with port.paused():
            plugged[:] = [usb(stranger.name, location="1-3"), usb(second.name, **mine)]
            second.send(b"boot")
        assert port.wait_for_text("boot", PATIENCE_S)
        assert port.name == second.name
        with PortLock(first.name), pytest.raises(PortError, match="busy"):
            PortLock(second.name).acquire()


def test_a_board_that_is_plugged_in_again_is_heard_again(new_pty, plugged):
    first, second, back = new_pty(), new_pty(), threading.Event()
    plugged[:] = [usb(first.name, serial_number="8573531")]
    with SerialPort(first.name, baud=9600, on_notice=lambda text: "Connected" in text and back.set()) as port:
        plugged[:] = [usb(second.name, serial_number="8573531")]
        first.unplug()
        assert back.wait(PATIENCE_S)
        second.send(b"again")
        assert port.wait_for_text("again", PATIENCE_S)


def test_a_cancel_or_ctrl_c_ends_a_wait_and_frees_the_port(pty):
    def interrupt():
        raise KeyboardInterrupt

    job = Job()
    with pytest.raises(Cancelled), SerialPort(pty.name, baud=9600) as port:
        port.wait(PATIENCE_S, job.cancel.set, job)
    with pytest.raises(KeyboardInterrupt), SerialPort(pty.name, baud=9600) as port:
        port.wait(PATIENCE_S, interrupt)
    SerialPort(pty.name, baud=9600).close()


def test_in_a_flood_each_byte_is_kept_or_its_loss_is_told(pty):
    flood = random.Random(1).randbytes(2_000_000) + b"the end"
    with SerialPort(pty.name, baud=2_000_000, kept_bytes=100_000) as port:
        sender = threading.Thread(target=pty.send, args=(flood,))
        sender.start()
        assert port.wait_for_text("the end", PATIENCE_S) == len(flood)
        sender.join()
        news = Monitor(port).take()
        assert news.data == flood[-100_000:]
        assert news.notices[0].startswith(f"{len(flood) - 100_000} bytes were lost")
        with pytest.raises(PortError, match="dropped"):
            port.wait_for_text("the start", 0)


def test_a_wait_that_falls_behind_a_flood_says_so(pty, mocker):
    with SerialPort(pty.name, baud=9600, kept_bytes=10) as port:
        job = mocker.Mock(raise_if_cancelled=lambda: port.log.append(b"wanted" + b"." * 20))
        for wait in (port.wait_for_text, port.wait_for_regex):
            with pytest.raises(PortError, match="dropped"):
                wait("wanted", 0, port.log.end, job)
