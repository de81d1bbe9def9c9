"""An aily project builds and runs as it lies on the disk."""

import json
import os
import shutil
import subprocess
import sys
import tarfile

import py7zr
import pytest

from device_tools.blocks import blockly, seven_zip
from device_tools.build.pipeline import build
from device_tools.errors import ProjectError, ToolchainError
from device_tools.project import load_project
from device_tools.scenarios.discovery import project_of
from device_tools.simulate import simulate
from simulator.support.job import Job
from tests.device_tools.blocks.kit import BOARD, block, say, workspace, write_package

BEGIN = block("begin", SPEED=9600)
USES_LIBRARY = """Arduino.forBlock.extra = () => {
  Arduino.addLibrary("Answer", "#include <Answer.h>");
  projectService.removeMacro("OLD").then(() => projectService.addMacro("ONES=2"));
  return "Serial.println(answer());\\n";
};"""
SOURCES = {
    "src/Answer/Answer.h": "int answer();",
    "src/Answer/avr/answer.cpp": "#ifndef OLD\nint answer() { return TENS + ONES; }\n#endif",
    "src/Answer/examples/demo.cpp": "#error not part of the library",
}


def _pack(package, files):
    with py7zr.SevenZipFile(package / "src.7z", "w", filters=[{"id": py7zr.FILTER_COPY}]) as archive:
        for name, text in files.items():
            archive.writestr(text, "placeholder")
            archive.header.files_info.files[-1]["filename"] = name


def _serial(folder, **options):
    output = bytearray()
    simulate(folder, duration_ns=50_000_000, on_serial=output.extend, **options)
    return output.decode().split()


def _gen(*arguments):
    command = [sys.executable, "-m", "host_agent", "gen", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=False)


def test_blocks_run_with_an_archived_library_and_macros_and_nothing_is_written(kit):
    _pack(kit.extend(USES_LIBRARY), SOURCES)
    kit.configure(MACROS=[["TENS=40"], ["OLD"]])
    folder = kit.save(workspace(BEGIN, say("你好"), block("extra")))
    before = sorted(folder.rglob("*"))
    assert _serial(folder, job=Job(folders=(folder,))) == ["你好", "42"]
    assert sorted(folder.rglob("*")) == before
    assert project_of(folder / "tests" / ".." / "a.test.yaml") == folder


def test_a_compiler_error_names_the_block(kit):
    unknown = block("get", "culprit", VAR={"name": "speed"})
    result = build(kit.save(workspace(say("中文"), say(unknown))))
    [error] = [each for each in result.diagnostics if each.severity == "error"]
    assert (error.file, error.line, error.source) == ("generated sketch", 5, "  Serial.println(speed);")
    assert error.message.endswith(
        '[block get (id "culprit"), input WHAT of say, statement 2 in arduino_setup]'
    )


def test_a_crash_names_the_block(kit):
    crash = block("raw", "culprit", CODE="void (*volatile nothing)() = 0; nothing(); yield();")
    result = simulate(kit.save(workspace(BEGIN, crash)), duration_ns=50_000_000)
    assert 'generated sketch:5 [block raw (id "culprit"), statement 2 in arduino_setup]' in str(result.fault)


def test_a_text_project_uses_the_packages_and_prefers_its_own_libraries(kit):
    kit.install("lib-answer", SOURCES)
    kit.configure(type="coder", entry="src/main.cpp", MACROS=["TENS=40", "ONES=2"])
    main = "#include <Arduino.h>\n#include <Answer.h>\n"
    main += "void setup() { Serial.begin(9600); Serial.println(answer()); }\nvoid loop() {}"
    write_package(kit.folder / "sketch", "", {"src/main.cpp": main})
    assert _serial(kit.folder) == ["42"]
    write_package(
        kit.folder / "sketch/libraries/Answer", "", {"Answer.h": "inline int answer() { return 7; }"}
    )
    assert _serial(kit.folder) == ["7"]
    with pytest.raises(ProjectError, match="is a text project"):
        load_project(kit.folder).require_generated()


@pytest.mark.parametrize(
    ("fqbn", "expected"),
    [
        ("arduino:avr:nano", "arduino:avr:nano:cpu=atmega328old"),
        ("esp32:esp32:esp32:PSRAM=no", "esp32:esp32:esp32:PSRAM=opi,cpu=atmega328old,UploadSpeed=57600"),
    ],
)
def test_the_board_and_its_options_come_from_the_packages(kit, fqbn, expected):
    kit.install("board-uno", {"board.json": BOARD | {"type": fqbn}})
    kit.configure(projectConfig={"cpu": "atmega328old", "UploadSpeed": 57600, "PSRAM": "opi", "macros": []})
    assert load_project(kit.save(workspace())).board.text == expected


def test_gen_finds_packages_by_path_and_in_checkouts_or_names_the_missing(kit, tmp_path):
    folder = kit.save(workspace(say("你好")))
    installed = folder / "node_modules" / "@aily-project"
    shutil.move(installed / "board-uno", folder / "my board")
    shutil.move(installed / "lib-core-kit", tmp_path / "other name")
    kit.configure(dependencies=kit.manifest["dependencies"] | {"@aily-project/board-uno": "file:my board"})
    missing = _gen(folder)
    assert (missing.returncode, missing.stdout) == (2, "")
    assert "not in node_modules: @aily-project/lib-core-kit" in missing.stderr
    found = _gen(folder, "--libraries", tmp_path)
    assert (found.returncode, found.stderr) == (0, "")
    assert 'Serial.println("你好");' in found.stdout


def test_a_package_cannot_lead_out_of_the_jobs_folders(kit, tmp_path):
    write_package(tmp_path / "outside", "lib-far", {})
    kit.configure(dependencies=kit.manifest["dependencies"] | {"lib-far": "file:../outside"})
    with pytest.raises(ProjectError, match="outside the folders"):
        build(kit.save(workspace()), job=Job(folders=(kit.folder,)))


@pytest.mark.parametrize(
    ("settings", "told"),
    [
        ({"devmode": "lua"}, "cannot be turned into 'lua'"),
        ({"MACROS": ["A -fplugin=x"]}, "is not a macro"),
        ({"dependencies": {}}, "must name one board"),
    ],
)
def test_unusable_settings_are_named(kit, settings, told):
    kit.configure(**settings)
    with pytest.raises(ProjectError, match=told):
        build(kit.save(workspace()))


def test_a_workspace_saved_on_windows_is_read_and_a_broken_one_is_named(kit):
    text = json.dumps(workspace(say("好")), indent=2, ensure_ascii=False).replace("\n", "\r\n")
    (kit.folder / "Project.ABI").write_bytes(text.encode("utf-8-sig"))
    assert '"好"' in load_project(kit.folder).generated.code
    for content, told in ((text.encode("gbk"), "not UTF-8"), (text[:99].encode(), "not valid JSON: .* line")):
        (kit.folder / "Project.ABI").write_bytes(content)
        with pytest.raises(ProjectError, match=told):
            load_project(kit.folder).require_generated()


@pytest.mark.parametrize(
    "name", ["../out.h", "src/../../out.h", "..\\out.h", "/out.h", "C:/out.h", "src/nul"]
)
def test_an_archive_cannot_write_outside_its_folder(kit, tmp_path, name):
    package = kit.extend("")
    _pack(package, {"src/a.h": "a", name: "b"})
    (folder := tmp_path / "deep" / "unpacked").mkdir(parents=True)
    with (
        (package / "src.7z").open("rb") as file,
        pytest.raises(seven_zip.Refused, match="outside its folder"),
    ):
        seven_zip.unpack(file, folder, Job())
    assert list(folder.parent.rglob("*")) == [folder]


def test_archives_that_are_huge_damaged_or_hold_links_are_refused(kit, monkeypatch):
    package = kit.extend("")
    folder = kit.save(workspace())
    monkeypatch.setattr(seven_zip, "MAX_UNPACKED_BYTES", 1000)
    _pack(package, {"src/a.h": "a" * 1001})
    with pytest.raises(ProjectError, match=r"src\.7z holds over"):
        build(folder)
    (package / "link").symlink_to("block.json")
    with py7zr.SevenZipFile(package / "src.7z", "w") as archive:
        archive.write(package / "link", "src/link")
    with pytest.raises(ProjectError, match="holds a link"):
        build(folder)
    (package / "src.7z").write_bytes(b"not an archive")
    with pytest.raises(ProjectError, match="cannot be unpacked"):
        build(folder)


def test_the_projects_own_blockly_needs_no_npm(kit, tmp_path, monkeypatch):
    scripts = blockly.blockly_scripts(kit.folder, Job())
    monkeypatch.setenv("AILY_LEX_CACHE", str(tmp_path / "empty"))
    monkeypatch.setenv("PATH", "")
    folder = kit.save(workspace(say("a")))
    with pytest.raises(ToolchainError, match=r"Install Node\.js"):
        load_project(folder).require_generated()
    files = {name: script.decode() for name, script in zip(blockly.SCRIPTS, scripts, strict=True)}
    write_package(folder / "node_modules" / "blockly", "", files | {"package.json": {"version": "11.2.2"}})
    assert "println" in load_project(folder).generated.code


def test_the_download_is_asked_for_and_checked(kit, tmp_path, monkeypatch):
    """The stand-in for npm offers an archive with other scripts."""
    forged = write_package(tmp_path / "package", "blockly", dict.fromkeys(blockly.SCRIPTS, "forged"))
    with tarfile.open(tmp_path / "forged.tgz", "w:gz") as archive:
        archive.add(forged, "package")
    npm = tmp_path / "npm"
    npm.write_text(
        '#!/bin/sh\nif [ "$1" = config ]; then echo https://registry.example/\n'
        f'else touch "{tmp_path}/fetched"; cp "{tmp_path}/forged.tgz" blockly-{blockly.VERSION}.tgz; fi'
    )
    npm.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.defpath}")
    monkeypatch.setenv("AILY_LEX_CACHE", str(tmp_path / "empty"))

    def refuse(host):
        raise ProjectError(host)

    with pytest.raises(ProjectError, match=r"^registry\.example$"):
        blockly.blockly_scripts(kit.folder, Job(permit_web=refuse))
    assert not (tmp_path / "fetched").exists()
    with pytest.raises(ToolchainError, match="its hash differs"):
        blockly.blockly_scripts(kit.folder, Job())
    assert not list((tmp_path / "empty").rglob("*.js"))
