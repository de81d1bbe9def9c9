"""Finding and running scenarios, and recording their pins."""

import os

import pytest
from vcd.reader import TokenKind, tokenize

from device_tools.reports.timeline import CELLS
from device_tools.scenarios.discovery import find_scenarios
from device_tools.testing import runner
from device_tools.testing.case import RunOptions
from device_tools.testing.pool import Died, run_in_workers
from simulator.support.job import Job
from tests.benches import scenario_text, write_bench

CHECK = "expect-pin: {part-id: uno, pin: GND, value: 0}"
PWM = ["set-control: {part-id: pot, control: position, value: 0.25}", "write-serial: p", "delay: 2s", CHECK]


def test_scenarios_are_known_by_name_or_by_their_steps(tmp_path):
    files = {
        "a.TEST.yml": "broken: [",
        "测试/b.yaml": scenario_text("wait-serial: x"),
        "azure-pipelines.yml": "steps:\n- script: make",
        ".pio/c.test.yaml": "",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    assert [each.name for each in find_scenarios(tmp_path)] == ["a.TEST.yml", "b.yaml"]


def test_a_project_is_built_once_and_a_cancel_keeps_what_is_done(tmp_path, mocker):
    write_bench(tmp_path, a=["delay: 1ms", CHECK])
    (tmp_path / "tests").mkdir()
    (tmp_path / "tests/b.test.yaml").write_text("timeout: 99h\n" + scenario_text("delay: 99h", CHECK))
    prepare, job = mocker.spy(runner, "load_subject"), Job()
    outcomes = runner.run_suite(
        [tmp_path, tmp_path / "a.test.yaml"], RunOptions(), on_outcome=lambda *_: job.cancel.set(), job=job
    )
    assert ([each.status for each in outcomes], prepare.call_count) == (["passed", "interrupted"], 1)


def test_checks_that_hold_before_any_time_has_passed_are_no_pass(tmp_path):
    write_bench(tmp_path, a=["expect-part: {part-id: led, lit: false}"])
    (outcome,) = runner.run_suite([tmp_path], RunOptions())
    assert (outcome.status, "before the firmware had begun" in outcome.message) == ("error", True)


def test_a_worker_that_dies_costs_only_its_task():
    assert dict(run_in_workers(os._exit, [3, 4, 5], 2, Job())) == {3: Died(3), 4: Died(4), 5: Died(5)}


def test_quick_pulses_are_drawn_as_their_duty(tmp_path):
    (outcome,) = runner.run_suite([write_bench(tmp_path, a=PWM)], RunOptions(with_pictures=True))
    pins = {pin.name: pin.spans for pin in outcome.pins}
    assert "D4" not in pins
    assert len(pins["D9"]) < CELLS
    assert (pins["D9"][-1].is_busy, pins["D9"][-1].level) == (True, 0.25)


def test_a_vcd_says_where_the_recording_was_cut(tmp_path, monkeypatch):
    monkeypatch.setattr("device_tools.simulate.recording.MOST_EDGES", 100)
    (outcome,) = runner.run_suite([write_bench(tmp_path, a=PWM)], RunOptions(vcd_folder=tmp_path / "vcd"))
    changes, now_ns = [], 0
    with outcome.vcd.open("rb") as file:
        tokens = list(tokenize(file))
    code = next(
        each.var.id_code for each in tokens if each.kind is TokenKind.VAR and each.var.reference == "D9"
    )
    for token in tokens:
        if token.kind is TokenKind.CHANGE_TIME:
            now_ns = token.data
        elif token.kind is TokenKind.CHANGE_SCALAR and token.data.id_code == code:
            changes.append((now_ns, token.data.value))
    assert "".join(value for _, value in changes) == "0" + "10" * 50 + "x"
    assert changes[51][0] - changes[49][0] == pytest.approx(2_040_000)
    assert "only the first 100 edges of uno:D9" in outcome.findings[0]


def test_a_scenario_that_checks_nothing_does_not_pass(tmp_path):
    (outcome,) = runner.run_suite([write_bench(tmp_path, a=["delay: 1ms"])], RunOptions())
    assert (outcome.status, "no step checks anything" in outcome.message) == ("error", True)
