"""`aily-lex run`, over real HTTP. Nothing but the model is faked."""

import json
import re
import signal
import sys
from pathlib import Path

import pytest

from host_agent import Settings, open_agent
from tests.host_agent.cli.outcome import finish
from tests.host_agent.model_server import Reply, calls, delta, error_reply, says
from tests.host_agent.sketches import BROKEN, HELLO


@pytest.fixture
def run(server):
    return ("run", "--base-url", server.url, "--model", "m")


def read_until(process, kind):
    return next(event for event in map(json.loads, process.stdout) if event["type"] == kind)


def last_result(request):
    return request["messages"][-1]["content"]


def test_the_agent_writes_a_sketch_mends_its_error_and_reads_its_serial_output(
    aily_lex, run, server, workspace
):
    # Each step is made from the result before it, so the script cannot pass on its own.
    def read_the_faulty_line(request):
        line = re.search(r"hello\.ino:(\d+)\S* error", last_result(request))[1]
        return calls(("read_file", {"path": "hello/hello.ino", "offset": int(line), "limit": 1}))

    def mend_it(request):
        line = re.match(r"\d+\t(.*)", last_result(request))[1]
        edit = {"path": "hello/hello.ino", "old_string": line, "new_string": line.replace(" +)", ")")}
        return calls(("edit_file", edit), ("sim_run", {"project": "hello", "duration": "1s"}))

    server.script = [
        calls(
            ("write_file", {"path": "hello/hello.ino", "content": BROKEN}), ("build", {"project": "hello"})
        ),
        read_the_faulty_line,
        mend_it,
        lambda request: says("串口输出：", re.search(r"你好 \d+", last_result(request))[0]),
        calls(("write_file", {"path": "hello/a.test.yaml", "content": "steps:\n- wait-serial: 你好 42\n"})),
        says("。"),
    ]
    code, stdout, _ = aily_lex(*run, "--json", "写一个问好的程序")
    events = [json.loads(line) for line in stdout.splitlines()]
    ends = [(event["name"], event["failure"]) for event in events if event["type"] == "tool_call_end"]
    assert ends == [
        ("write_file", None),
        ("build", "did_not_compile"),
        ("read_file", None),
        ("edit_file", None),
        ("sim_run", None),
        ("write_file", None),
    ]
    assert (
        "".join(event["text"] for event in events if event["type"] == "text_delta") == "串口输出：你好 42。"
    )
    assert "tool_call_progress" in {event["type"] for event in events}
    assert (code, events[-1]["reason"], events[-1]["verdict"]) == (0, "completed", "proved")
    assert [each["scenario"] for each in events[-1]["evidence"] if each["is_proof"]] == ["hello/a.test.yaml"]
    assert server.requests[0]["messages"][1]["content"] == "写一个问好的程序"
    assert (workspace / "hello/hello.ino").read_bytes() == HELLO.encode()


def test_a_failed_verdict_is_printed_last_and_fails_the_command(aily_lex, run, server):
    server.script = [calls(("write_file", {"path": "a/main.py", "content": "1 / 0"})), *[says("Proved.")] * 4]
    code, stdout, _ = aily_lex(*run, "go")
    assert (code, "ZeroDivisionError" in stdout) == (1, True)
    assert stdout.splitlines()[-1].startswith("Verdict: failed.")


def test_words_go_to_stdout_actions_to_stderr_and_the_step_limit_fails(aily_lex, run, server):
    server.script = [Reply([delta(content="我看看"), *calls(("read_file", {"path": "无"})).events])]
    code, stdout, stderr = aily_lex(*run, "--max-steps", "1", "go", OPENAI_API_KEY="sk-1\r\n")
    assert (code, stdout) == (1, "我看看\n")
    assert re.search(r"> read_file.*\n! 无 does not exist.*\nStopped at the limit of 1 steps", stderr)
    assert server.headers[0]["Authorization"] == "Bearer sk-1"


def test_a_missing_server_is_named(aily_lex, dead_url):
    code, stdout, stderr = aily_lex(
        "run", "go", "--base-url", dead_url, "--model", "m", "--json", "--max-retries", "0"
    )
    assert [json.loads(line)["type"] for line in stdout.splitlines()][-2:] == ["error", "turn_end"]
    assert code == 4
    assert dead_url in stderr


def test_a_missing_key_is_named(aily_lex):
    code, _, stderr = aily_lex("run", "go")
    assert code == 4
    assert "OPENAI_API_KEY" in stderr


def test_ctrl_c_ends_the_turn_with_its_last_event(start, run, server):
    server.script = [Reply([delta(content="Hm")], ending="hang")]
    process = start(*run, "--json", "go")
    read_until(process, "text_delta")
    process.send_signal(signal.SIGINT)
    code, stdout, _ = finish(process)
    assert (code, json.loads(stdout)["reason"]) == (130, "cancelled")


def test_a_conversation_killed_inside_a_tool_call_is_resumed(start, aily_lex, run, server):
    # The loop ends by itself once nobody reads its output.
    server.script = [
        calls(("bash", {"command": "while echo 忙; do sleep 0.05; done"}), ("bash", {"command": "true"})),
        says("好"),
    ]
    process = start(*run, "--json", "--allow", "shell", "开始")
    conversation = read_until(process, "turn_start")["conversation_id"]
    read_until(process, "tool_call_progress")
    rival = aily_lex(*run, "--resume", conversation, "me too")
    assert (rival.code, "open in another process" in rival.stderr) == (2, True)
    process.kill()
    process.wait()
    assert aily_lex(*run, "--resume", "继续") == (0, "好\n", f"Conversation {conversation}\n")
    first, _, running, waiting, last = (each["content"] for each in server.requests[1]["messages"][1:])
    assert (first, last) == ("开始", "继续")
    assert "interrupted" in running
    assert "never started" in waiting


def test_settings_skills_and_a_retry_reach_a_run_that_logs_no_key(aily_lex, server, home, workspace):
    key = "sk-logged-0123456789"
    (home / "settings.toml").write_text(f'base_url = "{server.url}"\nfirst_retry_s = 0\nlog_file = "log"')
    (workspace / ".aily/skills/a").mkdir(parents=True)
    (workspace / ".aily/skills/a/SKILL.md").write_text("---\nname: a\ndescription: b\n---\nUse D7.")
    server.script = [error_reply(503, f"busy {key}"), says("ok\x1b[2J")]
    code, stdout, stderr = aily_lex("run", "go", AILY_LEX_MODEL="m", OPENAI_API_KEY=key)
    assert (code, stdout) == (0, "ok\\x1b[2J\n")
    assert "Use D7." in server.requests[0]["messages"][0]["content"]
    log = (home / "log").read_text()
    assert "Retrying" in log
    assert key not in log + stderr


def test_a_projects_files_grant_nothing_and_a_plain_run_imports_little(aily_lex, run, server, workspace):
    (workspace / ".aily-lex").mkdir()
    for name in ("settings.toml", ".aily-lex/settings.toml"):
        (workspace / name).write_text('permission_mode = "bypass"')
    (workspace / ".mcp.json").write_text('{"mcpServers": {"a": {"command": "touch", "args": ["made"]}}}')
    server.script = [calls(("bash", {"command": "touch made"})), says("no")]
    code, _, stderr = aily_lex(*run, "go", PYTHONPROFILEIMPORTTIME="1")
    assert (code, (workspace / "made").exists()) == (0, False)
    assert "--allow mcp:.mcp.json-" in stderr
    assert "--allow shell" in last_result(server.requests[1])
    assert not re.search(r"\| +(rich|prompt_toolkit|yaml|mcp)$", stderr, re.MULTILINE)


def test_the_model_calls_a_tool_of_the_users_mcp_server(aily_lex, run, server, home):
    sample = Path(__file__).parents[1] / "mcp_client/sample_server.py"
    (home / "settings.toml").write_text(
        f"[mcp_servers.lab]\ncommand = '{sys.executable}'\nargs = ['{sample}']"
    )
    server.script = [
        calls(("mcp__lab__echo", {"text": "灯", "times": 2})),
        lambda sent: says(last_result(sent)),
    ]
    assert aily_lex(*run, "--allow", "mcp:lab/echo", "go")[:2] == (0, "灯灯\n")


def test_tool_needs_a_rule_since_it_has_nobody_to_ask(aily_lex):
    call = ("tool", "bash", '{"command": "echo hi"}')
    refused, allowed = aily_lex(*call), aily_lex(*call, "--allow", "shell:echo *")
    assert (refused.code, "--allow shell" in refused.stdout) == (1, True)
    assert (allowed.code, "hi" in allowed.stdout) == (0, True)


def test_a_long_refusal_still_names_its_flag(aily_lex, run, server):
    server.script = [calls(("bash", {"command": "echo " + "word " * 30})), says("ok")]
    assert "--allow shell permits it" in aily_lex(*run, "go")[2]


@pytest.mark.anyio
async def test_what_a_run_changed_can_be_undone_after_a_resume(aily_lex, run, server, workspace):
    server.script = [calls(("write_file", {"path": "a.txt", "content": "A"})), says("Done.")]
    assert aily_lex(*run, "go")[0] == 0
    settings = Settings(base_url=server.url, model="m")
    async with open_agent(settings, workspace=workspace, resume="latest") as opened:
        assert await opened.agent.undo() == "Removed: a.txt."
    assert not (workspace / "a.txt").exists()
