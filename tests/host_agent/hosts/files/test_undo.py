"""Deleting, undoing and listing changes, on every host."""

import os
import random

import pytest

from host_agent import AgentError, SimulatorHost, ToolError
from host_agent.core.secrets import protect
from host_agent.hosts.files.snapshots import MOST_KEPT_BYTES
from tests.host_agent.trees import read_tree, write_tree

pytestmark = pytest.mark.anyio


async def test_undo_walks_back_through_any_turns_byte_for_byte(host, workspace, mocker):
    mocker.patch("os.fsync")
    write_tree(workspace, {"a/a": b"\xff\r\n\0", "a/b/中": "x", "b": ""})
    (workspace / "a/link").symlink_to("../gone")
    (workspace / "a/empty").mkdir(0o700)
    (workspace / "a/a").chmod(0o751)
    for seed in range(15):
        rng, earlier = random.Random(seed), []
        for _ in range(4):
            host.edits.begin_turn()
            states = [read_tree(workspace)]
            for _ in range(rng.randrange(5)):
                path = "/".join(rng.choices("ab", k=rng.randint(1, 3)))
                action = rng.choice(
                    [
                        lambda path: host.write_bytes(path, os.fsencode(path) + b"\r\n\x80"),
                        lambda path: host.files.delete(path, recursive=True),
                        host.files.make_folder,
                    ]
                )
                try:
                    await action(path)
                except ToolError:
                    assert read_tree(workspace) == states[-1]
                states.append(read_tree(workspace))
            earlier += [states[0]] * any(state != states[0] for state in states)
        for state in reversed(earlier):
            await host.edits.undo()
            assert read_tree(workspace) == state, seed
        with pytest.raises(ToolError, match="nothing to undo"):
            await host.edits.undo()


async def test_undo_leaves_alone_and_names_what_changed_since(host, workspace):
    write_tree(workspace, dict.fromkeys("abcd", "old"))
    for path in ("a", "b", "d", "new/e"):
        await host.write_bytes(path, b"agent")
    await host.files.delete("c")
    write_tree(workspace, dict.fromkeys(["b", "c", "d", "new/f"], "user"))
    await host.write_bytes("d", b"agent again")
    assert (await host.edits.undo()).splitlines() == [
        "Restored only as far as a change by others: d.",
        "Restored: a.",
        "Removed: new/e.",
        "Left alone, as changed since: b, c, new.",
    ]
    assert [(workspace / name).read_text() for name in "abcd"] == ["old", "user", "user", "user"]


async def test_undo_does_not_follow_a_folder_that_became_a_link(host, workspace):
    write_tree(workspace, {"a/b": "old", "../out/c": ""})
    await host.files.delete("a/b")
    (workspace / "a").rmdir()
    (workspace / "a").symlink_to("../out")
    assert "Left alone" in await host.edits.undo()
    assert not (workspace / "a/b").exists()


async def test_an_undo_that_fails_can_be_tried_again(host, workspace, mocker):
    write_tree(workspace, {"a": "old"})
    await host.write_bytes("a", b"1")
    await host.write_bytes("a", b"2")
    mocker.patch("os.fsync", side_effect=[OSError(28, "No space left"), None, None])
    assert "(No space left): a" in await host.edits.undo()
    assert (await host.edits.undo(), (workspace / "a").read_text()) == ("Restored: a.", "old")


@pytest.mark.parametrize(
    ("path", "recursive", "expected"),
    [
        ("big", True, "could not be undone: it holds more than 64 MiB"),
        ("odd", True, "could not be undone: pipe is"),
        ("big", False, "Set recursive"),
        (".", True, "the workspace itself"),
        ("..", True, "the workspace itself"),
        ("missing", False, "No such file"),
    ],
)
async def test_a_delete_that_is_refused_deletes_nothing(call_tool, workspace, path, recursive, expected):
    write_tree(workspace, {"big/a": "a", "big/b": "", "odd/a": "a"})
    os.truncate(workspace / "big/b", MOST_KEPT_BYTES)
    os.mkfifo(workspace / "odd/pipe")
    call_tool.allow(mode="bypass")
    assert expected in (await call_tool("delete_file", path=path, recursive=recursive)).text
    assert len(list(workspace.rglob("*"))) == 6


async def test_deleting_a_link_leaves_its_target(call_tool, workspace):
    write_tree(workspace.parent, {"out/a": "a"})
    (workspace / "link").symlink_to("../out")
    assert (await call_tool("delete_file", path="link/a")).failure == "refused"
    assert (await call_tool("delete_file", path="link/", recursive=True)).text == "Deleted link/."
    assert (list(workspace.iterdir()), (workspace.parent / "out/a").read_text()) == ([], "a")


async def test_the_changed_files_are_the_net_effect_of_all_turns(call_tool, workspace):
    write_tree(workspace, {"a": "1\n", "b": "gone\n"})
    assert "changed nothing" in (await call_tool("get_changed_files")).text
    for path, content in [("a", "2\n"), ("a", "3\n"), ("d/c", "new\n"), ("e", "")]:
        call_tool.host.edits.begin_turn()
        await call_tool("write_file", path=path, content=content)
    await call_tool("delete_file", path="e")
    await call_tool("delete_file", path="b")
    assert call_tool.diffs == ["--- a/b\n+++ /dev/null\n@@ -1,1 +0,0 @@\n-gone\n"]
    write_tree(workspace, {"d/c": "user"})
    listing = "modified a\ndeleted b\ncreated d/\ncreated d/c (something else has changed it since)"
    assert (await call_tool("get_changed_files")).text == listing
    assert "@@\n-1\n+3\n" in (await call_tool("get_changed_files", diffs=True)).text


async def resumed(workspace, file):
    host = SimulatorHost(workspace)
    await host.edits.keep_undo_in(file)
    return host


async def test_the_last_turn_can_be_undone_by_a_later_process_and_its_file_holds_no_key(workspace, home):
    protect("made-up-for-the-undo-test")
    write_tree(workspace, {"a/中": b"\xff\r\n", "b": "1", "keys.h": "made-up-for-the-undo-test"})
    first = await resumed(workspace, file := home / "undo")
    await first.write_bytes("b", b"2")
    before = read_tree(workspace)
    first.edits.begin_turn()
    await first.write_bytes("b", b"3")
    await first.write_bytes("b", b"4")
    await first.files.delete("a", recursive=True)
    await first.write_bytes("new/c", b"")
    assert file.stat().st_mode & 0o077 == 0
    file.write_bytes(file.read_bytes() + b'{"path": "cut sh')
    second = await resumed(workspace, file)
    await second.edits.undo()
    assert read_tree(workspace) == before
    with pytest.raises(ToolError, match="nothing to undo"):
        await (await resumed(workspace, file)).edits.undo()

    await second.files.delete("keys.h")
    assert "contents" not in file.read_text()
    assert "holds a key: " in await (await resumed(workspace, file)).edits.undo()


async def test_an_undo_file_that_cannot_be_used_is_reported(workspace, home):
    await (await resumed(workspace, file := home / "undo")).write_bytes("a", b"text")
    with pytest.raises(AgentError, match="another folder"):
        await resumed(home, file)
    file.write_text(file.read_text().replace("dGV4dA==", "AAAA"))
    with pytest.raises(AgentError, match="cannot be read"):
        await resumed(workspace, file)
