"""The library beside `serve` and MCP, in wall milliseconds: `python -m tests.bench.servers`."""

import asyncio
import os
import shutil
import sys
import tempfile
from functools import partial
from inspect import isawaitable
from pathlib import Path
from statistics import median
from time import perf_counter

from mcp import Client, StdioServerParameters

from device_tools.build.pipeline import build
from device_tools.flash import flash
from device_tools.project import load_project
from device_tools.serial.port import SerialPort
from device_tools.serving.board import ServedBoard
from device_tools.simulate import simulate
from device_tools.testing.case import RunOptions
from device_tools.testing.runner import run_suite
from host_agent import SimulatorHost
from tests.bench.measure import print_rows
from tests.host_agent.conftest import ToolCaller
from tests.host_agent.servers.peer import COMMAND, Peer
from tests.test_examples import EXAMPLES

USUAL_STATEMENTS = 20


async def ms(work, repeats=3):
    """The median, after one run that fills the caches."""
    spent = []
    for _ in range(repeats + 1):
        began_s = perf_counter()
        if isawaitable(result := work()):
            result = await result
        assert not getattr(result, "is_error", False), result
        assert not isinstance(result, dict) or (result.get("ok", True) and not result.get("failure")), result
        spent.append(perf_counter() - began_s)
    return f"{median(spent[1:]) * 1000:.1f}"


async def write_project(root, scale, call_tool):
    folder = shutil.copytree(EXAMPLES / "blocks", root / f"x{scale}")
    for number in range(1, scale):
        shutil.copy(folder / "blocks.test.yaml", folder / f"{number}.test.yaml")
    ready = '    serial_println(Serial, text("Ready"))'
    more = [ready.replace("Ready", str(number % 10)) for number in range(USUAL_STATEMENTS * scale)]
    last = ready.replace("Ready", "Begun")
    wrote = await call_tool(
        "write_blocks", project=folder.name, old=ready, abs="\n".join([*more, last, ready])
    )
    assert not wrote.failure, wrote.text
    return folder


async def compare(root, scale, lex, mcp):
    call_tool = ToolCaller(SimulatorHost(root))
    call_tool.allow("web")
    folder = await write_project(root, scale, call_tool)
    session, name, seconds = lex.open(root, host="local", allow=["hardware"]), folder.name, 5 * scale

    def direct(method, **params):
        return partial(lex.call, method, session, **params)

    def tool(tool_name, **arguments):
        return partial(mcp.call_tool, tool_name, arguments)

    async def run_scenarios():
        for file in folder.glob("*.yaml"):
            result = await tool("run_scenario", project=name, file=str(file))()
        return result

    def listen():
        with SerialPort(board.url, baud=115200) as port:
            assert port.wait_for_text("Ready", 30)

    with ServedBoard("uno", transport="rfc2217") as board, ServedBoard("uno") as blank:
        flash(folder, board.url)
        listening = {"port": board.url, "baud": 115200, "until": "Ready", "duration": "30s", "close": True}
        run = {"project": name, "duration": f"{seconds}s"}

        async def closing(work, close):
            if isawaitable(result := work()):
                result = await result
            if isawaitable(closed := close()):
                await closed
            return result

        freeing = {"port": blank.url, "duration": "1ms", "close": True}
        rows = {
            "generate": (
                lambda: load_project(folder).require_generated(),
                direct("generate", project=name),
                tool("generate_code", project=name),
            ),
            "build": (partial(build, folder), direct("build", project=name), tool("build", project=name)),
            "simulate": (
                partial(simulate, folder, duration_ns=seconds * 10**9),
                direct("simulate", **run),
                tool("sim_run", **run),
            ),
            "test": (partial(run_suite, [folder], RunOptions()), direct("test", path=name), run_scenarios),
            "flash": (
                partial(flash, folder, blank.url),
                partial(closing, direct("flash", project=name, port=blank.url), direct("monitor", **freeing)),
                partial(closing, tool("flash", project=name, port=blank.url), tool("serial_read", **freeing)),
            ),
            "monitor": (listen, direct("monitor", **listening), tool("serial_read", **listening)),
            "read_blocks": (
                partial(call_tool, "read_blocks", project=name),
                direct("tool", name="read_blocks", arguments={"project": name}),
                tool("read_blocks", project=name),
            ),
        }
        for title, ways in rows.items():
            if title in (sys.argv[1:] or rows):
                repeats = 1 if title in ("flash", "monitor") else 3
                print("|", " | ".join([title, f"{scale}x", *[await ms(way, repeats) for way in ways]]), "|")
    lex.call("close", session)


async def main(root):
    flags = ["mcp", "--workspace", str(root), "--host", "local", "--allow", "hardware"]
    server = StdioServerParameters(command=COMMAND[0], args=[*COMMAND[1:], *flags], env=dict(os.environ))
    print_rows([("Call", "Size", "Library", "`serve`", "MCP")])
    began_s = perf_counter()
    with Peer(is_checking=False) as lex:
        ready_s = perf_counter()
        async with Client(server) as mcp:
            print(
                f"| start | | | {(ready_s - began_s) * 1000:.0f} | {(perf_counter() - ready_s) * 1000:.0f} |"
            )
            for scale in (1, 10):
                await compare(root, scale, lex, mcp)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        asyncio.run(main(Path(temporary).resolve()))
