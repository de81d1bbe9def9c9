"""Images run through the doors, on the chip engine with a ROM of our own."""

import json

import pytest
from click.testing import CliRunner

from device_tools.serving.board import ServedBoard
from device_tools.simulate.run import simulate
from host_agent.cli.test import test as run_tests
from tests.device_tools.serving.clients import esptool, eventually, has_note, terminal
from tests.esp_images import c3_greeting, merged, write, write_c3_rom

SCENARIO = "name: greets\nversion: 1\nsteps:\n  - wait-serial: 你好\n"


@pytest.fixture(autouse=True)
def rom(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("AILY_LEX_ESP_ROMS", str(write_c3_rom(tmp_path_factory.mktemp("roms"))))


def test_scenarios_run_on_the_given_image_and_not_on_the_sources(tmp_path):
    project = write(tmp_path / "灯", {"a.ino": "does not compile", "a.test.yaml": SCENARIO})
    write(tmp_path, {"a.bin": c3_greeting("你好\n")})
    arguments = [str(project), "--firmware", str(tmp_path / "a.bin"), "--json", str(tmp_path / "a.json")]
    assert CliRunner().invoke(run_tests, arguments).exit_code == 0
    assert "as given, on the chip engine" in json.dumps(json.loads((tmp_path / "a.json").read_text()))


def test_an_exception_on_a_micropython_image_fails_the_run(tmp_path):
    said = 'Traceback (most recent call last):\r\n  File "main.py", line 1, in <module>\r\nOSError: 5\r\n'
    image = merged("esp32c3", c3_greeting(said + "MicroPython v1.26.1 on 2025-09-11"))
    write(tmp_path, {"app/main.py": "", "mp.bin": image})
    result = simulate(tmp_path / "app", firmware=tmp_path / "mp.bin", duration="20ms")
    assert (result.ok, str(result.fault)) == (False, "The program did not catch OSError: 5\n  in main.py:1")


def test_a_run_that_ends_in_the_boot_says_so(tmp_path):
    result = simulate(write(tmp_path, {"a.bin": c3_greeting("x")}) / "a.bin", duration_ns=100)
    assert "its program had not begun" in result.findings[-1]


def test_a_served_board_runs_what_esptool_writes_in_place_of_its_program(tmp_path):
    write(tmp_path, {"old.bin": c3_greeting("old\n"), "new.bin": c3_greeting("new\n")})
    with ServedBoard(tmp_path / "old.bin") as served:
        eventually(lambda: b"old" in served.serial.read(0))
        done = esptool(served.url, "--no-stub", "write-flash", 0, tmp_path / "new.bin")
        assert done.returncode == 0, done.stdout
        eventually(lambda: b"new" in served.serial.read(0))
        with terminal(served) as opened:
            assert opened.readline() == b"new\n"
            opened.write(b"x")
            eventually(lambda: has_note(served, "null pointer"))
        assert served.read_flash().startswith(c3_greeting("new\n")[:3])
