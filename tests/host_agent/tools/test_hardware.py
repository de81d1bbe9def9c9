"""The Hardware tools, on simulated boards and on ports that the test serves."""

import json
import shutil
import threading
from contextlib import aclosing

import anyio
import psutil
import pytest

from device_tools.project import Project, load_project
from device_tools.serial.lock import PortLock
from device_tools.serial.speeds import project_baud
from device_tools.serving.board import ServedBoard
from host_agent import LocalHost, Settings, get_all_tools
from host_agent.assembly import create_host
from host_agent.core.tokens import text_tokens
from simulator.support.job import Job
from tests.host_agent.sketches import BROKEN, CRASHING, ECHO, HELLO, write_sketch
from tests.served_benches import BOOT_WAIT_S, greet_briefly_until_flashed
from tests.test_examples import EXAMPLES
from tests.uploads import Programs, esp_merged
from tests.wires import Listener, usb

pytestmark = pytest.mark.anyio
local = pytest.mark.parametrize("host", ["local"], indirect=True)


@pytest.fixture
async def host(request, workspace):
    async with aclosing(create_host(Settings(host=getattr(request, "param", "sim")), workspace)) as made:
        yield made


@pytest.fixture(autouse=True)
def plugged(mocker):
    return mocker.patch("serial.tools.list_ports.comports", return_value=[]).return_value


async def test_a_read_waits_longer_when_it_waits_for_a_text(call_tool, mocker):
    mocker.patch("device_tools.serial.port.SerialPort.wait_for_text", return_value=None)
    assert "Did NOT see 'Ready' in 10 s" in (await call_tool("serial_read", until="Ready")).text


def test_the_schemas_are_terse():
    names = ("list_ports", "flash", "serial_read", "serial_write", "probe")
    assert sum(text_tokens(json.dumps(vars(t.spec))) for t in get_all_tools() if t.name in names) < 650


@pytest.mark.parametrize("named", [{}, {"port": "sim:uno"}, {"board": "uno"}])
async def test_flash_loads_the_project_once(call_tool, workspace, mocker, named):
    diagram = {"parts": [{"type": "wokwi-arduino-uno", "id": "uno"}], "connections": []}
    (write_sketch(workspace, HELLO) / "diagram.json").write_text(json.dumps(diagram))
    loads = mocker.spy(Project, "__init__")
    flashed = await call_tool("flash", project="sketch", **named)
    assert flashed.failure is None, flashed.text
    assert loads.call_count == 1


async def test_flash_write_and_read_in_the_projects_circuit(call_tool, workspace):
    diagram = {
        "parts": [{"type": "wokwi-arduino-uno", "id": "uno"}],
        "connections": [["uno:A0", "uno:5V", "", []]],
    }
    (write_sketch(workspace, ECHO) / "diagram.json").write_text(json.dumps(diagram))
    assert "sim:uno" in (await call_tool("list_ports")).text
    flashed = await call_tool("flash", project="sketch")
    assert flashed.failure is None, flashed.text
    await call_tool("serial_write", text="[a]\n")
    text = (await call_tool("serial_read", until="[A]", duration="30s")).text
    assert "sim:uno at 115200 baud" in text
    assert "<serial>\nadc=1023\n[A]\n</serial>" in text
    write_sketch(workspace, BROKEN, "broken")
    assert (await call_tool("flash", project="broken")).failure == "did_not_compile"
    assert (await call_tool("serial_read", until="adc", duration="10ms")).failure == "failed"
    again = await call_tool("serial_read", until=r"=\d+$", regex=True, reset=True, duration="30s")
    assert "adc=1023" in again.text


async def test_blocks_without_a_diagram_are_flashed_into_their_draft(call_tool, workspace, mocker, blockly):
    folder = shutil.copytree(EXAMPLES / "blocks", workspace / "blocks")
    (folder / "diagram.json").unlink()
    started = mocker.spy(ServedBoard, "__init__")
    flashed = await call_tool("flash", project="blocks")
    assert flashed.failure is None, flashed.text
    assert {"led1", "btn1"} <= set(started.call_args.args[0].served_circuit.circuit.parts)
    assert "drafted circuit, which is no evidence" in flashed.text
    assert not (folder / "diagram.json").exists()


async def test_a_chips_binary_is_flashed(call_tool, workspace):
    (workspace / "固件.bin").write_bytes(esp_merged("esp32c3"))
    assert "Name the board" in (await call_tool("flash", project="固件.bin")).text
    assert "Verified." in (await call_tool("flash", project="固件.bin", board="esp32-c3")).text


async def test_a_crash_of_a_simulated_board_is_told(call_tool, workspace):
    write_sketch(workspace, CRASHING)
    text = (await call_tool("flash", project="sketch")).text
    with anyio.fail_after(30):
        while "stays stopped" not in text:
            text = (await call_tool("serial_read", duration="100ms")).text


async def test_the_shell_uploads_with_stock_avrdude_and_an_unused_board_stands_still(
    call_tool, host, workspace, mocker
):
    mocker.patch("host_agent.hosts.ports.served.PAUSE_AFTER_S", 0)
    write_sketch(workspace, HELLO)
    firmware = (await host.projects.build("sketch", board=None, progress=mocker.AsyncMock())).firmware
    call_tool.allow("shell")
    started = mocker.spy(ServedBoard, "__init__")
    assert "socket://127.0.0.1:" in (await call_tool("bash", command="echo $AILY_LEX_PORT_ESP32_C3")).text
    assert started.call_count == 0
    await call_tool("serial_read", duration="1ms")
    command = f"avrdude -c arduino -p m328p -P $AILY_LEX_NET_UNO -U flash:w:{firmware}:i"
    assert "verified" in (await call_tool("bash", command=command)).text
    assert "你好 42" in (await call_tool("serial_read", until="42", duration="30s")).text
    circuit, before_ns = started.call_args.args[0].served_circuit.circuit, None
    with anyio.fail_after(30):
        while before_ns != (before_ns := circuit.now_ns):  # noqa: ASYNC110 - nothing announces it
            await anyio.sleep(0.1)
    assert started.call_count == 1


async def test_the_probe_is_installed_only_when_asked(call_tool, workspace, monkeypatch):
    write_sketch(workspace, HELLO)
    await call_tool("flash", project="sketch")
    greet_briefly_until_flashed(monkeypatch)
    assert "ask the user" in (await call_tool("probe", command="read 2 up")).text
    assert "你好 42" in (await call_tool("serial_read", until="42", reset=True, duration="30s")).text
    assert "D2 is 1" in (await call_tool("probe", command="read d2 up", install=True)).text
    assert "No I2C device" in (await call_tool("probe", command="i2c scan")).text


async def test_the_simulator_host_reaches_no_other_port(call_tool, workspace):
    write_sketch(workspace, HELLO)
    call_tool.allow(mode="bypass")
    with Listener() as board:
        for name, more in (("flash", {"project": "sketch"}), ("serial_write", {"text": "x"})):
            assert "--host local" in (await call_tool(name, port=board.url, **more)).text
        assert board.received.empty()
    assert (await call_tool("serial_read", port="sim:toaster")).failure == "bad_input"


@local
async def test_each_real_port_needs_approval(call_tool, host, workspace, plugged):
    assert isinstance(host, LocalHost)
    write_sketch(workspace, HELLO)
    calls = {"flash": {"project": "sketch"}, "serial_read": {}, "serial_write": {"text": "x"}}
    with Listener("温".encode()[:2]) as board:
        plugged.append(usb(board.url))
        assert "Arduino Uno" in (await call_tool("list_ports")).text
        call_tool.decide("deny")
        for name, more in {**calls, "probe": {"command": "read 2"}}.items():
            assert (await call_tool(name, **more)).failure == "refused"
        assert call_tool.asked == [("hardware", board.url)] * 4
        call_tool.allow(f"hardware:{board.url}")
        assert "nothing was sent" in (await call_tool("serial_read", duration="100ms")).text
        board.send("温\n".encode()[2:])
        board.hang_up()
        lost = await call_tool("serial_read", until="never", duration="30s", close=True)
        assert (lost.failure, "温" in lost.text) == ("unavailable", True)
        with PortLock(board.url):
            assert "busy" in (await call_tool("serial_read")).text


@local
async def test_an_upload_that_was_not_read_back_is_a_failed_call(call_tool, workspace, tmp_path, monkeypatch):
    Programs(tmp_path / "bin", monkeypatch).add("arduino-cli", "print('Wrote 512 bytes to RPI-RP2')")
    (workspace / "a.uf2").write_bytes(b"UF2\n")
    call_tool.allow("hardware")
    with Listener() as board:
        for is_accepted, failure in ((False, "failed"), (True, None)):
            result = await call_tool(
                "flash", project="a.uf2", port=board.url, board="pico", accept_unverified=is_accepted
            )
            assert (result.failure, "NOT verified" in result.text) == (failure, True), result.text
            assert result.text.startswith("NOTHING WAS VERIFIED") == is_accepted


@local
async def test_rounds_of_flashing_and_reading_leak_nothing(call_tool, workspace):
    call_tool.allow("hardware")
    write_sketch(workspace, HELLO)
    counts = set()
    with ServedBoard("uno", boot_wait_s=BOOT_WAIT_S) as board:
        for _ in range(2):
            flashed = await call_tool("flash", project="sketch", port=board.url)
            assert flashed.failure is None, flashed.text
            read = await call_tool("serial_read", port=board.url, until="42", duration="30s")
            assert "<serial>\n你好 42\n</serial>" in read.text
            readers = sum(each.name.startswith("serial ") for each in threading.enumerate())
            counts.add((readers, len(psutil.Process().net_connections())))
    assert len(counts) == 1


@pytest.mark.parametrize(
    ("source", "baud"),
    [
        ("// Serial.begin(300);\r\nSerial.begin( 57600UL, SERIAL_8N1);", 57600),
        ("\ufeff#define 速度 19200\r\nSerial.begin(速度);", 19200),
        ("const long B = 38400;\nSerial.begin(B); mySerial.begin(4800);", 38400),
        ("const long B = 9600 * 2;\nSerial.begin(B);", None),
        ("Serial.begin(9600); Serial.begin(300);", None),
    ],
)
def test_the_speed_is_read_from_the_sketch(workspace, source, baud):
    assert project_baud(load_project(write_sketch(workspace, source), Job())) == baud


async def test_a_blank_board_says_why_it_is_silent(call_tool):
    try:
        assert "has no program" in (await call_tool("serial_read", duration="1ms")).text
        assert "on sim:uno does not run" in (await call_tool("probe", command="read 2")).text
    finally:
        await call_tool.host.aclose()
