"""The warnings that a run shows are those on the user's own code."""

import pytest

from device_tools.build.own_warnings import MOST_WARNINGS, own_warnings
from device_tools.build.report import as_json

BOARDS = pytest.mark.parametrize("board", ["uno", "esp32"])


@BOARDS
def test_only_own_code_is_listed_and_the_cache_lists_the_same(bench, board):
    careless = "(int x) {\n  if (x) return 1;\n}\n"
    bench.write(
        {"libraries/Lib/Lib.h": f"inline int theirs{careless}", "src/电机.cpp": f"int ours{careless}"}
    )
    first, again = (bench.build_with("#include <Lib.h>\nint v = theirs(1);", board=board) for _ in range(2))
    (warning,) = own_warnings(first)
    assert warning.startswith("src/电机.cpp:3: warning: ")
    assert own_warnings(again) == [warning]
    assert "in_own_code" not in as_json(first)["diagnostics"][0]


@BOARDS
@pytest.mark.parametrize(
    ("comment", "encoding", "cause"),
    [("// 淺", "gbk", "GBK"), ("// 目录 C:\\", "utf-8", "it ends in a backslash")],
)
def test_a_comment_that_swallows_code_names_the_cause(bench, board, comment, encoding, cause):
    sketch = f"void setup() {{\r\n  {comment}\r\n  delay(5);\r\n}}\r\nvoid loop() {{}}\r\n"
    (warning,) = own_warnings(bench.build(sketch.encode(encoding), board=board))
    assert warning.startswith("demo.ino:2: warning: this comment swallows the code on line 3")
    assert cause in warning


@BOARDS
def test_a_right_gbk_sketch_has_none(bench, board):
    sketch = '// 淺\n// /\\\n\nvoid setup() { Serial.print("温度"); }\nvoid loop() {}\n'
    result = bench.build(sketch.encode("gbk"), board=board)
    assert (result.ok, own_warnings(result)) == (True, [])


def test_many_are_counted(bench):
    *listed, last = own_warnings(bench.build_with("\n".join(f"#warning n{n}" for n in range(13))))
    assert len(listed) == MOST_WARNINGS
    assert "3 more" in last
