"""The stop hook and the built-in skills."""

import json
import re

import pytest

from device_tools.flash.result import FlashResult
from device_tools.scenarios.reader import parse_scenario
from device_tools.scenarios.steps import STEPS
from host_agent import (
    AilyLexAgent,
    Hooks,
    ScriptedEndpoint,
    Settings,
    check_firmware,
    get_all_tools,
    get_builtin_skills,
    open_agent,
)
from host_agent.core.messages import UserMessage
from host_agent.core.tokens import text_tokens
from host_agent.endpoints.scripted import call
from simulator.boards.catalog import BOARDS, DEFAULT_BOARD, board_of_part
from simulator.circuit.diagram import parse_diagram
from simulator.parts.assemble import assemble
from tests.circuits import diagram_text
from tests.host_agent.sketches import HELLO, write_sketch

pytestmark = pytest.mark.anyio
WRITE = call("write_file", path="sketch/sketch.ino", content=HELLO + "\n")
WIRE = call("write_file", path="sketch/diagram.json", content=diagram_text({}, ""))
RUN = call("sim_run", project="./sketch/", duration="1ms")
START, STEP = call("sim_start", project="sketch"), call("sim_step", duration="1ms")
ELSEWHERE = call("write_file", path="other/other.ino", content=HELLO)
MAIN = call("write_file", path="lamp/main.py", content="print('up')\n")
MODULE = call("write_file", path="lamp/lib/colours.py", content="RED = 1\n")
FLASH, HEAR = call("flash", project="lamp", board="pico"), call("serial_read", until="up")
ON_BOARD = call("write_file", path="board:/main.py", content="print('up')\n")
RUN_LAMP = call("sim_run", project="lamp", duration="1ms")


async def reminders(agent):
    assert [event async for event in agent.chat("Go")][-1].reason == "completed"
    return [each for each in agent.messages if isinstance(each, UserMessage) and each.source == "runtime"]


@pytest.mark.parametrize(
    ("calls", "named"),
    [
        ([WRITE], "sketch/sketch.ino"),
        ([WRITE, RUN], None),
        ([WRITE, RUN, WIRE], "sketch/diagram.json"),
        ([WRITE, ELSEWHERE, RUN], "other/other.ino"),
        ([WRITE, call("build", project="sketch")], "sketch/sketch.ino"),
        ([WRITE, call("sim_run", project="sketch", duration="soon")], "sketch/sketch.ino"),
        ([WRITE, call("run_scenario", project="sketch/sketch.ino", steps=[{"wait-serial": "42"}])], None),
        ([WRITE, START], "sketch/sketch.ino"),
        ([WRITE, START, STEP], None),
        ([START, WRITE, STEP], "sketch/sketch.ino"),
        ([call("write_file", path="libraries/A/A.h", content=""), RUN], None),
        ([call("write_file", path="sketch/notes.md", content="")], None),
        ([call("edit_file", path="sketch/sketch.ino", old_string="absent", new_string="x")], None),
        ([ELSEWHERE, call("delete_file", path="other", recursive=True)], None),
        ([MAIN, MODULE, RUN_LAMP], None),
        ([MAIN, RUN_LAMP, MODULE, RUN], "lamp/lib/colours.py"),
        ([MAIN, RUN_LAMP, call("write_file", path="lamp/test_lamp.py", content="")], None),
        ([call("write_file", path="plot.py", content="import csv")], None),
        ([call("write_file", path="blink.py", content="from machine import Pin")], "blink.py"),
        ([MAIN, FLASH], "lamp/main.py"),
        ([MAIN, FLASH, HEAR], None),
        ([MAIN, FLASH, MAIN, HEAR], "lamp/main.py"),
        ([MAIN, FLASH, call("serial_read", port="sim:uno", duration="1ms")], "lamp/main.py"),
        ([MAIN, FLASH, call("board_exec", code="import main")], None),
        ([MAIN, FLASH, HEAR, ON_BOARD], "board:/main.py"),
        ([MAIN, FLASH, ON_BOARD, call("serial_read", reset=True, until="up")], None),
    ],
)
async def test_unchecked_firmware_sends_the_model_back_once(host, workspace, calls, named):
    write_sketch(workspace, HELLO)
    endpoint, hooks = ScriptedEndpoint(*calls, "Done.", "Done."), Hooks(at_stop=[check_firmware(workspace)])
    async with AilyLexAgent(host=host, endpoint=endpoint, model="m", hooks=hooks) as agent:
        agent.register_tools(get_all_tools())
        said = [each.content[0].text.partition(" and have not")[0] for each in await reminders(agent)]
    assert said == ([f"You changed {named}"] if named else [])


async def test_the_default_agent_has_the_hook_and_the_skills_in_a_small_prompt(workspace, mocker):
    endpoint = ScriptedEndpoint(call("load_skill", name="scenarios"), WRITE, "Done.", "Done.")
    mocker.patch("host_agent.endpoints.factory.create_endpoint", return_value=endpoint)
    async with open_agent(Settings(model="m"), workspace=workspace) as opened:
        assert len(await reminders(opened.agent)) == 1
    request = endpoint.requests[1]
    assert "wokwi-led" in request.system_prompt
    assert request.system_prompt.count('load="on demand"') == 4
    assert all(each in request.system_prompt for each in ("ESP32", "MicroPython", "project.abi", "MQTT"))
    assert "expect-pwm" in request.messages[-1].text
    assert text_tokens(request.system_prompt + json.dumps([vars(tool) for tool in request.tools])) < 8000


async def test_an_unverified_flash_is_no_check(host, workspace, mocker):
    mocker.patch.object(
        host.ports, "flash", return_value=FlashResult("sim:pico", "Pico", "cp", verified=False)
    )
    mocker.patch.object(host.ports, "read", return_value="sim:pico at 115200 baud. Serial, 4 bytes:")
    endpoint = ScriptedEndpoint(MAIN, FLASH, HEAR, "Done.", "Done.")
    hooks = Hooks(at_stop=[check_firmware(workspace)])
    async with AilyLexAgent(host=host, endpoint=endpoint, model="m", hooks=hooks) as agent:
        agent.register_tools(get_all_tools())
        assert len(await reminders(agent)) == 1


def test_the_skills_name_each_board_under_what_it_runs():
    kinds = next(skill.body for skill in get_builtin_skills() if skill.name == "project-kinds")
    named = re.findall(r"[\w-]+", re.search(r"main\.py: (.*?)\.", kinds)[1].replace(" and ", " "))
    assert set(named) == {board.name for board in BOARDS if "micropython" in board.engines}
    assert all(map(board_of_part, re.findall(r"(?:wokwi|board)-[\w-]+", kinds)))


def test_what_the_skills_show_is_valid():
    loop, scenarios, *_ = (skill.body for skill in get_builtin_skills())
    assemble(parse_diagram(re.search(r'^\{"version.*', loop, re.M)[0]), DEFAULT_BOARD, strict=True)
    assert len(parse_scenario(loop[loop.index("name: Lamp") :]).steps) == 4
    steps = "".join(f"- {step}\n" for step in re.findall(r"^\| `(.+?)` \|", scenarios, re.M))
    assert {step.kind for step in parse_scenario(f"steps:\n{steps}").steps} == set(STEPS)
