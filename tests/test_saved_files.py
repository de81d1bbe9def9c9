"""A project gives the same run on each engine, however an editor saved its files."""

import shutil
from codecs import BOM_UTF8

import pytest

from device_tools.testing.case import RunOptions
from device_tools.testing.runner import run_suite
from tests.test_examples import EXAMPLES

SAVED = {
    "with CRLF and a BOM": lambda text: BOM_UTF8 + text.replace(b"\n", b"\r\n"),
    "with trailing spaces and no last newline": lambda text: text.replace(b"\n", b"  \n").rstrip(),
    "between blank lines, with mixed endings": lambda text: b"\r\n" + text.replace(b"\n", b"\r\n", 5) + b"\n",
}


def copy_project(kind, folder):
    example = {"avr": "toggle_button", "blocks": "blocks"}.get(kind, "toggle_button_micropython")
    shutil.copytree(EXAMPLES / example, folder, ignore=shutil.ignore_patterns("__pycache__"))
    if kind == "esp32":
        (folder / "main.py").unlink()
        sketch = (EXAMPLES / "toggle_button" / "toggle_button.ino").read_bytes()
        sketch = sketch.replace(b"BUTTON_PIN = 2", b"BUTTON_PIN = 4").replace(
            b"LAMP_PIN = 9", b"LAMP_PIN = 5"
        )
        (folder / "lamp.ino").write_bytes(sketch)
    return folder


def run(folder):
    (outcome,) = run_suite([folder], RunOptions())
    assert outcome.status == "passed", outcome.message
    return outcome.serial, outcome.ran_ns


@pytest.mark.parametrize("kind", ["avr", "micropython", "esp32", "blocks"])
def test_the_way_that_files_are_saved_changes_nothing(kind, tmp_path):
    folder = copy_project(kind, tmp_path / "我的 项目")
    clean = {file: file.read_bytes() for file in folder.iterdir()}
    expected = run(folder)
    for how, save in SAVED.items():
        for file, text in clean.items():
            file.write_bytes(save(text))
        assert run(folder) == expected, how
