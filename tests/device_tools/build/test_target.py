"""Boards, cores and compilers are found and chosen as the Arduino tools do."""

import random
from pathlib import Path

import pytest

from device_tools.build.locations import Locations, find_locations
from device_tools.build.target import select_target
from device_tools.errors import ToolchainError
from device_tools.toolchain.properties import Recipe, parse_properties
from simulator.errors import InputError


def lay_out(core: Path, compiler: Path | None = None, boards="uno.name=Uno\nuno.build.core=arduino"):
    (core / "cores/arduino").mkdir(parents=True)
    (core / "boards.txt").write_text(boards)
    (core / "platform.txt").write_text("compiler.path={runtime.tools.avr-gcc.path}/bin/")
    if compiler:
        (compiler / "bin").mkdir(parents=True, exist_ok=True)
        (compiler / "bin/avr-gcc").write_text("")


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("LOCALAPPDATA", str(tmp_path / "Local"))
    monkeypatch.setenv("PROGRAMFILES(X86)", str(tmp_path / "Programs"))
    for name in (
        "ARDUINO_DIRECTORIES_USER",
        "ARDUINO_DIRECTORIES_DATA",
        "AILY_LEX_AVR_CORE",
        "AILY_LEX_AVR_GCC",
    ):
        monkeypatch.delenv(name, raising=False)
    return tmp_path


MANAGED = ("packages/arduino/hardware/avr/1.8.10", "packages/arduino/tools/avr-gcc/7.3.0-atmel3.6.1-arduino7")
BUNDLED = ("hardware/arduino/avr", "hardware/tools/avr")
AILY = ("sdk/avr_1.8.6", "tools/avr-gcc@7.3.0")


@pytest.mark.parametrize(
    ("system", "root", "layout"),
    [
        ("windows", "Local/Arduino15", MANAGED),
        ("windows", "Programs/Arduino", BUNDLED),
        ("windows", "Local/aily-project", AILY),
        ("macosx", "Library/Arduino15", MANAGED),
        ("macosx", "Applications/Arduino.app/Contents/Java", BUNDLED),
        ("macosx", "Library/aily-project", AILY),
        ("linux", ".arduino15", MANAGED),
        ("linux", "arduino-1.8.19", BUNDLED),
    ],
)
def test_an_installed_core_is_found_with_its_own_compiler(home, system, root, layout):
    core, compiler = (home / root / part for part in layout)
    lay_out(core, compiler)
    if layout == MANAGED:
        lay_out(core.with_name("1.8.9"))
    target = select_target("uno", find_locations(system))
    assert (target.platforms, target.compiler_folder) == ((core,), compiler / "bin")


def test_a_moved_sketchbook_is_found(home):
    (home / ".arduinoIDE").mkdir()
    (home / ".arduinoIDE/arduino-cli.yaml").write_text(
        f"directories:\n  user: {home}/作品\n", encoding="utf-8"
    )
    assert find_locations().sketchbook == home / "作品"


def test_a_board_can_borrow_the_arduino_core(home):
    lay_out(home / "Arduino/hardware/mine/avr", boards="tiny.name=Tiny\ntiny.build.core=arduino:arduino")
    target = select_target("mine:avr:tiny", find_locations("linux"))
    assert (target.core_folders[0] / "Arduino.h").is_file()
    assert "recipe.cpp.o.pattern" in target.properties


def test_menu_options_default_to_the_first():
    assert select_target("nano", find_locations()).setting("build.mcu") == "atmega328p"
    small = select_target("arduino:avr:nano:cpu=atmega168", find_locations())
    assert (small.setting("build.mcu"), small.number("upload.maximum_data_size")) == ("atmega168", 1024)


@pytest.mark.parametrize(
    ("board", "message"),
    [
        ("pico", "'pico' cannot be built"),
        ("esp8266:esp8266:d1", "only AVR"),
        ("unoo", "no board 'unoo'"),
        ("arduino:avr:nope", "leonardo"),
        ("arduino:avr:nano:cpu=z80", "cpu=atmega168"),
    ],
)
def test_a_bad_board_is_refused_by_name(board, message):
    with pytest.raises(InputError, match=message):
        select_target(board, find_locations())


def test_what_is_missing_is_named_with_an_install_line(home, monkeypatch):
    nothing = Locations(home, home, (), home)
    with pytest.raises(ToolchainError, match=r"AVR core is not installed\. Install it with"):
        select_target("uno", nothing)
    lay_out(home / AILY[0])
    monkeypatch.setenv("PATH", str(home))
    with pytest.raises(ToolchainError, match=r"avr-gcc is not installed\. Install it with"):
        select_target("uno", nothing)


def test_a_key_for_this_system_wins_wherever_it_stands():
    text = "a.windows=w\r\n# a=comment\r\na = x=y \r\nnonsense\r\n"
    assert parse_properties(text, "windows")["a"] == "w"
    assert parse_properties(text, "linux")["a"] == "x=y"


def test_no_file_name_changes_the_shape_of_a_command():
    chance = random.Random(4)
    recipe = Recipe(
        "r", {"r": '"{tool}" {flags} {includes} "{file}"', "tool": "g cc", "flags": "'-DN=\"a b\"'"}
    )
    for _ in range(300):
        name = "".join(chance.choices(['"', "'", " ", "\\", "{tool}", "{file}", "中", "-o"], k=6))
        assert recipe.command({"file": name, "includes": [name] * 2}) == [
            "g cc",
            '-DN="a b"',
            name,
            name,
            name,
        ]
