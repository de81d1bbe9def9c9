"""Reads one text setting from a YAML file."""

from pathlib import Path

from device_tools.errors import ProjectError
from device_tools.support.yaml_limits import excess_in

MAX_SETTINGS_BYTES = 2**20


def yaml_setting(file: Path, *keys: str) -> str | None:
    """The text found by following `keys` through nested mappings, or None where it is not set."""
    import yaml

    if file.stat().st_size > MAX_SETTINGS_BYTES:
        raise ProjectError(f"{file} is larger than 1 MiB, the limit for a settings file.")
    text = file.read_text(encoding="utf-8-sig", errors="replace")
    if excess := excess_in(text):
        raise ProjectError(f"{file}: {excess}.")
    try:
        value = yaml.safe_load(text)
    except (yaml.YAMLError, ValueError, OverflowError, RecursionError) as error:
        raise ProjectError(f"{file} is not valid YAML: {error}") from error
    for key in keys:
        if value is None:
            break
        if not isinstance(value, dict):
            raise ProjectError(f"{file} should hold settings of the form '{key}: value'.")
        value = value.get(key)
    if value is not None and not isinstance(value, str):
        raise ProjectError(f"{file}: '{'.'.join(keys)}' should be one line of text.")
    return value or None
