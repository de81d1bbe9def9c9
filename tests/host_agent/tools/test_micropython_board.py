"""`board_exec`, `probe`, `flash` and `board:` paths on a MicroPython board."""

from contextlib import aclosing

import pytest

from device_tools.serving.board import ServedBoard
from host_agent import Settings
from host_agent.assembly import create_host
from tests.circuits import diagram_text

pytestmark = pytest.mark.anyio


@pytest.fixture
async def host(request, workspace, mocker):
    mocker.patch("serial.tools.list_ports.comports", return_value=[])
    async with aclosing(create_host(Settings(host=getattr(request, "param", "sim")), workspace)) as made:
        yield made


@pytest.fixture
def ok(call_tool):
    async def call(name, **arguments):
        result = await call_tool(name, **arguments)
        assert result.failure is None, result.text
        return result.text

    return call


async def test_flash_edit_exec_and_probe(call_tool, ok, workspace):
    (workspace / "main.py").write_text("print('first')\nwhile True: pass\n")
    (workspace / "diagram.json").write_text(diagram_text({}, "esp32:4=esp32:3V3", "esp32"))
    assert "No errors" in await ok("get_errors", path="main.py")
    assert "Verified" in await ok("flash", project=".")
    assert "<serial>\nfirst\n</serial>" in await ok("serial_read", until="first", duration="30s")
    await ok("edit_file", path="board:/main.py", old_string="first", new_string="第二")
    heard = await ok("serial_read", until="第二", duration="30s")
    # The old program starts again between the edit's read and its write, and may get to print.
    assert "第二\n</serial>" in heard
    assert "<serial>\n第二" in heard or "before the program was last stopped" in heard
    assert "\n42\n" in await ok("board_exec", code="6 * 7")
    assert (await call_tool("board_exec", code="1 / 0")).failure == "failed"
    assert await ok("probe", command="read 4 down") == "4 is 1 with its pull-down on."
    assert "第二" in await ok("serial_read", reset=True, until="第二", duration="30s")


async def test_the_file_tools_with_undo_and_the_stale_check(call_tool, ok, host):
    assert "sim:esp32" in (await call_tool("list_dir", path="board:/")).text
    await ok("board_exec", port="sim:pico", code="with open('a.py', 'w') as f: f.write('x = 1')")
    assert await ok("read_file", path="board:a.py") == "1\tx = 1"
    await ok("board_exec", code="with open('a.py', 'w') as f: f.write('x = 2')")
    assert "changed since" in (await call_tool("write_file", path="board:/lib/../a.py", content="")).text
    host.edits.begin_turn()
    await ok("write_file", path="board:/lib/温度.py", content="y = 3")
    await ok("write_file", path="board:/kept.py", content="")
    await ok("write_file", path="local.txt", content="")
    assert await ok("grep", pattern="= 3", path="board:/") == "board:/lib/温度.py:1:y = 3"
    assert await ok("list_dir", path="board:/lib") == "温度.py (5 bytes)"
    assert "not empty" in (await call_tool("delete_file", path="board:/lib")).text
    await ok("delete_file", path="board:/a.py")
    assert "deleted board:/a.py" in await ok("get_changed_files")
    await ok("board_exec", code="with open('kept.py', 'w') as f: f.write('mine')")
    await ok("board_exec", port="sim:esp32", code="1")
    assert (await host.edits.undo()).splitlines() == [
        "Restored: board:/a.py.",
        "Removed: board:/lib, board:/lib/温度.py, local.txt.",
        "Left alone, as changed since: board:/kept.py.",
    ]
    assert "x = 2" in await ok("board_exec", port="sim:pico", code="open('a.py').read()")


@pytest.mark.parametrize("host", ["local"], indirect=True)
async def test_a_real_port_needs_approval(call_tool, ok):
    with ServedBoard("pico") as served:
        assert (await call_tool("board_exec", port=served.url, code="1")).failure == "refused"
        call_tool.decide("once")
        await ok("board_exec", port=served.url, code="1")
        await ok("write_file", path="board:/a.py", content="")
        assert call_tool.asked == [("hardware", served.url)] * 2
        call_tool.decide("deny")
        assert (await call_tool("read_file", path="board:/a.py")).failure == "refused"
