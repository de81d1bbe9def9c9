"""Building ESP32 sketches for the simulator, and what is refused."""

import random
import sys
import tomllib
from contextlib import suppress
from pathlib import Path

import pytest

from device_tools.build.pipeline import build
from device_tools.build.report import as_json, describe
from device_tools.errors import ProjectError, ToolchainError
from device_tools.flash.payload import file_upload
from device_tools.reports.doctor import examine
from device_tools.simulate.prepare import prepare
from simulator.api_level.sketch.image import read_image
from simulator.boards.catalog import find_board
from simulator.errors import InputError
from simulator.support.job import Job
from tests.simulator.api_level.sketch_cases import CASES, cases_firmware

EMPTY = "void setup() {}\nvoid loop() {}\n"


@pytest.fixture
def errors_of(tmp_path):
    def errors_of(text, **options):
        (tmp_path / "草图.ino").write_text(text, encoding="utf-8")
        result = build(tmp_path, board="esp32", **options)
        assert not result.ok
        errors_of.result = result
        return [(each.line, each.not_simulated) for each in result.diagnostics if each.severity == "error"]

    return errors_of


def test_the_result_says_that_it_is_for_the_simulator():
    result = build(CASES, board="esp32")
    assert as_json(result)["target"] == "sim"
    assert describe(result).startswith("Built for the simulator of esp32:esp32:esp32")


def test_what_the_simulator_lacks_is_told_from_mistakes(errors_of):
    lines = {
        "esp_now_init();": "esp_now_init",
        "i2s_adc_enable(0);": "i2s_adc_enable",
        "ESP.getSketchMD5();": "getSketchMD5",
        "xStreamBufferCreate(8, 1);": "xStreamBufferCreate",
        "throw 1;": "C++ exception handling",
        'asm volatile("rsync");': "Xtensa or RISC-V assembly",
        "digitalWrit(2, 1);": None,
        "esp_restrat();": None,
        "esp_task_wdt_reset();": None,
        "adc_value = 1;": None,
    }
    text = "\n".join(["void setup() {", *lines, "}\nvoid loop() {}"])
    assert errors_of(text) == list(enumerate(lines.values(), 2))
    assert "limit of the simulator" in describe(errors_of.result)


@pytest.mark.parametrize(
    ("header", "is_real"),
    [("BLEDevice.h", True), ("driver/twai.h", True), ("HWCDC.h", True), ("Mine.h", False)],
)
def test_a_missing_header_is_the_cores_or_a_librarys(errors_of, header, is_real):
    assert errors_of(f"#include <{header}>\n{EMPTY}") == [(1, header if is_real else None)]
    assert bool(errors_of.result.install_command) != is_real


def test_an_undefined_name_is_the_cores_or_the_users(errors_of):
    text = 'extern "C" int esp_flash_init();\nvoid mine();\nvoid setup() { esp_flash_init(); mine(); }\n'
    assert sorted(errors_of(text), key=str) == [(1, "esp_flash_init"), (2, None), (None, None)]


def test_a_confined_build_reads_no_file_outside(errors_of, tmp_path, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside") / "notes.txt"
    outside.write_text("1")
    job = Job(folders=(tmp_path,))
    for line in (f'#include "{outside.as_posix()}"', f'#embed "{outside.as_posix()}"'):
        with pytest.raises(ProjectError, match="outside the folders"):
            errors_of(f"int values[] = {{\n{line}\n}};\n{EMPTY}", job=job)
    included = f'asm(".incbin \\"{outside.as_posix()}\\"");\n{EMPTY}'
    assert errors_of(included, job=job) == [(1, "Xtensa or RISC-V assembly")]


def test_a_single_core_chip_has_its_own_macros_pins_and_banner(lab):
    setup = 'asm("nop"); Serial.printf("%s %d %d %d\\n", CONFIG_IDF_TARGET, SDA, A5, xPortGetCoreID());'
    device = lab.start({}, "", setup, board="esp32-c3")
    assert device.run_ms(5).lines() == ["esp32c3 8 5 0"]
    device.reset()
    assert device.run_ms(30).lines()[1] == "ESP-ROM:esp32c3-api1-20210207"


def test_without_ziglang_the_extra_is_named(monkeypatch):
    monkeypatch.setattr("device_tools.build.esp32.target.find_spec", lambda name: None)
    project = tomllib.loads((Path(__file__).parents[3] / "pyproject.toml").read_text("utf-8"))["project"]
    [pinned] = project["optional-dependencies"]["esp32"]
    with pytest.raises(ToolchainError, match="the extra `esp32`") as raised:
        build(CASES, board="esp32")
    [row] = [each for each in examine() if each.name == "ziglang"]
    assert (row.ok, row.is_needed) == (False, False)
    for said in (str(raised.value), row.remedy):
        assert sys.executable in said
        assert said.endswith(f' -m pip install "{pinned}"')


def test_a_micropython_build_names_the_board_and_not_its_fqbn(tmp_path):
    (tmp_path / "main.py").write_text("print(1)\n")
    assert "Built for MicroPython on esp32-c3" in describe(build(tmp_path, board="esp32:esp32:esp32c3"))


def test_the_simulators_build_runs_as_a_file_on_its_own_board_and_is_never_flashed(tmp_path):
    file = tmp_path / "sketch.wasm"
    file.write_bytes(cases_firmware().read_bytes())
    assert prepare(file).board.name == "esp32"
    with pytest.raises(InputError, match="built for an esp32, not"):
        prepare(file, board="esp32-s3").start()
    with pytest.raises(InputError, match="for the simulator"):
        file_upload(file, "esp32", None, None, Job())


def test_a_damaged_file_is_read_or_refused(tmp_path):
    content, file, dice = cases_firmware().read_bytes(), tmp_path / "sketch.wasm", random.Random(1)
    for _ in range(100):
        at = dice.randrange(3000)
        file.write_bytes(content[:at] + dice.randbytes(2) + content[at + dice.randrange(4) :])
        with suppress(InputError):
            read_image(file, find_board("esp32"))
    file.write_bytes(content[:-20])
    with pytest.raises(InputError, match="damaged"):
        read_image(file, find_board("esp32"))
