"""Every way to run a scenario. A door takes a folder of projects, and gives each one's verdict and report.

Each project is a folder with one `*.test.yaml`.
"""

import json
import os
import subprocess
import sys
from contextlib import suppress
from typing import NamedTuple
from xml.etree import ElementTree

import anyio
import yaml
from mcp import Client, StdioServerParameters

from device_tools.scenarios.reader import read_scenario
from device_tools.scenarios.report import describe
from device_tools.serving.board import ServedBoard
from device_tools.simulate import simulate
from simulator.errors import InputError
from tests.host_agent.servers.peer import COMMAND, Peer
from tests.served_benches import BOOT_WAIT_S


class Result(NamedTuple):
    passed: bool
    text: str


def scenarios(root):
    return {file.parent.name: file for file in sorted(root.glob("*/*.test.yaml"))}


def command(root, *arguments):
    done = subprocess.run(
        [*COMMAND, *arguments], cwd=root, capture_output=True, encoding="utf-8", check=False
    )
    return done.returncode, done.stdout, done.stderr


def _of_suite(report):
    return {
        each["file"].split("/")[-2]: Result(
            each["status"] == "passed", "\n".join([each["message"], each["firmware"], *each["findings"]])
        )
        for each in report["scenarios"]
    }


def by_test(root, *options):
    return _of_suite(json.loads(command(root, "test", "--quiet", *options, "--json")[1]))


def by_board(root):
    with ServedBoard("uno", boot_wait_s=BOOT_WAIT_S) as board:
        return by_test(root, "--port", board.url)


def by_sim(root):
    runs = {
        name: command(root, "sim", name, "--scenario", file.name) for name, file in scenarios(root).items()
    }
    return {name: Result(code == 0, stderr) for name, (code, _, stderr) in runs.items()}


def _tool_arguments(root):
    return {name: {"project": name, "file": f"{name}/{file.name}"} for name, file in scenarios(root).items()}


def by_tool(root):
    runs = {
        name: command(root, "tool", "run_scenario", json.dumps(arguments), "--allow", "web")
        for name, arguments in _tool_arguments(root).items()
    }
    return {name: Result(code == 0, stdout + stderr) for name, (code, stdout, stderr) in runs.items()}


def by_serve(root):
    with Peer() as lex:
        return _of_suite(lex.call("test", lex.open(root, allow=["web"]), path="."))


def by_mcp(root):
    async def call_all():
        arguments = [*COMMAND[1:], "mcp", "--workspace", str(root), "--allow", "web"]
        server = StdioServerParameters(command=COMMAND[0], args=arguments, env=dict(os.environ))
        async with Client(server) as client:
            return {
                name: await client.call_tool("run_scenario", each)
                for name, each in _tool_arguments(root).items()
            }

    return {
        name: Result(not each.is_error, each.content[0].text) for name, each in anyio.run(call_all).items()
    }


def by_python(root):
    def run(file):
        try:
            result = simulate(file.parent, duration_ns=30 * 10**9, scenario=read_scenario(file))
        except InputError as error:
            return Result(False, str(error))
        return Result(result.ok, "\n".join([describe(result.scenario), result.firmware, *result.findings]))

    return {name: run(file) for name, file in scenarios(root).items()}


def by_pytest(root):
    for name, file in scenarios(root).items():
        steps = yaml.load(file.read_text("utf-8"), yaml.BaseLoader)["steps"]
        calls = [_as_call(*each) for step in steps for each in step.items() if each[0] != "name"]
        source = "import re\n\n\ndef test_it(board):\n" + "".join(f"    {call}\n" for call in calls)
        file.with_name(f"test_{name}.py").write_text(source, "utf-8")
    options = [
        "-p",
        "no:cacheprovider",
        "-pno:anyio",
        "--junitxml=.results.xml",
        f"--basetemp={root / '.temp'}",
    ]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", *options],
        cwd=root,
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    results = {}
    for case in ElementTree.parse(root / ".results.xml").iter("testcase"):
        name = case.get("classname").partition(".")[0]
        own_part = done.stdout.partition("= aily-lex =")[2] if len(case) == 0 else done.stdout
        results[name] = Result(len(case) == 0, "".join(case.itertext()) + own_part)
    return results


def _as_call(kind, value):
    """The fixture's call for a step."""
    keys = dict(value) if isinstance(value, dict) else {"text": value}
    part = f"board.part({keys.pop('part-id', None)!r})"
    with suppress(KeyError):
        keys["during"] = keys.pop("for")
    match kind:
        case "wait-serial" | "expect-no-serial":
            wanted = f"re.compile({keys.pop('regex')!r})" if "regex" in keys else repr(keys.pop("text"))
            return f"board.{'expect' if kind == 'wait-serial' else 'expect_no'}({wanted}, **{keys})"
        case "expect-pulses" if "pin" in keys:
            return f"board.pin({keys.pop('pin')!r}).expect_pulses(**{keys})"
        case "expect-pwm":
            pulses = f"board.pin({keys['pin']!r}).pulses()"
            return f"assert {pulses} and abs({pulses}.duty - {keys['duty']}) < 0.01"
    return {
        "delay": f"board.wait({value!r})",
        "reset": "board.reset()",
        "write-serial": f"board.write({value!r})",
        "set-control": f"{part}.set(**{{{keys.get('control')!r}: {keys.get('value')}}})",
        "expect-part": f"{part}.expect(**{keys})",
        "wait-part": f"{part}.wait_for(**{keys})",
        "expect-pulses": f"{part}.expect_pulses(**{keys})",
        "set-wifi": f"board.set_wifi({value == 'up'})",
        "wait-mqtt": f"board.expect_mqtt(**{keys})",
    }[kind]


SIMULATED_DOORS = {
    "test": by_test,
    "sim": by_sim,
    "tool": by_tool,
    "serve": by_serve,
    "mcp": by_mcp,
    "pytest": by_pytest,
    "python": by_python,
}
