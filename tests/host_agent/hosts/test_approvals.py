"""Which paths need approval, on every host, and that no tool is a way round it."""

import pytest

from tests.host_agent.sketches import HELLO, write_sketch
from tests.host_agent.trees import read_tree, write_tree

pytestmark = pytest.mark.anyio
SETTINGS = [".aily-lex/a", ".mcp.json", ".MCP.json", "sub/.mcp.json", ".aily/skills/a/b", ".agents/skills/a"]


@pytest.fixture
def own_folders(workspace, monkeypatch):
    """As when the workspace is the home folder."""
    monkeypatch.setenv("AILY_LEX_HOME", str(workspace / "config/aily"))
    monkeypatch.setenv("AILY_LEX_CACHE", str(workspace / "cache/aily"))


@pytest.mark.usefixtures("own_folders")
@pytest.mark.parametrize("path", [*SETTINGS, "cache/aily/a", "config/aily/a", "sub/.git/a", "../out/a"])
async def test_a_guarded_file_changes_only_with_one_approval_a_call(call_tool, workspace, path):
    write_tree(workspace, {path: "a"})
    before = read_tree(workspace.parent)
    for name, arguments in [
        ("write_file", {"path": path, "content": "b"}),
        ("edit_file", {"path": path, "old_string": "a", "new_string": "b"}),
        ("create_directory", {"path": f"{path}/x"}),
        ("delete_file", {"path": path}),
        ("delete_file", {"path": path.removesuffix("/a").removesuffix("/aily").removesuffix("/skills/a/b")}),
    ]:
        recursive = {"recursive": True} if name == "delete_file" else {}
        assert "--allow write" in (await call_tool(name, **arguments, **recursive)).text
    assert read_tree(workspace.parent) == before
    is_readable = path in SETTINGS or path.startswith("cache")
    assert (await call_tool("read_file", path=path)).failure == (None if is_readable else "refused")

    call_tool.decide("always")
    for old, new in ("ab", "bc"):
        assert not (await call_tool("edit_file", path=path, old_string=old, new_string=new)).failure
    assert call_tool.asked == [("write", str((workspace / path).resolve()))]
    call_tool.decide("deny")
    await call_tool.host.edits.undo()
    assert read_tree(workspace.parent) == before


async def test_settings_are_guarded_where_their_link_leads(call_tool, workspace):
    (workspace / ".mcp.json").symlink_to("servers.json")
    assert (await call_tool("write_file", path="servers.json", content="{}")).failure == "refused"


@pytest.mark.usefixtures("own_folders")
async def test_a_search_passes_over_what_needs_another_approval(call_tool, workspace):
    write_tree(
        workspace, dict.fromkeys(["a", "config/aily/b", ".git/c", "../out/d", "../out/.git/e"], "word")
    )
    for name, target in {"l1": "../out", "l2": "../out/d", "l3": ".git/c", "l4": "a", "l5": "."}.items():
        (workspace / name).symlink_to(target)
    expected = "a\nl4\n[Paths not searched: 4 linked or special, 1 needing approval.]"
    assert (await call_tool("grep", pattern="word", files_only=True)).text == expected
    assert (await call_tool("glob", pattern="**")).text == expected
    call_tool.decide("once")
    outside = workspace.parent / "out"
    assert (await call_tool("grep", pattern="word", path="l1")).text == f"{outside / 'd'}:1:word"
    assert call_tool.asked == [("read", str(outside))]


async def test_a_rule_allows_one_folder_for_reading_only(call_tool, workspace):
    write_tree(workspace.parent, {"lib/a": "a", "lib2/a": "a"})
    call_tool.allow(f"read:{workspace.parent / 'lib'}")
    assert (await call_tool("read_file", path="../lib/a")).text == "1\ta"
    assert (await call_tool("read_file", path="../lib2/a")).failure == "refused"
    assert (await call_tool("delete_file", path="../lib/a")).failure == "refused"


async def test_a_link_that_changes_during_the_question_is_not_followed(call_tool, workspace):
    write_tree(workspace.parent, {"a": "a", "b": "b"})

    async def approve(request):
        (workspace.parent / "a").unlink()
        (workspace.parent / "a").symlink_to("b")
        return "once"

    call_tool.decide("once")
    call_tool.approve = approve
    assert "now leads somewhere else" in (await call_tool("read_file", path="../a")).text


async def test_a_project_outside_the_workspace_runs_once_its_folder_is_approved(call_tool, workspace):
    folder = write_sketch(workspace.parent, f'#include "a.h"\n{HELLO}')
    (folder / "a.h").touch()
    call_tool.decide("once")
    assert not (await call_tool("build", project="../sketch/sketch.ino")).failure
    assert "你好 42" in (await call_tool("sim_run", project=str(folder), duration="100ms")).text
    assert call_tool.asked == [("read", str(folder))] * 2
