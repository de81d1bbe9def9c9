"""The product on Windows' APIs: each engine, an agent turn, `serve` and uploads."""

import json
import re
import shutil
from subprocess import PIPE

import pytest
import serial

from device_tools.build.pipeline import build
from device_tools.serving.board import ServedBoard
from tests.engine_samples import SAMPLES
from tests.host_agent.model_server import ModelServer, calls, says
from tests.host_agent.servers.peer import Peer


def build_on_linux(sample, folder, destination):
    """Builds a sample in `folder`, and gives the name of its image's copy in `destination`."""
    result = build(sample.write(folder), board=sample.board)
    return shutil.copyfile(result.elf, destination / "固件.elf").name


def test_it_is_windows_with_the_chinese_code_page(windows):
    assert windows.python("import locale, sys; print(sys.platform, locale.getencoding())") == "win32 cp936"


@pytest.mark.parametrize("engine", SAMPLES)
def test_each_engine_passes_a_right_scenario_and_names_a_crash(windows, engine, tmp_path):
    sample, options = SAMPLES[engine], []
    project = sample.write(windows.folder / "问候")
    windows.environment |= sample.environment(project)
    if not sample.builds_on_windows:
        options = ["--project", build_on_linux(sample, tmp_path / "问候", windows.folder)]
    elif engine == "sketch":
        windows.lend_c_library(project)
    outcome = windows.aily_lex("test", "问候", "--board", sample.board, "--junit", "结果.xml", *options)
    sample.assert_judged_rightly(outcome, windows.folder / "结果.xml")


def test_the_agent_writes_a_program_and_reads_its_serial_output(windows):
    source = 'print("你好", 6 * 7)\n'
    with ModelServer() as server:
        server.script = [
            calls(("write_file", {"path": "问候/main.py", "content": source})),
            calls(("write_file", {"path": "问候/a.test.yaml", "content": "steps:\n- wait-serial: 你好\n"})),
            calls(("sim_run", {"project": "问候", "board": "pico", "duration": "1s"})),
            lambda request: says("串口输出：", re.search(r"你好 \d+", request["messages"][-1]["content"])[0]),
        ]
        outcome = windows.aily_lex(
            "run", "--base-url", server.url, "--model", "m", "--json", "写一个问好的程序"
        )
    events = [json.loads(line) for line in outcome.stdout.splitlines()]
    assert "".join(each["text"] for each in events if each["type"] == "text_delta") == "串口输出：你好 42"
    assert (outcome.code, events[-1]["reason"], events[-1]["verdict"]) == (0, "completed", "proved")
    assert server.requests[0]["messages"][1]["content"] == "写一个问好的程序"
    assert (windows.folder / "问候/main.py").read_bytes() == source.encode()


def test_serve_simulates_a_project_and_ends_with_its_input(windows):
    SAMPLES["micropython"].write(windows.folder / "问候")
    # Under wine, Python does not start if its stderr is a file of Linux's, as pytest's is.
    with Peer(command=windows.command, cwd=windows.folder, env=windows.environment, stderr=PIPE) as peer:
        opened = peer.call("open", workspace=".")
        ran = peer.call("simulate", opened["session"], project="问候", board="pico", duration="1s")
    assert re.fullmatch(r"Z:\\.*\\张三 的项目", opened["workspace"])
    assert (ran["ok"], ran["serial"]) == (True, "你好 42\n")
    assert peer.process.returncode == 0


def test_avrdude_flashes_an_uno_which_then_runs_the_program(windows, tmp_path):
    image = build_on_linux(SAMPLES["avr"], tmp_path / "问候", windows.folder)
    with ServedBoard("uno") as served:
        outcome = windows.aily_lex("flash", image, "--port", served.url, "--json")
        assert outcome.code == 0, outcome
        with serial.serial_for_url(served.url, timeout=60) as port:
            assert port.readline().decode() == "你好 42\r\n"
    assert json.loads(outcome.stdout)["verified"]
