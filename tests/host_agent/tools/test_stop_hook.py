"""The default agent's stop hook and built-in skills."""

import json
import re

import pytest

from device_tools.scenarios.reader import parse_scenario
from device_tools.scenarios.steps import STEPS
from host_agent import (
    ScriptedEndpoint,
    Settings,
    get_builtin_skills,
    open_agent,
)
from host_agent.core.messages import UserMessage
from host_agent.core.tokens import text_tokens
from host_agent.endpoints.scripted import call
from simulator.boards.catalog import BOARDS, DEFAULT_BOARD, board_of_part
from simulator.circuit.diagram import parse_diagram
from simulator.parts.assemble import assemble
from tests.host_agent.sketches import HELLO

pytestmark = pytest.mark.anyio
WRITE = call("write_file", path="sketch/sketch.ino", content=HELLO + "\n")


async def reminders(agent):
    assert [event async for event in agent.chat("Go")][-1].reason == "completed"
    return [each for each in agent.messages if isinstance(each, UserMessage) and each.source == "runtime"]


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
