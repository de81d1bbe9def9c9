"""The cache saves work and is never stale."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from device_tools.build.locations import find_locations
from device_tools.build.pipeline import build
from device_tools.build.target import select_target
from device_tools.support.snapshot import Snapshot
from device_tools.toolchain import store
from device_tools.toolchain.process import Runner
from simulator.support.cache import cache_folder
from simulator.support.job import Job


def test_an_unchanged_project_runs_no_program_and_keeps_its_warnings(bench, mocker):
    first = bench.build("#include <SPI.h>\nvoid setup() { int unused; }\nvoid loop() {}")
    assert "unused" in first.diagnostics[0].message
    run = mocker.spy(Runner, "run")
    assert bench.build() == first
    assert run.call_count == 0


def test_another_project_compiles_only_its_own_sketch(bench):
    assert bench.build_with("#include <SPI.h>").ok
    bench.write(
        {"../other/other.ino": "#include <EEPROM.h>\n#include <SPI.h>\nvoid setup() {}\nvoid loop() {}"}
    )
    steps = []
    assert build(bench.folder / "../other", job=Job(progress=steps.append)).ok
    assert steps == ["Compiling the sketch", "Linking"]


def test_an_edit_that_keeps_size_and_time_counts_and_the_old_firmware_stays(bench):
    header = bench.folder / "text.h"
    header.write_text('#define TEXT "before"')
    bench.printing("TEXT", '#include "text.h"')
    before, status = bench.build(), header.stat()
    header.write_text('#define TEXT "after!"')
    os.utime(header, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert b"after!" in bench.image(bench.build())
    assert b"before" in bench.image(before)


def test_a_header_that_newly_shadows_another_counts(bench):
    bench.write(
        {"lib/A/A.h": "", "lib/B/B.h": "#include <sub/text.h>", "lib/B/sub/text.h": '#define TEXT "from-b"'}
    )
    bench.write({"lib/A/sub/other.h": ""})
    assert b"from-b" in bench.printing("TEXT", '#include <A.h>\n#include "B.h"')
    bench.write({"lib/A/sub/text.h": '#define TEXT "from-a"'})
    assert b"from-a" in bench.image(bench.build())
    bench.write({"B.h": '#define TEXT "from-sketch"'})
    assert b"from-sketch" in bench.image(bench.build())


def test_a_header_that_is_only_asked_after_counts(bench):
    asks = '#if __has_include("opt/x.h")\n#define TEXT "there"\n#else\n#define TEXT "absent"\n#endif'
    bench.write({"asks.h": asks, "opt/readme": ""})
    assert b"absent" in bench.printing("TEXT", '#include "asks.h"')
    bench.write({"opt/x.h": ""})
    assert b"there" in bench.image(bench.build())


@pytest.mark.parametrize("inline", [True, False])
def test_a_file_that_the_assembler_reads_counts(bench, inline):
    data = bench.folder / "data.bin"
    code = f'.section .progmem.data\n.global blob\nblob: .incbin "{data}"\n.text\n'
    bench.write({"blob.cpp": f'asm(R"({code})");'} if inline else {"blob.S": code})
    for content in (b"first-blob", b"other-blob"):
        data.write_bytes(content)
        assert content in bench.printing("(int) blob", "extern char blob[];")


def test_a_save_during_the_build_is_not_filed_under_the_old_text(bench):
    def save(text):
        bench.write({"text.h": f'#define TEXT "{text}"'})

    def save_once(step):
        if "before" in (bench.folder / "text.h").read_text():
            save("during")

    save("before")
    assert b"during" in bench.printing("TEXT", '#include "text.h"', job=Job(progress=save_once))
    save("before")
    assert b"before" in bench.image(bench.build())


def test_the_time_of_the_build_is_not_cached(bench, mocker):
    bench.printing("__TIME__")
    run = mocker.spy(Runner, "run")
    assert bench.build().ok
    assert "-E" in run.call_args_list[0].args[1]


def test_flags_the_core_and_the_compiler_count(bench, tmp_path, monkeypatch):
    installed = select_target("uno", find_locations())
    core, tools = tmp_path / "core", tmp_path / "tools"
    (core / "cores/arduino").mkdir(parents=True)
    (core / "variants/standard").mkdir(parents=True)
    for name in ("platform.txt", "boards.txt"):
        shutil.copy(installed.platforms[0] / name, core)
    (core / "cores/arduino/Arduino.h").write_text("")
    tools.mkdir()
    for name in ("avr-gcc", "avr-g++", "avr-gcc-ar", "avr-objcopy", "avr-size"):
        (tools / name).write_text(f'#!/bin/sh\nexec "{installed.compiler_folder / name}" "$@"')
        (tools / name).chmod(0o755)
    monkeypatch.setenv("AILY_LEX_AVR_CORE", str(core))
    monkeypatch.setenv("AILY_LEX_AVR_GCC", str(tools))

    def configure(in_core, in_flags):
        (core / "cores/arduino/main.cpp").write_text(f'int main() {{ return (int) ("{in_core}" FLAG); }}')
        (core / "platform.local.txt").write_text(f"compiler.cpp.extra_flags='-DFLAG=\"{in_flags}\"'")
        return bench.image(bench.build(""))

    assert b"one two" in configure("one", " two")
    assert b"one six" in configure("one", " six")
    assert b"ten six" in configure("ten", " six")
    with (tools / "avr-g++").open("a") as script:
        script.write(" -UFLAG '-DFLAG=\" new\"'")
    assert b"ten new" in bench.image(bench.build())


def test_parallel_builds_agree(bench):
    bench.write({"demo.ino": 'void setup() { Serial.print("together"); }\nvoid loop() {}'})
    with ThreadPoolExecutor(4) as pool:
        images = set(pool.map(lambda _: bench.image(bench.build()), range(4)))
    assert [b"together" in image for image in images] == [True]


def test_damaged_firmware_is_made_again(bench):
    image = bench.printing('"will be damaged"')
    bench.build().firmware.write_text(":00000001FF\n")
    assert bench.image(bench.build()) == image


def test_pruning_removes_the_least_recently_used_but_nothing_in_use(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "MAX_CACHE_BYTES", 35_000)
    cache = store.Store(tmp_path, Snapshot())
    files = [cache.keep(bytes([n]) * 10_000, ".o") for n in range(5)]
    for age, file in enumerate(files[:3]):
        os.utime(file, (age, age))
    cache.prune_if_due()
    assert [file.exists() for file in files] == [False, False, True, True, True]


def test_a_changed_library_header_reaches_the_librarys_own_objects(bench):
    bench.write(
        {
            "lib/A/A.h": "const char *text();",
            "lib/A/A.cpp": '#include "inner.h"\nconst char *text() { return TEXT; }',
            "lib/A/inner.h": '#define TEXT "before"',
        }
    )
    assert b"before" in bench.printing("text()", "#include <A.h>")
    bench.write({"lib/A/inner.h": '#define TEXT "after!"'})
    assert b"after!" in bench.image(bench.build())


def test_a_library_that_newly_shadows_an_installed_one_counts(bench, tmp_path):
    installed = tmp_path / "sketchbook/libraries/A"
    installed.mkdir(parents=True)
    (installed / "A.h").write_text('#define TEXT "installed"')
    assert b"installed" in bench.printing("TEXT", "#include <A.h>")
    bench.write({"lib/A/A.h": '#define TEXT "the-projects"'})
    assert b"the-projects" in bench.image(bench.build())
    shutil.rmtree(bench.folder / "lib")
    assert b"installed" in bench.image(bench.build())


def test_a_source_file_that_comes_or_goes_counts(bench):
    weak = '__attribute__((weak)) const char *text() { return "fallback"; }'
    assert b"fallback" in bench.printing("text()", weak)
    bench.write({"strong.cpp": 'const char *text() { return "override"; }'})
    assert b"override" in bench.image(bench.build())
    (bench.folder / "strong.cpp").unlink()
    assert b"override" not in bench.image(bench.build())


def test_processes_that_start_together_on_an_empty_cache_agree(bench, tmp_path):
    bench.write(
        {"demo.ino": 'void setup() { Serial.begin(9600); Serial.print("together"); }\nvoid loop() {}'}
    )
    command = [sys.executable, "-m", "host_agent", "sim", bench.folder, "--for", "50ms"]
    environment = os.environ | {"AILY_LEX_CACHE": str(tmp_path / "cache")}
    with ThreadPoolExecutor(2) as pool:
        printed = set(pool.map(lambda _: subprocess.check_output(command, env=environment), range(2)))
    assert printed == {b"together"}
    assert not list((tmp_path / "cache").glob("*/*.tmp"))


def test_a_build_prunes_the_cache_and_what_a_killed_build_left(bench, mocker):
    folder = cache_folder("build")
    left = folder / "killed.tmp"
    left.mkdir(parents=True)
    os.utime(left, (0, 0))
    mocker.patch.object(store, "_PRUNE_PERIOD_S", -1)
    assert b"prunes" in bench.printing('"prunes"')
    assert not left.exists()
