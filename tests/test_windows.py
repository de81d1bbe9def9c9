"""What differs on Windows, as far as another system can show it."""

import ast
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from device_tools.build.assembler import prerequisites
from device_tools.build.diagnostics import DiagnosticReader
from device_tools.build.pipeline import build
from device_tools.build.report import describe
from device_tools.serial.names import canonical_name
from device_tools.toolchain import process
from host_agent.hosts.shell import process_tree

ROOT = Path(__file__).parents[1]
SLEEPER = "import time; time.sleep(120)"
STARTER = f"import subprocess, sys; print(subprocess.Popen([sys.executable, '-c', {SLEEPER!r}]).pid)"


def test_no_text_file_is_read_or_written_in_the_code_page():
    def lacks_encoding(call):
        place = {"read_text": 0, "write_text": 1}.get(call.func.attr)
        if place is None or ast.unparse(call.func.value) == "console":
            return False
        return len(call.args) <= place and "encoding" not in (each.arg for each in call.keywords)

    texts = {
        file: text
        for package in ("host_agent", "device_tools", "simulator")
        for file in (ROOT / package).rglob("*.py")
        if "_text(" in (text := file.read_text("utf-8"))
    }
    assert [
        f"{file}:{node.lineno}"
        for file, text in texts.items()
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and lacks_encoding(node)
    ] == []


def test_clang_gets_chinese_paths_in_utf_8_whatever_the_code_page(tmp_path, monkeypatch):
    monkeypatch.setattr(process, "TOOL_ENCODING", "gbk")
    folder = tmp_path / "张三"
    folder.mkdir()
    (folder / "引脚.h").write_text("const int LED = 2;\n", "utf-8")
    sketch = '#include "引脚.h"\nvoid setup() { later(); }\nvoid later() { 灯(LED); }\nvoid loop() {}\n'
    (folder / "张三.ino").write_text(sketch, "utf-8")
    result = build(folder, board="esp32")
    assert [(each.file, each.line) for each in result.diagnostics] == [("张三.ino", 3)], describe(result)
    assert "灯" in result.diagnostics[0].message


def test_a_rule_for_make_may_have_drives_backslashes_and_the_code_page(tmp_path, monkeypatch):
    monkeypatch.setattr(process, "TOOL_ENCODING", "gbk")
    rule = tmp_path / "unit.d"
    rule.write_bytes("unit.o: C:\\Users\\张\\ 三\\a.h \\\r\n D:/lib/b.h\r\n".encode("gbk"))
    assert prerequisites(rule) == [r"C:\Users\张 三\a.h", "D:/lib/b.h"]


def test_the_colon_of_a_drive_does_not_end_a_diagnostic_s_file(tmp_path):
    said = "C:\\Program Files (x86)\\lib\\a.cpp:12:5: error: no such pin\n"
    (found,) = DiagnosticReader(tmp_path, lambda file: None, None).read([said])
    assert (found.line, found.message) == (12, "no such pin")
    assert found.file.replace("\\", "/").endswith("C:/Program Files (x86)/lib/a.cpp")


@pytest.mark.parametrize("name", ["com12", "COM12:", r"\\.\COM12", r"\\?\com12", "//./COM12", "spy://COM12"])
def test_each_spelling_of_a_com_port_is_one_port(name):
    assert canonical_name(name) == "COM12"


def is_dead(member):
    try:
        return member.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("parent_stays", [True, False])
def test_a_command_s_children_are_killed_without_sessions_or_groups(monkeypatch, parent_stays):
    monkeypatch.setattr(process_tree, "sys", SimpleNamespace(platform="win32"))
    for name in ("getsid", "killpg", "getpgid"):
        monkeypatch.delattr(os, name, raising=False)
    tree = process_tree.ProcessTree()
    command = [sys.executable, "-uc", f"{STARTER}; {SLEEPER}" if parent_stays else STARTER]
    # A child is found by its parent while that lives, and by the mark afterwards.
    environment = None if parent_stays else {**os.environ, tree.mark: "1"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as parent:
        tree.adopt(parent.pid)
        child = psutil.Process(int(parent.stdout.readline()))
        if not parent_stays:
            parent.wait()
        tree.kill()
        assert is_dead(child)
        assert parent.poll() is not None
