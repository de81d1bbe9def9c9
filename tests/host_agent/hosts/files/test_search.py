"""grep and glob, on every host."""

import os
import random
import subprocess

import pytest

from host_agent.hosts.results import Search
from tests.host_agent.trees import write_tree

pytestmark = pytest.mark.anyio
TEXT = "int a;\n\n  // 闪烁\nLED(1);\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
async def test_grep_reads_files_as_users_save_them(call_tool, workspace, encoding, newline):
    write_tree(workspace, {"灯.ino": TEXT.replace("\n", newline).encode(encoding)})
    assert (await call_tool("grep", pattern="^int a;$")).text == "灯.ino:1:int a;"
    result = await call_tool("grep", pattern=r"^\s*// 闪")
    if encoding == "gbk":
        assert 'encoding="gbk"' in result.text
        result = await call_tool("grep", pattern=r"^\s*// 闪", encoding="gbk")
    assert result.text == "灯.ino:3:  // 闪烁"


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"pattern": "led", "ignore_case": True, "context": 1}, "a.h-3-  // 闪烁\na.h:4:LED(1);\n"),
        ({"pattern": r"a;(?!\s)", "path": "a.h"}, "a.h:1:int a;"),
        ({"pattern": "int", "glob": "*.c"}, "No matches."),
        ({"pattern": "int"}, "1 binary or UTF-16"),
        ({"pattern": "needle"}, "xneedle"),
        ({"pattern": "row"}, "many:200:row\n[Stopped at the limit"),
        ({"pattern": "LED("}, "not a regular expression"),
        ({"pattern": "a", "path": "missing"}, "does not exist"),
        ({"pattern": "((a{1000}){1000}){1000}"}, "repeats too much"),
        ({"pattern": "(" * 40 + "a" + ")+" * 40}, "repeats too much"),
        ({"pattern": "(?x)(a) +"}, "cannot have"),
    ],
    ids=lambda value: str(value)[:30],
)
async def test_grep_says_what_it_found_and_what_it_left(call_tool, workspace, arguments, expected):
    write_tree(
        workspace, {"a.h": TEXT, "bin": b"\0int", "long": "x" * 9000 + "needle", "many": "row\n" * 201}
    )
    os.mkfifo(workspace / "pipe")
    text = (await call_tool("grep", **arguments)).text
    assert expected in text
    assert len(text) < 4000


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("*.ino", ["A.INO", "src/x/灯.ino"]),
        ("./*.ino", ["A.INO"]),
        ("src/*", ["src/a.h"]),
        ("src/**", ["src/a.h", "src/x/b.cpp", "src/x/灯.ino"]),
        ("src\\**\\*.{h,cpp}", ["src/a.h", "src/x/b.cpp"]),
        ("src", ["No matches.", "[It finds files, not folders.]"]),
    ],
)
async def test_glob_matches_whole_paths(call_tool, workspace, pattern, expected):
    write_tree(workspace, dict.fromkeys(["A.INO", "src/a.h", "src/x/b.cpp", "src/x/灯.ino"], ""))
    assert (await call_tool("glob", pattern=pattern)).text.splitlines() == expected


@pytest.mark.parametrize("pattern", ["../*", "/src/*", "[z-a]", "{a,b}" * 30, "a" * 3000], ids=range(5))
async def test_a_bad_glob_is_refused(call_tool, pattern):
    assert (await call_tool("glob", pattern=pattern)).failure == "bad_input"


async def test_no_pattern_can_hang_a_search(call_tool, workspace, mocker):
    mocker.patch("host_agent.hosts.files.patterns.MATCH_TIMEOUT_S", 0.05)
    slow_glob = "*[ab]" * 30 + "[cd]"
    write_tree(workspace, {"a" * 200: "a" * 200 + "!"})
    assert "The pattern takes too long" in (await call_tool("grep", pattern="(a|aa)+$")).text
    # With Python's own `re`, these two would never end.
    assert (await call_tool("glob", pattern=slow_glob)).text.startswith(("No matches", "The glob takes too"))
    write_tree(workspace, {".gitignore": slow_glob})
    assert (await call_tool("glob", pattern="a*")).text.startswith(("aaa", "The line"))


async def test_a_search_that_runs_out_of_time_says_so(call_tool, workspace, mocker):
    mocker.patch("host_agent.hosts.files.search.SEARCH_TIMEOUT_S", -1)
    write_tree(workspace, {"a": "a"})
    assert "so far.\n[Stopped at the limit" in (await call_tool("grep", pattern="a")).text


async def test_rules_above_the_path_count_but_do_not_hide_the_path_itself(call_tool, workspace):
    write_tree(workspace, {".gitignore": "out/\n*.o\n", "out/a.o": "", "out/a.c": ""})
    expected = "out/a.c\n[Paths not searched: 1 in .gitignore.]"
    assert (await call_tool("glob", pattern="*", path="out")).text == expected


async def test_nested_gitignore_files_mean_what_they_mean_to_git(host, workspace):
    names = ["a", "b.o", "中"]
    paths = [f"{top}{inner}{name}" for top in ("", "x/", "y.o/") for inner in ("", "z/") for name in names]
    write_tree(workspace, dict.fromkeys(paths, ""))
    subprocess.run(["git", "init", "-q"], cwd=workspace, check=True)  # noqa: ASYNC221
    pieces = [*names, "x", "z", "*", "**", "*.o", "[ab]*", "#a", "a "]
    for seed in range(100):
        rng = random.Random(seed)
        for folder in ("", "x/", "x/z/"):
            lines = [
                rng.choice(["", "", "!", "/", "!/"])
                + "/".join(rng.choices(pieces, k=rng.randint(1, 2)))
                + rng.choice(["", "", "/"])
                for _ in range(rng.randrange(4))
            ]
            text = rng.choice(["\n", "\r\n"]).join([*lines, ""])
            write_tree(workspace, {f"{folder}.gitignore": text.encode(rng.choice(["utf-8", "utf-8-sig"]))})
        command = ["git", "ls-files", "-oz", "--exclude-per-directory=.gitignore"]
        listed = subprocess.check_output(command, cwd=workspace).decode().split("\0")[:-1]  # noqa: ASYNC221
        assert sorted((await host.files.search(Search(".", 100))).files) == sorted(listed), seed


async def test_a_search_that_could_not_have_matched_says_why(call_tool, workspace):
    write_tree(workspace, {"a/a.ino": "one\ntwo"})
    assert "no file fits" in (await call_tool("grep", pattern="one", glob="*.ino,*.cpp")).text
    assert "span lines" in (await call_tool("grep", pattern=r"one\ntwo")).text
    assert (await call_tool("grep", pattern=r"one\\n", glob="*.ino", path="")).text == "No matches."


async def test_null_leaves_out_an_optional_argument_but_no_required_one(call_tool, workspace):
    write_tree(workspace, {"a": "one"})
    assert (await call_tool("grep", pattern="one", path=None, context=None)).text == "a:1:one"
    assert "content: Field required" in (await call_tool("write_file", path="a", content=None)).text
