"""Small files that would keep a reader busy for minutes are refused by a limit."""

import pytest

from device_tools.blocks.workspace import read_workspace
from device_tools.errors import ProjectError
from device_tools.project.wokwi import read_wokwi_config
from device_tools.scenarios.reader import read_scenario
from device_tools.support.yaml_settings import yaml_setting
from simulator.api_level.sketch.image import Image
from simulator.errors import InputError
from simulator.images.firmware import read_firmware

FLAT_YAML = "steps: [" + "1," * 500_000 + "]"
DEEP_YAML = "steps: " + "[" * 500_000


def read_fqbn(file):
    return yaml_setting(file, "default_fqbn")


CASES = {
    "flat.test.yaml": (read_scenario, FLAT_YAML, "100,000 values"),
    "deep.test.yaml": (read_scenario, DEEP_YAML, "16 levels"),
    "flat.yaml": (read_fqbn, FLAT_YAML, "100,000 values"),
    "deep.yaml": (read_fqbn, DEEP_YAML, "16 levels"),
    "date.yaml": (read_fqbn, "saved: 2026-13-45", "not valid YAML"),
    "wokwi.toml": (read_wokwi_config, "a." * 400_000 + "a = 1", "100 dots"),
    "project.abi": (read_workspace, "[" * 2**24, "250,000 levels"),
    "firmware.hex": (read_firmware, ":0100000000FF\n" * 400_000, "300,000 records"),
}


@pytest.mark.parametrize("name", CASES)
def test_the_refusal_names_the_file_and_the_cause(name, tmp_path):
    read, text, cause = CASES[name]
    (tmp_path / name).write_text(text, "utf-8")
    with pytest.raises((InputError, ProjectError), match=f"{name}.*{cause}"):
        read(tmp_path / name)


def test_a_wasm_file_of_endless_sections_is_damaged():
    with pytest.raises(ValueError, match=r"^$"):
        Image(b"\0asm\1\0\0\0" + b"\0\1\0" * 100_000)
