"""Reads `wokwi.toml`."""

import re
from dataclasses import dataclass
from pathlib import Path

from device_tools.errors import ProjectError
from device_tools.project.files import Setting, read_settings

HIGHEST_PORT = 65_535

_MOST_DOTS = 100


@dataclass(frozen=True)
class WokwiConfig:
    firmware: Setting | None = None
    elf: Setting | None = None
    rfc2217_port: int | None = None
    vcd_file: Setting | None = None
    unused: tuple[Setting, ...] = ()
    """A sentence on each key that has no effect here."""

    @property
    def hints(self) -> list[str]:
        """The names in the firmware's path, which tell a PlatformIO environment or a sketch's folder."""
        return re.split(r"[/\\]|\.ino\b", self.firmware.text) if self.firmware else []


def read_wokwi_config(file: Path) -> WokwiConfig:
    import tomllib

    text = read_settings(file)
    # tomllib's time and memory grow with the square of a dotted key's length.
    if any(line.count(".") > _MOST_DOTS for line in text.split("\n")):
        raise ProjectError(f"{file} has a line with more than {_MOST_DOTS} dots, the limit.")
    try:
        table = tomllib.loads(text).get("wokwi")
    except (ValueError, RecursionError) as error:
        hint = " Put a Windows path in single quotes." if "\\" in text else ""
        raise ProjectError(f"{file} is not valid TOML: {error}.{hint}") from None
    if not isinstance(table, dict):
        raise ProjectError(f"{file} has no [wokwi] section.")

    def place(key: str) -> str:
        found = re.search(rf"^[ \t]*{key}[ \t]*=", text, re.MULTILINE)
        return f"{file}:{len(text[: found.end()].splitlines())}" if found else str(file)

    def path(key: str) -> Setting | None:
        value = table.get(key, "")
        if not isinstance(value, str):
            raise ProjectError(f"{place(key)}: {key} must be a path in quotes.")
        # In double quotes, TOML takes the start of `\build` or `\firmware.hex` for an escape.
        value = value.translate({8: "/b", 9: "/t", 10: "/n", 12: "/f", 13: "/r"}).strip()
        return Setting(value, place(key)) if value else None

    if table.get("version", 1) not in (1, "1"):
        raise ProjectError(f"{place('version')}: only version 1 of the format is known.")
    key = "rfc2217ServerPort"
    port = table.get(key)
    if port is not None and not (type(port) is int and 0 <= port <= HIGHEST_PORT):
        raise ProjectError(f"{place(key)}: {key} must be a number from 0 to {HIGHEST_PORT}, without quotes.")
    return WokwiConfig(path("firmware"), path("elf"), port, path("vcdFile"))
