"""The Node client and the sub-app, installed as the manual says. The tests play the IDE's side."""

import json
import re
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import httpx
import psutil
import pytest
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from clients import pack_subapp, write_types
from device_tools.serving.board import ServedBoard
from host_agent import get_builtin_skills, get_device_tools
from host_agent.skill_folders import read_skills
from tests.browser import chromium, new_page
from tests.device_tools.view.panels import write_panel
from tests.host_agent.model_server import ModelServer, calls
from tests.host_agent.servers.peer import COMMAND, PATIENCE_S
from tests.test_examples import EXAMPLES


def run(folder, program, *arguments):
    done = subprocess.run(
        [shutil.which(program), *arguments], cwd=folder, capture_output=True, encoding="utf-8", timeout=300
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def subapp(tmp_path_factory):
    folder = tmp_path_factory.mktemp("子 应用")
    pack_subapp.pack(folder)
    shutil.copy(Path(__file__).with_name("conversation.js"), folder)
    manual = (EXAMPLES.parent / "docs" / "embedding.md").read_text("utf-8")
    (folder / "manual.js").write_text(re.search(r"```js\n(.*?)```", manual, re.S)[1], "utf-8")
    run(folder, "npm", "install", "--prefer-offline", "--ignore-scripts", "--no-audit", "--no-fund")
    return folder


@pytest.fixture
def project(tmp_path):
    return shutil.copytree(EXAMPLES / "blocks", tmp_path / "我的 项目")


@contextmanager
def started(subapp, host="127.0.0.1"):
    command = ["node", "index.js", "serve", "--host", host, "--port", "0"]
    with subprocess.Popen(command, cwd=subapp, stdout=subprocess.PIPE) as process:
        try:
            yield process, json.loads(process.stdout.readline())
        finally:
            process.kill()


class Ide:
    def __init__(self, socket, subapp, project):
        self.socket, self.events, self.replies = socket, [], {}
        self.context = {"actor": "agent", "sessionId": "chat-1", "workspaceRoot": str(project)}
        self.manifest = json.loads((subapp / "agent" / "tools.json").read_text("utf-8"))
        self.methods = {tool["name"]: tool["rpc"]["method"] for tool in self.manifest["tools"]}

    def send(self, request_id, name, **params):
        method = self.methods.get(name, name)
        self.socket.send(
            json.dumps({"id": request_id, "method": method, "params": params, "context": self.context})
        )

    def reply(self, request_id):
        while request_id not in self.replies:
            message = json.loads(self.socket.recv(PATIENCE_S))
            if "event" in message:
                self.events.append(message)
            else:
                self.replies[message["id"]] = message
        return self.replies.pop(request_id)

    def call(self, name, **params):
        self.send("agent-1", name, **params)
        return self.reply("agent-1")


def test_the_node_types_are_those_of_the_protocol():
    assert write_types.FILE.read_text("utf-8") == write_types.typescript(), "Run clients/write_types.py"


def test_the_client_the_sub_app_and_the_manuals_example_type_check(subapp):
    assert run(subapp, "npx", "--no-install", "tsc") == ""


def test_a_node_program_takes_blocks_to_a_served_board_with_an_approval_and_a_cancel(subapp, project):
    with ServedBoard("uno") as board:
        said = run(subapp, "node", "client/example.js", project, board.url, *COMMAND)
    wanted = ["void setup()", f"Allowing hardware: {board.url}", "Verified.", "says: Ready", "was cancelled"]
    assert re.search(".*".join(map(re.escape, wanted)), said, re.S), said
    assert said.count("Allowing hardware") == 1


def test_the_client_denies_answers_runs_its_tools_and_reports_a_missing_server(subapp, tmp_path):
    with ModelServer() as server:
        asking = ("ask_user", {"question": "Which?", "options": ["red", "绿"]})
        looking = [("stock", {"part": part}) for part in ("led", "gold", "slow")]
        server.script.append(calls(("bash", {"command": "true"}), asking, *looking))
        seen = json.loads(run(subapp, "node", "conversation.js", tmp_path, server.url, *COMMAND))
    wanted = ["refused", "绿", "drawer B", "none", "aborted", "interrupted", "cancelled"]
    wanted += ["bad_input", "bad_input", "unavailable", "ENOENT"]
    assert [want for want, text in zip(wanted, seen, strict=True) if want not in text] == [], seen


def test_the_package_declares_every_device_tool_and_skill(subapp):
    agent = json.loads((subapp / "package.json").read_text("utf-8"))["ailySubapp"]["agent"]
    tools = json.loads((subapp / agent["tools"]["manifest"]).read_text("utf-8"))["tools"]
    assert {each["name"]: each["inputSchema"] for each in tools} == {
        f"lex_{each.name}": each.spec.schema for each in get_device_tools()
    }
    assert {each["name"]: each["permission"] for each in tools}["lex_write_blocks"] == "change"
    skills = list(read_skills(subapp / "skill", pytest.fail))
    assert sorted(agent["skills"]) == [f"skill/{each.name}/SKILL.md" for each in skills]
    assert all(any(own.body in each.body for each in skills) for own in get_builtin_skills())


def test_the_ide_calls_cancels_releases_and_shuts_down(subapp, project, home):
    (home / "settings.toml").write_text('host = "local"\npermission_mode = "bypass"\n')
    with started(subapp) as (process, ready), connect(ready["data"]["wsUrl"], proxy=None) as socket:
        ide = Ide(socket, subapp, project)
        assert ide.call("status")["result"]["pid"] == process.pid
        assert "Ready" in ide.call("lex_sim_run", project=".", duration="50ms")["result"]["text"]
        assert {"ready", "progress", "output"} == {each["event"] for each in ide.events}

        ide.send("slow", "lex_serial_read", duration="600s")
        assert ide.call("runtime.request.cancel", requestId="slow")["result"] == {"cancelled": True}
        assert ide.reply("slow")["errorCode"] == "cancelled"

        assert "no tool bash" in ide.call("tool.bash", command="true")["error"]
        assert "No method" in ide.call("open", settings={"host": "local"})["error"]
        assert ide.call("lex_build", project="..")["errorCode"] == "refused"
        with ServedBoard("uno") as board:
            assert "no simulated port" in ide.call("lex_flash", project=".", port=board.url)["error"]
        socket.send("null")
        assert not ide.reply(None)["ok"]

        assert ide.call("lex_sim_start", project=".")["ok"]
        assert ide.call(ide.manifest["lifecycle"]["ownerRelease"]["method"])["result"] == {"released": 1}
        assert "No live simulation" in ide.call("lex_sim_step")["error"]
        del ide.context["workspaceRoot"]
        assert "Open a project" in ide.call("lex_board_info")["error"]

        [server] = psutil.Process(process.pid).children()
        assert httpx.post(ready["data"]["shutdownUrl"], trust_env=False).json() == {"ok": True}
        assert (process.wait(PATIENCE_S), server.is_running()) == (0, False)


def test_the_socket_is_on_loopback_needs_the_token_and_a_killed_sub_app_leaves_nothing(subapp):
    with started(subapp, "localhost") as (_, line):
        assert (line["event"], "only on 127.0.0.1" in line["data"]["message"]) == ("fatal", True)
    with started(subapp) as (process, line), httpx.Client(trust_env=False) as web:
        ready, own = line["data"], psutil.Process(process.pid)
        assert [tuple(each.laddr) for each in own.net_connections()] == [("127.0.0.1", ready["port"])]
        for cut in (lambda url: url[:-1] + "x", lambda url: url.partition("?")[0]):
            assert {web.get(cut(ready[name])).status_code for name in ("url", "shutdownUrl")} == {403}
            with pytest.raises(InvalidStatus, match="403"), connect(cut(ready["wsUrl"]), proxy=None):
                pass
        page = web.get(ready["url"] + "&lang=zh_cn&theme=dark").text
        paths = [*re.findall(r'"(/[\w/.]+)"', page), "/tools/aily-lex/i18n/zh_cn.json", "/launch.json"]
        assert [web.get(ready["origin"] + path).status_code for path in paths] == [200] * 4 + [404]
        [server] = own.children()
        process.kill()
        assert has_ended(server)


def has_ended(process):
    """An orphan stays a zombie where nothing reaps it."""
    for _ in range(PATIENCE_S * 10):
        if not psutil.wait_procs([process], 0.1)[1] or process.status() == "zombie":
            return True
    return False


def test_the_panel_shows_the_agents_simulation_and_the_person_can_use_it(subapp, tmp_path):
    with (
        started(subapp) as (_, ready),
        connect(ready["data"]["wsUrl"], proxy=None) as socket,
        chromium() as browser,
        new_page(browser) as page,
    ):
        page.goto(ready["data"]["url"] + "&lang=zh_cn&theme=dark")
        ide, view = Ide(socket, subapp, write_panel(tmp_path / "lamp")), page.frame_locator("#view")
        assert ide.call("lex_sim_start", project=".")["ok"]
        view.get_by_role("button", name="运行").click()
        expect(view.locator("#serial")).to_contain_text("ready")
        assert "let it run in real time" in ide.call("lex_sim_inspect")["result"]["text"]
