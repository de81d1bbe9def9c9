"""The library's verbs take text, paths, projects and times, and raise errors with one root."""

import subprocess
import sys
from contextlib import closing
from importlib import import_module
from pathlib import Path

import pytest

from device_tools import AilyLexError
from device_tools.project import load_project
from device_tools.scenarios import run_scenario
from device_tools.serial import SerialPort
from device_tools.serving import ServedBoard
from device_tools.simulate import simulate
from device_tools.simulate.prepare import prepare
from device_tools.testing import RunOptions, run_suite
from simulator.support.job import Job

PACKAGES = [
    f"device_tools.{name}"
    for name in ("simulate", "scenarios", "testing", "serial", "serving", "hardware", "probe")
]
SKETCH = 'void setup() { Serial.begin(9600); delay(300); Serial.println("late"); }\nvoid loop() {}\n'
each_form = pytest.mark.parametrize("form", [str, Path, load_project])


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (made := Path("项目")).mkdir()
    (made / "项目.ino").write_text(SKETCH)
    (made / "a.test.yaml").write_text("steps:\n  - wait-serial: late\n")
    return made


@pytest.mark.parametrize("name", PACKAGES)
def test_every_exported_name_exists_and_no_other(name):
    package = import_module(name)
    assert package.__all__
    assert all(getattr(package, each) for each in package.__all__)
    assert not hasattr(package, "no_such_name")


def test_importing_the_packages_loads_none_of_their_modules():
    program = f"import sys, {', '.join(PACKAGES)}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    ours = {name for name in loaded if name.startswith(("device_tools.", "simulator"))}
    assert ours == {*PACKAGES, "device_tools.support", "device_tools.support.exports"}


@each_form
def test_simulate_runs_for_the_time_given(folder, form):
    result = simulate(form(folder), duration="400ms")
    assert (result.ran_ns // 10**6, result.serial.read()) == (400, b"late\r\n")


def test_simulate_reads_a_scenario_and_limits_it(folder):
    assert simulate("项目", scenario="项目/a.test.yaml").ok
    assert not simulate("项目", scenario="项目/a.test.yaml", duration="100ms").ok
    (folder / "b.yaml").write_text("timeout: 100ms\nsteps:\n  - wait-serial: late\n")
    assert simulate("项目", scenario=folder / "b.yaml").timed_out


@each_form
def test_a_suite_is_one_path_or_several(folder, form):
    assert [each.status for each in run_suite(form(folder))] == ["passed"]
    (limited,) = run_suite([form(folder)], timeout="100ms")
    assert limited.status != "passed"
    assert "100.0 ms" in limited.message


def test_a_loaded_project_keeps_its_board(folder):
    project = load_project(folder, board="mega")
    assert simulate(project, duration="1ms").board.name == "mega"
    assert "Mega" in run_suite(project)[0].board
    assert "Mega" in run_suite(folder / "a.test.yaml", project=project)[0].board


def test_a_scenario_file_runs_on_a_device(folder):
    with closing(prepare(folder).start()) as device:
        assert not run_scenario("项目/a.test.yaml", device, timeout="100ms").ok
        assert run_scenario("项目/a.test.yaml", device, timeout="1s").ok


@each_form
def test_a_project_is_served(folder, form):
    with ServedBoard(form(folder)) as board, SerialPort(board.url, baud=9600) as port:
        assert port.wait_for_regex("^late$", "20s")
        assert port.wait_for_text("never", "10ms") is None


def test_a_boards_name_is_a_blank_board_even_beside_such_a_folder(folder):
    folder.rename("uno")
    with ServedBoard("uno") as board:
        assert board.is_blank


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: simulate("nowhere", duration="1s"), "does not exist"),
        (lambda: simulate("项目"), "Give the time"),
        (lambda: simulate("项目", duration=10), "'10' is not a duration"),
        (lambda: simulate("项目", duration="1s", duration_ns=5), "not both"),
        (lambda: simulate("项目", scenario="nowhere.yaml"), "Cannot read the scenario"),
        (lambda: simulate("项目", scenario="a.yaml", job=Job(folders=(Path("项目").resolve(),))), "outside"),
        (lambda: run_suite([]), "nothing would be tested"),
        (lambda: run_suite("项目", timeout="0s"), "more than 0"),
        (lambda: run_suite("项目", RunOptions(timeout_ns=5), timeout="1s"), "not both"),
        (lambda: ServedBoard("nowhere"), "not known"),
    ],
)
def test_a_mistake_raises_the_root_error(folder, call, message):
    with pytest.raises(AilyLexError, match=message):
        call()
