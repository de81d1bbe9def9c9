"""What every host must do."""

import os
import threading
from contextlib import aclosing
from pathlib import PureWindowsPath

import anyio
import pytest

from host_agent import LocalHost, SimulatorHost, ToolError
from host_agent.hosts.files.disk import MOST_FILE_BYTES
from host_agent.hosts.files.workspace import Guard
from host_agent.hosts.jobs import run_job
from host_agent.hosts.results import Entry, Search, SerialRead
from simulator.support.job import Job
from tests.host_agent.sketches import BROKEN, CHATTY, HELLO, write_sketch

pytestmark = pytest.mark.anyio


@pytest.fixture(params=[SimulatorHost, LocalHost])
async def host(request, workspace):
    async with aclosing(request.param(workspace)) as made:
        yield made


async def ignore(message):
    pass


def simulate(host, target, duration_ns=10**8):
    return host.projects.simulate(
        target, board=None, duration_ns=duration_ns, serial_input=b"", volts={}, progress=ignore
    )


async def test_a_file_reads_back_by_any_spelling_of_its_path(host, workspace):
    assert await host.read_bytes("a/中.txt") is None
    await host.write_bytes("a/中.txt", b"\xff\r\n")
    for spelling in ("./a/../a/中.txt", str(workspace / "a/中.txt")):
        assert await host.read_bytes(spelling) == b"\xff\r\n"
        assert await host.files.locate(spelling) == await host.files.locate("a/中.txt")


async def test_folders_are_made_listed_searched_and_deleted(host, workspace):
    assert [await host.files.make_folder("a/b"), await host.files.make_folder("a/b")] == [True, False]
    await host.write_bytes("a/C", b"one")
    assert (await host.files.list_folder("a"))[1] == Entry("C", "file", 3)
    assert list((await host.files.search(Search(".", 10, pattern="on"))).files) == ["a/C"]
    assert [change.path for change in await host.edits.changes()] == ["a", "a/C", "a/b"]
    assert len(await host.files.delete("a", recursive=True)) == 3
    assert await host.edits.changes() == await host.files.list_folder(".") == []


async def test_the_shell_and_the_web_need_approval_even_outside_a_tool_call(host, dead_url):
    with pytest.raises(ToolError, match="--allow shell"):
        await host.shell.run("echo", timeout_s=10, progress=ignore)
    with pytest.raises(ToolError, match="--allow web"):
        await host.web.fetch(dead_url)


async def test_a_write_keeps_permissions_and_links(host, workspace):
    (workspace / "real").write_text("old")
    (workspace / "real").chmod(0o751)
    (workspace / "link").symlink_to("real")
    await host.write_bytes("link", b"new")
    assert ((workspace / "real").read_text(), (workspace / "real").stat().st_mode & 0o777) == ("new", 0o751)
    assert (workspace / "link").is_symlink()


async def test_a_failed_write_leaves_the_old_file_and_no_litter(host, workspace, mocker):
    (workspace / "a").write_text("old")
    mocker.patch("os.fsync", side_effect=OSError(28, "No space left on device"))
    with pytest.raises(ToolError, match="Cannot write a: No space left"):
        await host.write_bytes("a", b"new")
    assert {file.name: file.read_text() for file in workspace.iterdir()} == {"a": "old"}


@pytest.mark.parametrize(
    "path",
    [
        *("../secret", "{outside}/secret", "../工作 区2/new", "out/secret", "out/new", "file", "dangling"),
        *("loop/../out/secret", ".git/config", "sub/.GIT/hooks/x", "git_link/config", "sub/../.git"),
    ],
)
async def test_paths_outside_the_workspace_or_in_git_need_approval(host, workspace, path):
    outside = workspace.parent
    (outside / "secret").write_text("secret")
    (workspace / ".git").mkdir()
    links = {"out": outside, "file": "../secret", "dangling": "../new", "loop": "loop", "git_link": ".git"}
    for name, target in links.items():
        (workspace / name).symlink_to(target)
    path = path.format(outside=outside)
    attempts = [
        host.read_bytes(path),
        host.write_bytes(path, b"x"),
        host.projects.build(path, board=None, progress=ignore),
        simulate(host, path),
        host.files.locate(path),
        host.files.list_folder(path),
        host.files.make_folder(path),
        host.files.search(Search(path, 10)),
        host.projects.find_sketch(path),
    ]
    for attempt in attempts:
        with pytest.raises(ToolError, match=r"outside the workspace|is in \.git|loop of links"):
            await attempt
    assert (outside / "secret").read_text() == "secret"
    assert {entry.name for entry in outside.iterdir()} == {"secret", workspace.name}


def test_windows_spellings_of_git_are_recognised(workspace):
    def names_git_folder(path):
        return Guard(workspace, "read").reasons(workspace.joinpath(*path.parts))

    spellings = [r"a\.Git\config", r".git.\config", r".git \config", r".git::$INDEX_ALLOCATION\config"]
    assert all(names_git_folder(PureWindowsPath(each)) for each in spellings)
    assert not any(names_git_folder(PureWindowsPath(each)) for each in (".gitignore", r".github\a", "a.git"))


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (".", "is a folder"),
        ("pipe", "a pipe"),
        ("huge", "too large"),
        ("", "not a path"),
        ("a\0b", "not a path"),
        ("n" * 300, "Cannot read"),
    ],
    ids=lambda value: value[:12],
)
async def test_what_is_not_an_ordinary_file_is_refused(host, workspace, path, expected):
    os.mkfifo(workspace / "pipe")
    (workspace / "huge").touch()
    os.truncate(workspace / "huge", MOST_FILE_BYTES + 1)
    with pytest.raises(ToolError, match=expected):
        await host.read_bytes(path)


async def test_a_sketch_builds_with_progress_and_runs(host, workspace):
    write_sketch(workspace, HELLO)
    messages = []

    async def note(message):
        messages.append(message)

    assert (await host.projects.build("sketch", board="uno", progress=note)).ok
    assert messages
    assert (await simulate(host, "sketch")).ok


async def test_a_sketch_that_does_not_compile_is_a_result_to_build_and_an_error_to_run(host, workspace):
    write_sketch(workspace, BROKEN)
    assert not (await host.projects.build("sketch", board=None, progress=ignore)).ok
    with pytest.raises(ToolError, match=r"sketch\.ino:2") as caught:
        await simulate(host, "sketch")
    assert caught.value.failure == "did_not_compile"


async def test_a_build_cannot_read_outside_the_workspace(host, workspace):
    (workspace.parent / "secret.h").write_text("#error the password is swordfish\n")
    write_sketch(workspace, f'#include "{workspace.parent / "secret.h"}"\n{HELLO}')
    try:
        outcome = await host.projects.build("sketch", board=None, progress=ignore)
        assert not outcome.ok
    except ToolError as error:
        outcome = error
    assert "swordfish" not in repr(outcome)


async def test_cancelling_ends_a_simulation_that_would_run_for_years(host, workspace):
    write_sketch(workspace, CHATTY)
    await simulate(host, "sketch")
    with anyio.move_on_after(0.3) as scope:
        await simulate(host, "sketch", duration_ns=10**17)
    assert scope.cancelled_caught


async def test_a_cancelled_job_is_waited_for_and_may_report_from_any_thread():
    stopped = []

    def work(job):
        threading.Thread(target=job.progress, args=("started",)).start()
        stopped.append(job.cancel.wait(30))
        job.raise_if_cancelled()

    async def cancel(message):
        scope.cancel()

    with anyio.CancelScope() as scope:
        await run_job(work, Job(), cancel)
    assert stopped == [True]


async def test_a_simulated_port_needs_no_approval_and_has_the_output_from_the_start(host, workspace):
    write_sketch(workspace, HELLO)
    await host.ports.flash("sketch", port="sim:uno", board=None, progress=ignore)
    report = await host.ports.read("sim:UNO", SerialRead(30, until="\n"), baud=None, progress=ignore)
    assert report == "sim:uno at 115200 baud. Serial, 11 bytes:\n<serial>\n你好 42\n</serial>"
