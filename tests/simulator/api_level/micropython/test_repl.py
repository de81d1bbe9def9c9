"""The serial port: Ctrl-C, `input` and the REPL's modes."""

import pytest

RAW_BANNER = b"raw REPL; CTRL-B to exit\r\n>"


@pytest.mark.parametrize(
    "loop",
    [
        "while True: pass",
        "time.sleep(999)",
        "input()",
        "select.poll().poll()",
        "micropython.schedule(lambda _: exec('while True: pass'), 0); time.sleep(999)",
        "machine.Timer(0, freq=99999, callback=lambda _: time.sleep_ms(1)); time.sleep(999)",
    ],
)
def test_ctrl_c_stops_any_loop(micropython, loop):
    board = micropython.start(f"import machine, micropython, select, time\n{loop}").run_ms(20)
    answer = board.type(b"\x03", 500)
    assert b'File "main.py", line 2, in <module>\r\nKeyboardInterrupt' in answer
    assert answer.endswith(b">>> ")


def test_ctrl_c_is_data_once_it_is_turned_off(micropython):
    board = micropython.start(
        "import micropython, sys\nmicropython.kbd_intr(-1)\nprint(ord(sys.stdin.read(1)))"
    )
    assert board.run_ms(20).type(b"\x03").startswith(b"3\r\n")


@pytest.mark.parametrize("ending", [b"\r", b"\n", b"\r\n"])
def test_input_takes_only_ascii(micropython, ending):
    board = micropython.start("print([input('? '), input()])")
    board.write_serial("a你好c\b".encode() + ending + b"b" + ending)
    assert board.said()[-1] == "['a', 'b']"


def test_the_friendly_repl(micropython):
    board = micropython.start("x = 2").run_ms(50)
    assert board.type(b"for n in (1,\r2):\rprint(n * x)\r\r").endswith(b"\r\n2\r\n4\r\n>>> ")
    assert board.type(b"'(' # [\r").endswith(b"\r\n'('\r\n>>> ")
    assert board.type(b"\x1b[A\r").endswith(b"\r\n'('\r\n>>> ")
    assert b'File "<stdin>", line 1, in <module>\r\nNameError' in board.type(b"y\r")
    assert board.type(b"\x05if x:\r  print(7)\r\x04").endswith(b"\r\n7\r\n>>> ")


def test_the_raw_repl_skips_main_at_a_soft_reset(micropython):
    board = micropython.start("print('main')", files={"boot.py": "print('boot')"})
    assert board.said() == ["boot", "main"]
    assert board.type(b"\x01") == b"\r\n" + RAW_BANNER
    assert board.type(b"print(1)\x04") == b"OK1\r\n\x04\x04>"
    assert board.type(b"1/0\x04").startswith(b"OK\x04Traceback")
    assert board.type(b"\x04") == b"OK\r\nMPY: soft reboot\r\nboot\r\n" + RAW_BANNER
    assert b"boot\r\nmain\r\n" in board.type(b"\x02\x04")


def test_raw_paste(micropython):
    board = micropython.start("")
    board.type(b"\x01")
    assert board.type(b"\x05A\x01") == b"R\x01\x80\x00\x01"
    assert board.type(b"#" * 200 + b"\nprint(6 * 7)\x04") == b"\x01\x0442\r\n\x04\x04>"
