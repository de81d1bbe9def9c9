"""bash, on every host."""

import random

import anyio
import psutil
import pytest

from host_agent.hosts.shell.output import MOST_OUTPUT_BYTES, Output

pytestmark = pytest.mark.anyio
# A child, an orphan, an orphan with no environment, and a daemon. Each prints its own number.
FAMILY = """
sleeper='echo $$ >> pids; exec sleep 600'
sh -c "$sleeper" &
(sh -c "trap '' TERM; $sleeper" &)
(env -i sh -c "$sleeper" &)
(setsid sh -c "$sleeper" >/dev/null 2>&1 &)
until [ "$(cat pids 2>/dev/null | wc -l)" = 4 ]; do sleep 0.01; done
echo ready
"""


@pytest.fixture
async def bash(call_tool):
    call_tool.allow("shell")
    yield lambda command, **options: call_tool("bash", command=command, **options)
    await call_tool.host.aclose()


def count_alive(workspace):
    pids = [int(pid) for pid in (workspace / "pids").read_text().split()]
    assert len(pids) == 4
    alive = 0
    for pid in pids:
        try:
            alive += psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            continue
    return alive


async def test_a_command_runs_only_when_approved(call_tool, workspace):
    assert "--allow shell" in (await call_tool("bash", command="touch a")).text
    call_tool.decide("deny")
    assert (await call_tool("bash", command="touch a")).failure == "refused"
    assert (call_tool.asked, list(workspace.iterdir())) == ([("shell", "touch a")], [])


@pytest.mark.parametrize(
    ("command", "failure", "expected"),
    [
        ('basename "$PWD"; echo 错 >&2', None, "工作 区\n错"),
        ("cat", None, "[No output.]"),
        (r"printf '\033[31mred\033[0m\r\n\377'; exit 3", "failed", "red\n�\n[Exit code 3.]"),
        ("kill -9 $$", "failed", "[No output.]\n[Ended by signal 9.]"),
        ('echo "[$SOME_API_KEY]"', None, "[]"),
        ("a\0", "bad_input", "That is not a command: it is empty or holds a NUL."),
    ],
    ids=range(6),
)
async def test_a_result_has_the_output_and_the_ending(bash, monkeypatch, command, failure, expected):
    monkeypatch.setenv("SOME_API_KEY", "made-up-for-the-shell-test")
    result = await bash(command)
    assert (result.failure, result.text) == (failure, expected)


async def test_long_output_keeps_its_start_and_end(bash):
    text = (await bash("seq 1000000")).text
    assert (text[:4], text[-8:]) == ("1\n2\n", "\n1000000")
    assert "bytes left out" in text
    assert len(text) < MOST_OUTPUT_BYTES + 100


async def test_a_timeout_kills_the_whole_tree(bash, workspace):
    result = await bash(f"{FAMILY}\nyes", timeout_s=1.5)
    assert result.text.startswith("ready\n")
    assert "Killed after 1.5 s" in result.text
    assert count_alive(workspace) == 0


async def test_progress_comes_while_it_runs_and_a_cancel_kills_the_whole_tree(bash, call_tool, workspace):
    async def cancel(event):
        assert (event.message, count_alive(workspace)) == ("ready", 4)
        scope.cancel()

    call_tool.runner.emit = cancel
    with anyio.CancelScope() as scope:
        await bash(f"{FAMILY}\nwait")
    assert (scope.cancelled_caught, count_alive(workspace)) == (True, 0)


async def test_background_processes_last_until_the_host_closes(bash, host, workspace):
    assert (await bash(FAMILY)).text == "ready\n[Background processes, which end with the conversation: 4.]"
    await bash("true")
    assert count_alive(workspace) == 4
    await host.aclose()
    assert count_alive(workspace) == 0


def test_progress_never_splits_a_word_however_the_output_arrives():
    data = "密钥-word\n".encode() * 5000
    for seed in range(20):
        rng, output, at, shown = random.Random(seed), Output(), 0, set()
        while at < len(data):
            size = rng.choice([1, 7, 3000])
            output.add(data[at : at + size])
            at += size
            shown.update(output.news().split())
        assert shown == {"密钥-word"}
        assert {line for line in output.text().splitlines() if line and line[0] != "["} == shown
