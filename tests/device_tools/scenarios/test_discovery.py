"""Which files are taken for scenarios, and which project each tests."""

import pytest

from device_tools.errors import ProjectError
from device_tools.scenarios.discovery import find_scenarios, project_of
from device_tools.testing.case import RunOptions
from device_tools.testing.runner import run_suite
from simulator.support.job import Job
from tests.device_tools.project.test_firmware_choice import TOML, write

SCENARIO = "steps:\n  - wait-serial: {text: Hello, timeout: 1s}\n"
GREETER = "print('Hello')"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.yaml", "steps:\r\n  - Wait_Serial: x\r\n"),
        ("a.yaml", "\ufeffStep:\n  - name: first\n    expct-pin: {}"),
        ("a.yml", "steps\N{FULLWIDTH COLON}\n  - set-control\N{FULLWIDTH COLON}x"),
        ("a.yaml", "steps:\n  - delay : 1s"),
        ("a.yaml", "- waitSerial: x"),
        ("a.test.yaml.txt", SCENARIO),
        ("a.test.ymal", SCENARIO),
    ],
)
def test_a_file_that_is_nearly_a_scenario_is_found(tmp_path, name, text):
    assert find_scenarios(write(tmp_path, {name: text})) == [tmp_path / name]


def test_the_yaml_of_other_tools_is_not(tmp_path):
    files = {
        "ci_test.yml": "jobs:\n  test:\n    steps:\n      - uses: a/retry\n        with:\n          delay: 5",
        "docker-compose.yml": "services:\n  mqtt:\n    deploy:\n      restart_policy:\n        delay: 5s",
        "cloudbuild.yaml": "steps:\n- name: gcc\n  waitFor: ['-']\n- wait: ~",
        "esphome.yaml": "on_press:\n  then:\n    - delay: 1s\n    - wait_until: x",
        "a.test.yaml.bak": SCENARIO,
        "a.test.txt": "Press the button.",
    }
    assert find_scenarios(write(tmp_path, files)) == []


def test_each_project_that_links_to_a_scenario_is_tested_once(tmp_path):
    write(tmp_path, {"checks/hello.yaml": SCENARIO, "good/main.py": GREETER, "mute/main.py": "", ".git": ""})
    (tmp_path / "good/a.test.yaml").symlink_to("../checks/hello.yaml")
    (tmp_path / "mute/tests").symlink_to("../checks")
    (tmp_path / "twin").symlink_to("good")
    (tmp_path / "checks/loop").symlink_to("..")
    (tmp_path / "good/gone.yaml").symlink_to("nowhere")
    (tmp_path / "good/itself").symlink_to("itself")
    outcomes = run_suite([tmp_path], RunOptions(), job=Job(folders=(tmp_path,)))
    assert [(each.file.relative_to(tmp_path).as_posix(), each.status == "passed") for each in outcomes] == [
        ("good/a.test.yaml", True),
        ("good/gone.yaml", False),
        ("mute/tests/hello.yaml", False),
    ]


def test_links_do_not_lead_out_of_the_jobs_folders(tmp_path):
    write(tmp_path, {"checks/hello.yaml": SCENARIO, "app/main.py": GREETER})
    app = tmp_path / "app"
    (app / "a.yaml").symlink_to("../checks/hello.yaml")
    (outcome,) = run_suite([app], RunOptions(), job=Job(folders=(app,)))
    assert (outcome.status, "leads, outside" in outcome.message) == ("error", True)
    (app / "tests").symlink_to("../checks")
    with pytest.raises(ProjectError, match="tests is, or leads, outside"):
        find_scenarios(app, Job(folders=(app,)))


def test_a_scenario_in_platformios_src_tests_the_whole_project(tmp_path):
    write(tmp_path, {"platformio.ini": "", "src/a.ino": ""})
    assert project_of(tmp_path / "src/a.test.yaml") == tmp_path


def test_each_scenario_gets_its_own_copy_of_the_named_vcd_file(tmp_path):
    files = {"main.py": GREETER, "a.yaml": SCENARIO, "b.yaml": SCENARIO}
    write(tmp_path, files | {"wokwi.toml": TOML + "vcdFile = 'out/pins.vcd'"})
    for path in (tmp_path, tmp_path / "a.yaml"):
        run_suite([path], RunOptions(), job=Job(folders=(tmp_path,)))
    assert {each.name for each in (tmp_path / "out").iterdir()} == {"pins.vcd", "pins-a.vcd", "pins-b.vcd"}
