"""The Blocks tools write through the host, and never over what they have not seen."""

import json
import os
import re

import pytest

from device_tools.project import Project, starter
from host_agent import AilyLexAgent, Hooks, check_firmware, get_all_tools, get_builtin_skills
from host_agent.core.tokens import text_tokens
from host_agent.endpoints.scripted import ScriptedEndpoint, call
from tests.host_agent.tools.test_stop_hook import reminders

pytestmark = pytest.mark.anyio
GREET = {"project": "灯", "old": "Ready", "abs": "你好"}


@pytest.fixture(autouse=True)
def file(blockly, workspace, home, mocker):
    mocker.patch("pathlib.Path.home", return_value=home)
    starter.init(workspace / "灯", blocks=True)
    return workspace / "灯" / "project.abi"


async def test_a_write_has_a_diff_and_can_be_undone(call_tool, host, file):
    before = file.read_bytes()
    assert (
        '5\t    serial_println(Serial, text("Ready"))' in (await call_tool("read_blocks", project="灯")).text
    )
    host.edits.begin_turn()
    assert "0 added, 1 changed, 0 removed" in (await call_tool("write_blocks", **GREET)).text
    assert '+    serial_println(Serial, text("你好"))' in call_tool.diffs[0]
    assert file.read_bytes() == before.replace(b"Ready", "你好".encode())
    await call_tool("write_blocks", project="灯", lines="after 5", abs="    time_delay(7)")
    code = (await call_tool("generate_code", project="灯")).text
    assert re.search(r'println\("你好"\);\n\d+\t  delay\(7\);', code)
    await host.edits.undo()
    assert file.read_bytes() == before


async def test_the_skill_says_how_to_start_a_project(call_tool):
    skill = next(each.body for each in get_builtin_skills() if each.name == "abs")
    await call_tool("write_file", path="new/package.json", content=re.search(r'^\{"name".*', skill, re.M)[0])
    await call_tool("write_file", path="new/project.abi", content="{}")
    await call_tool("write_blocks", project="new", abs="arduino_loop()\n    time_delay(7)")
    assert "delay(7);" in (await call_tool("generate_code", project="new")).text


async def test_find_takes_text_or_an_id(call_tool, file):
    root = json.loads(file.read_bytes())["blocks"]["blocks"][1]["id"]
    for wanted in (root, "ARDUINO_LOOP"):
        assert (await call_tool("read_blocks", project="灯", find=wanted)).text == "7\tarduino_loop()"


@pytest.mark.parametrize(
    "where",
    [{"old": "io_pinmode"}, {"lines": "40"}, {"lines": "3-2"}, {"lines": "2"}, {"lines": "2", "old": "R"}],
)
async def test_a_bad_write_changes_nothing(call_tool, file, where):
    before = file.read_bytes()
    assert (await call_tool("write_blocks", project="灯", abs="    time_delay()", **where)).failure
    assert file.read_bytes() == before


async def test_a_file_that_changed_must_be_read_again(call_tool, file):
    await call_tool("read_blocks", project="灯")
    file.write_bytes(file.read_bytes() + b"\n")
    assert "changed since you read it" in (await call_tool("write_blocks", **GREET)).text
    await call_tool("read_blocks", project="灯")
    assert (await call_tool("write_blocks", **GREET)).failure is None


async def test_plan_mode_reads_and_does_not_write(call_tool):
    call_tool.allow(mode="plan")
    assert "time_delay(" in (await call_tool("search_blocks", project="灯", query="等待")).text
    assert (await call_tool("write_blocks", **GREET)).failure == "refused"


async def test_a_running_ide_is_told_of_first_and_a_dead_one_is_not(call_tool, file, home):
    bridge = home / ".aily-blockly" / "cli-bridge" / "1.json"
    bridge.parent.mkdir(parents=True)
    (bridge.parent / "0.json").write_text("[")
    bridge.write_text(json.dumps({"pid": os.getpid(), "project": str(file.parent)}))
    assert "has this project open" in (await call_tool("write_blocks", **GREET)).text
    assert "reopen" in (await call_tool("write_blocks", **GREET, despite_ide=True)).text
    os.utime(bridge, (1, 1))
    assert (await call_tool("write_blocks", project="灯", old="你好", abs="Hi")).failure is None


async def test_the_stop_hook_counts_a_block_write(host, workspace):
    greet, back = call("write_blocks", **GREET), call("write_blocks", project="灯", old="你好", abs="Ready!")
    endpoint, hooks = (
        ScriptedEndpoint(greet, "Done.", back, "Done."),
        Hooks(at_stop=[check_firmware(workspace)]),
    )
    async with AilyLexAgent(host=host, endpoint=endpoint, model="m", hooks=hooks) as agent:
        agent.register_tools(get_all_tools())
        said = ["(project.abi, built for" in each.content[0].text for each in await reminders(agent)]
    assert said == [True]


async def test_the_skills_example_is_valid_and_the_schemas_are_small(call_tool):
    skill = next(each for each in get_builtin_skills() if each.name == "abs")
    example = re.search(r"```abs\n(.*?)```", skill.body, re.S)[1]
    assert (await call_tool("write_blocks", project="灯", abs=example)).failure is None
    tools = [each for each in get_all_tools() if each.name.endswith(("_blocks", "_code"))]
    assert sum(text_tokens(json.dumps(vars(each.spec))) for each in tools) < 600


async def test_each_call_loads_the_project_once(call_tool, mocker):
    loads = mocker.spy(Project, "__init__")
    for name, arguments in [("read_blocks", {"project": "灯"}), ("write_blocks", GREET)]:
        loads.reset_mock()
        assert (await call_tool(name, **arguments)).failure is None
        assert loads.call_count == 1


@pytest.mark.parametrize(
    ("old", "new", "delays"),
    [
        ("time_delay(7)", "time_delay(9)", ["9", "8"]),
        ("    time_delay( 8 )\n", "", ["7"]),
        ("time_delay(7)\n    time_delay(8)", "time_delay(1)\n    time_delay(2)", ["1", "2"]),
        ("time_delay(7)\ntime_delay(8)", "time_delay(1)\ntime_delay(2)", ["1", "2"]),
        ("arduino_loop()\n    time_delay(7)", "arduino_loop()", ["8"]),
        ("time_delay(6)", "time_delay(9)", ["7", "8"]),
    ],
)
async def test_old_matches_the_text_as_it_was_written(call_tool, old, new, delays):
    await call_tool("write_blocks", project="灯", abs="arduino_loop()\n    time_delay(7)\n    time_delay(8)")
    await call_tool("write_blocks", project="灯", old=old, abs=new)
    assert re.findall(r"delay\((\d)\)", (await call_tool("generate_code", project="灯")).text) == delays


async def test_old_in_another_spelling_must_still_occur_once(call_tool):
    await call_tool("write_blocks", project="灯", abs="arduino_loop()\n    time_delay(7)\n    time_delay(7)")
    assert "2 times" in (await call_tool("write_blocks", project="灯", old="time_delay(7)", abs="")).text
