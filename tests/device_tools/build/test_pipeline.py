"""Sketches mean what they mean in the Arduino IDE."""

import os
import threading

import psutil
import pytest
from elftools.elf.elffile import ELFFile

from device_tools.build.pipeline import build
from device_tools.errors import ProjectError, ToolchainError
from device_tools.toolchain import process
from simulator.errors import Cancelled
from simulator.support.job import Job

# Each macro holds ten of the one before, so the preprocessor never finishes.
ENDLESS = "#define M0\n" + "".join(f"#define M{n + 1} {f'M{n} ' * 10}\n" for n in range(14)) + "M14"


def test_a_build_gives_firmware_sizes_and_line_information_and_leaves_the_project_alone(bench):
    result = bench.build("void setup() {\n  pinMode(13, OUTPUT);\n}\nvoid loop() {\n  PORTB = 1;\n}\n")
    assert (result.fqbn, result.mcu, result.clock_hz) == ("arduino:avr:uno", "atmega328p", 16_000_000)
    assert (result.flash_limit_bytes, result.ram_limit_bytes) == (32256, 2048)
    assert len(bench.image(result)) == result.flash_bytes
    assert result.diagnostics == ()
    assert os.listdir(bench.folder) == ["demo.ino"]  # noqa: PTH208
    with result.elf.open("rb") as file:
        dwarf = ELFFile(file).get_dwarf_info()
        places = {
            (program["file_entry"][entry.state.file - 1].name, entry.state.line)
            for program in map(dwarf.line_program_for_CU, dwarf.iter_CUs())
            for entry in program.get_entries()
            if entry.state
        }
    assert (b"demo.ino", 5) in places


def test_tabs_and_sources_of_every_kind_and_letter_case_are_compiled(bench):
    bench.write(
        {
            "a.INO": 'const int first = __COUNTER__;\nstatic_assert(first == 1, "order");',
            "b.pde": 'const char *tab() { static_assert(first == 1, "order"); return "from-tab"; }',
            "._a.ino": b"\0resource fork",
            "plain.C": 'const char *plain(void) { int class = 0; return "from-c" + class; }',
            "src/deep/inner.CPP": '#include "../../shared.h"\nconst char *inner() { return "from-src"; }',
            "shared.h": 'const char *inner();\nextern "C" { const char *plain(); void quick(); }',
            "quick.S": '.global quick\nquick: ret\n.ascii "from-asm"',
            "notes/ignored.cpp": "not code",
        }
    )
    image = bench.printing(
        "(quick(), String(tab()) + plain() + inner())", '#include "shared.h"\nint n = __COUNTER__;'
    )
    for text in (b"from-tab", b"from-c", b"from-src", b"from-asm"):
        assert text in image


def test_files_saved_on_windows_build_the_same(bench):
    sketch = "// 闪烁\nvoid setup() { later(); } /* 注释 */\nvoid loop() {}\n"
    tab = "// 第二页\nvoid later() { PORTB = 5; }\n"
    images = set()
    for encoding, newline in (("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("gbk", "\r\n")):
        bench.write({"标签.ino": tab.replace("\n", newline).encode(encoding)})
        images.add(bench.image(bench.build(sketch.replace("\n", newline).encode(encoding))))
    assert len(images) == 1


def test_a_header_in_the_sketch_folder_is_hidden_from_src_as_in_the_ide(bench):
    bench.write({"top.h": "", "src/inner.h": '#include "top.h"'})
    (error,) = bench.errors(bench.build_with('#include "src/inner.h"'))
    assert (error.file, error.line) == ("src/inner.h", 1)


def test_a_macro_can_name_a_header(bench):
    bench.write({"chosen.h": '#define TEXT "by-macro"'})
    assert b"by-macro" in bench.printing("TEXT", '#define HEADER "chosen.h"\n#include HEADER')


def test_one_of_several_sketches_in_a_folder_builds_alone(bench):
    sketch = 'void setup() { Serial.print("%s"); }\nvoid loop() {}'
    bench.write({"one.ino": sketch % "first", "two.ino": sketch % "second"})
    assert b"second" in bench.image(build(bench.folder / "two.ino"))


def test_the_board_comes_from_the_project_unless_one_is_given(bench):
    bench.write({"sketch.yaml": "default_fqbn: arduino:avr:leonardo\n"})
    leonardo = bench.build_with("")
    assert leonardo.mcu == "atmega32u4"
    assert b"Arduino Leonardo" in bench.image(leonardo)
    assert bench.build(board="UNO").mcu == "atmega328p"


@pytest.mark.parametrize(
    ("declaration", "use", "message"),
    [
        ("volatile char big[2100];", "big[PINB]", "bytes of RAM"),
        ("const char big[32700] PROGMEM = {1};", "pgm_read_byte(big + PINB)", "bytes of flash"),
        ("const char big[32000] PROGMEM = {1};", "pgm_read_byte(big + PINB)", "bytes of flash"),
    ],
)
def test_too_much_memory_is_an_error(bench, declaration, use, message):
    result = bench.build(f"{declaration}\nvoid setup() {{ PORTB = {use}; }}\nvoid loop() {{}}")
    assert message in bench.errors(result)[0].message
    assert result.ram_bytes > 2048 or result.flash_bytes > 32256


def test_little_free_memory_is_a_warning(bench):
    result = bench.build("volatile char big[1800];\nvoid setup() { big[PINB] = 1; }\nvoid loop() {}")
    assert result.ok
    assert "left for the stack" in result.diagnostics[0].message


def test_the_callers_environment_does_not_reach_the_compiler(bench, tmp_path, monkeypatch):
    (tmp_path / "surprise.h").write_text("")
    monkeypatch.setenv("CPATH", str(tmp_path))
    assert "surprise.h" in bench.errors(bench.build_with("#include <surprise.h>"))[0].message


def compilers_running():
    return [
        each for each in psutil.Process().children(recursive=True) if each.name().startswith(("cc1", "avr-"))
    ]


def test_cancelling_kills_the_compiler(bench):
    job = Job()
    killed = []

    def cancel_once_compiling():
        while not any(each.name() == "cc1plus" and each.cpu_times().user > 0.1 for each in killed):
            killed[:] = compilers_running()
            job.cancel.wait(0.02)
        job.cancel.set()

    assert bench.build_with("").ok
    watcher = threading.Thread(target=cancel_once_compiling, daemon=True)
    watcher.start()
    with pytest.raises(Cancelled):
        bench.build_with(ENDLESS, job=job)
    watcher.join()
    _, alive = psutil.wait_procs(killed, timeout=0.2)
    assert all(each.status() == psutil.STATUS_ZOMBIE for each in alive)


def test_a_compiler_that_never_ends_is_stopped(bench, monkeypatch):
    assert bench.build_with("").ok
    monkeypatch.setattr(process, "MAX_RUN_S", 0)
    assert "ran for more than" in bench.errors(bench.build_with(ENDLESS))[0].message


def test_a_utf16_sketch_is_refused_with_the_cure(bench):
    with pytest.raises(ProjectError, match="Save it as UTF-8"):
        bench.build("void setup() {}".encode("utf-16"))


def test_a_cache_that_cannot_be_written_is_named(bench, tmp_path, monkeypatch):
    (tmp_path / "file").write_text("")
    monkeypatch.setenv("AILY_LEX_CACHE", str(tmp_path / "file"))
    with pytest.raises(ToolchainError, match="AILY_LEX_CACHE"):
        bench.build_with("")
