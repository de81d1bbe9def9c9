"""The view's requests and its server, without a browser."""

import codecs
import json
import signal
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from device_tools.errors import ToolchainError
from device_tools.simulate import simulate
from device_tools.view.diagram_edits import edited
from device_tools.view.elements import elements_script
from device_tools.view.readings import MOST_SERIAL_BYTES
from device_tools.view.session import ViewSession
from device_tools.view.shared import SharedSimulation, Source
from simulator.errors import InputError
from simulator.support.job import Job
from tests.device_tools.view.panels import Client, write_panel


@pytest.fixture
def folder(tmp_path):
    return write_panel(tmp_path / "lamp")


@pytest.fixture
def view(folder):
    shared = SharedSimulation(Source(folder))
    with closing(ViewSession(shared, follows_files=True)) as session:
        client = Client(session.answer)
        client.until_printed("ready")
        yield client
    shared.replace(None)


def test_a_paused_board_moves_only_by_its_steps_and_only_changes_are_sent(view):
    view.do("pause")
    view.do("restart")
    assert view.poll()["timeMs"] == 0
    view.do("control", part="btn", name="pressed", value=1)
    view.do("step", ms=10)
    view.until(lambda reply: reply["timeMs"] >= 10 and view.values["part:led"]["lit"])
    reply = view.poll(probe="mcu:2", waves=["mcu:9"], windowMs=20)
    assert round(reply["timeMs"]) == 10
    assert reply["probe"]["volts"] < 0.1
    assert reply["waves"]["mcu:9"][-1][1] > 4
    assert "part:led" not in reply["changes"]


def test_a_page_that_is_far_behind_gets_only_the_latest_text(view, folder):
    (folder / "lamp.ino").write_text(
        'void setup() { Serial.begin(2000000); }\nvoid loop() { Serial.print("0123456789"); }\n'
    )
    view.until(lambda _: len(view.serial) > 2 * MOST_SERIAL_BYTES)
    late = Client(view.answer)
    assert late.poll()["serial"]["missed"] >= MOST_SERIAL_BYTES
    assert len(late.serial) <= MOST_SERIAL_BYTES


def test_an_edit_keeps_the_rest_of_the_file_and_a_move_keeps_the_run(view, folder):
    file = folder / "diagram.json"
    text = file.read_text().replace("{", '{\r\n"//": "一", "//": "二", "serial": 12345678901234567890123,', 1)
    file.write_bytes(codecs.BOM_UTF8 + text.replace('"id": "r"', '"id": "r", "_note": [1]').encode())
    view.until(lambda _: "_note" in view.values["diagram"]["text"])
    run = view.values["run"]
    view.edit({"place": "r", "left": 5.5})
    saved = file.read_bytes()
    assert saved.startswith(codecs.BOM_UTF8 + '{\r\n  "//": "一",\r\n  "//": "二",\r\n'.encode())
    expected = json.loads(text)
    expected["parts"][2] |= {"_note": [1], "left": 5.5}
    assert json.loads(saved) == expected
    view.edit({"attribute": "value", "of": "r", "value": "1k"})
    view.until(lambda _: view.values["run"] != run)
    assert view.values["run"] == run + 1


@pytest.mark.parametrize("request_", ["edit", "undo"])
def test_a_change_made_elsewhere_is_never_overwritten(view, folder, request_):
    revision = view.edit({"delete": "knob"})["diagram"]["revision"]
    file = folder / "diagram.json"
    file.write_text(theirs := file.read_text().replace("330", "470"))
    assert view.refusal(request_, revision=revision, changes=[{"delete": "btn"}])
    assert file.read_text() == theirs
    assert sorted(each.name for each in folder.iterdir()) == ["diagram.json", "lamp.ino"]


def test_a_finding_names_its_part_and_a_broken_file_is_not_edited(view, folder):
    view.edit({"delete": "r"}, {"wire": ["mcu:9", "led:A"], "color": "red"})
    view.until(lambda _: any("led" in each["parts"] for each in view.messages("finding")))
    (folder / "diagram.json").write_text("{")
    view.until_state("failed")
    assert "not valid JSON" in view.messages("error")[0]["text"]
    revision = view.values["diagram"]["revision"]
    assert "Mend the file" in view.refusal("edit", revision=revision, changes=[{"delete": "led"}])


def test_a_recording_is_saved_only_if_it_passes_and_replaces_no_file(view, folder):
    view.do("record")
    view.until_printed("ready")
    view.do("serial", text="true\n")
    assert "no step checks anything" in view.refusal("save", name="a")
    view.until_printed("true low")
    assert "has not printed" in view.refusal("expect", serial="absent")
    # Marked late and out of order, each text is still awaited where it came.
    view.do("expect", serial="true low")
    view.do("expect", serial="ready")
    view.do("expect", pin="mcu:D9")
    (folder / "taken.test.yaml").write_text("mine")
    assert "exists already" in view.refusal("save", name="taken")
    assert "Name the scenario" in view.refusal("save", name="../a")
    assert view.do("save", name="a") == {"file": "a.test.yaml"}
    assert (folder / "taken.test.yaml").read_text() == "mine"


def test_a_scenario_that_rests_on_a_floating_input_does_not_pass(view, folder):
    sketch, run = folder / "lamp.ino", view.values["run"]
    sketch.write_text(sketch.read_text().replace("INPUT_PULLUP", "INPUT"))
    view.until(lambda _: view.values["run"] != run and view.values["status"]["state"] == "running")
    (folder / "a.test.yaml").write_text("steps:\n- delay: 20ms\n- expect-part: {part-id: led, lit: true}\n")
    view.do("play", file="a.test.yaml")
    view.until(lambda _: view.values["playback"]["status"] != "playing")
    assert view.values["playback"]["status"] == "failed"
    assert "float" in view.values["playback"]["reason"]


def test_bad_requests_are_refused_and_the_board_runs_on(view):
    for request in (
        [],
        {"do": "speed", "speed": float("nan")},
        {"do": "control", "part": "knob", "name": "position", "value": 7},
        {"do": "control", "part": "nobody", "name": "pressed", "value": 1},
        {"do": "play", "file": "../lamp/diagram.json"},
        {"do": "edit", "revision": view.values["diagram"]["revision"], "changes": [{"unwire": -1}]},
    ):
        assert view.answer(request)["error"]
    view.do("serial", text="still\n")
    view.until_printed("still low")


def test_the_command_prints_its_address_and_answers_only_its_own_page(folder):
    command = [sys.executable, "-m", "host_agent", "view", str(folder), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            address = urlsplit(process.stdout.readline().strip())
            assert address.hostname == "127.0.0.1"

            def status(method, query=address.query, body='{"do": "pause"}', **headers):
                with closing(HTTPConnection(address.hostname, address.port)) as connection:
                    connection.request(method, f"/?{query}", body if method == "POST" else None, headers)
                    return connection.getresponse().status

            for method in ("GET", "POST"):
                assert status(method) == status(method, Origin=f"http://{address.netloc}") == 200
                assert status(method, "") == status(method, "token=%E7%81%AF") == 403
                assert status(method, Host=f"other.example:{address.port}") == 403
                assert status(method, Origin="http://127.0.0.1:1") == status(method, Origin="null") == 403
            assert status("POST", body="{") == 400
            taken = subprocess.run([*command, "--port", str(address.port)], capture_output=True, check=False)
            assert (taken.returncode, b"Cannot listen" in taken.stderr) == (2, True)
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0


def test_a_local_copy_of_the_elements_needs_no_npm_and_is_checked(tmp_path, monkeypatch):
    (file := tmp_path / "elements.js").write_bytes((script := elements_script(Job())).encode())
    for name, value in {"AILY_LEX_ELEMENTS": file, "AILY_LEX_CACHE": tmp_path, "PATH": ""}.items():
        monkeypatch.setenv(name, str(value))
    assert elements_script(Job()) == script
    file.write_text("other")
    with pytest.raises(ToolchainError, match="which is not"):
        elements_script(Job())


def test_a_marked_answer_is_not_met_by_the_answer_to_an_earlier_input(view, folder):
    view.do("record")
    view.until_printed("ready")
    for line in ("one", "two"):
        view.do("serial", text=f"{line}\n")
        view.until_printed(f"{line} low\r\n")
    view.do("expect", serial="low")
    file, sketch = folder / view.do("save", name="a")["file"], folder / "lamp.ino"
    sketch.write_text(sketch.read_text().replace('"crash") abort()', '"two") return'))
    assert not simulate(folder, scenario=file, duration="2s").ok


def test_the_scenarios_of_a_project_inside_are_not_played_on_this_one(view, folder):
    (folder / "tests").mkdir()
    for place in (folder / "tests", write_panel(folder / "inner")):
        (place / "a.test.yaml").write_text("steps:\n- wait-serial: ready\n")
    assert view.do("scenarios") == {"scenarios": ["tests/a.test.yaml"]}
    assert "no scenario" in view.refusal("play", file="inner/a.test.yaml")


def test_an_edit_that_would_spoil_a_number_is_refused():
    with pytest.raises(InputError, match="too large"):
        edited('{"mine": 1e999, "parts": []}', [{"add": "uno", "type": "wokwi-arduino-uno"}])
