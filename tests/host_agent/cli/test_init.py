"""`aily-lex init`."""

import os
import subprocess

import pytest
import yaml

from device_tools.errors import ProjectError
from device_tools.project.starter import init


@pytest.mark.parametrize(
    ("arguments", "folder"), [((), "."), (("新 项目/灯", "--board", "nano"), "新 项目/灯")]
)
def test_a_new_project_passes_its_scenario(aily_lex, workspace, arguments, folder):
    assert aily_lex("init", *arguments).code == 0
    assert aily_lex("test", folder, "--strict-wiring").code == 0
    assert ("nano" in (workspace / folder / "diagram.json").read_text()) == bool(arguments)


@pytest.mark.parametrize(
    "name",
    ["Diagram.JSON", "mine.ino", "button.test.yaml", "platformio.ini", ".github/workflows/firmware.yml"],
)
def test_nothing_is_made_beside_a_file_that_is_in_the_way(workspace, name):
    (workspace / name).parent.mkdir(parents=True, exist_ok=True)
    (workspace / name).write_text("mine")
    before = sorted(workspace.rglob("*"))
    with pytest.raises(ProjectError, match=name):
        init(workspace)
    assert (sorted(workspace.rglob("*")), (workspace / name).read_text()) == (before, "mine")


def test_a_wrong_board_or_folder_is_named(aily_lex, workspace):
    (workspace / "file").touch()
    assert [aily_lex("init", "new", "--board", "zx81").code, aily_lex("init", "file").code] == [2, 2]
    assert [each.name for each in workspace.iterdir()] == ["file"]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("", None),
        ("aily-lex", None),
        ("git+https://example.invalid/a@1", "-m|pip|install|aily-lex @ git+https://example.invalid/a@1|"),
    ],
)
def test_the_workflow_installs_only_from_a_url(workspace, source, expected):
    steps = yaml.safe_load(init(workspace)[-1].read_text())["jobs"]["test"]["steps"]
    (script,) = (step["run"] for step in steps if "pip" in step.get("run", ""))
    done = subprocess.run(
        ["bash", "-ec", f"python() {{ printf '%s|' \"$@\"; }}\n{script}"],
        env={**os.environ, "AILY_LEX_SOURCE": source},
        capture_output=True,
        text=True,
    )
    assert (None if done.returncode else done.stdout) == expected
