"""The key=value files of the Arduino platform specification, and the commands that they spell."""

import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from device_tools.errors import ToolchainError

THIS_OS = {"win32": "windows", "darwin": "macosx"}.get(sys.platform, "linux")

_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
# A quote opens only at the start of an argument and closes only at its end, so '-DNAME="a b"' keeps its own.
_ARGUMENT = re.compile(r"""(["'])(.*?)\1(?=\s|$)|(\S+)""")
_MAX_DEPTH = 10


def parse_properties(text: str, system: str = THIS_OS) -> dict[str, str]:
    """The properties in `text`. A key that ends in the name of `system` replaces the plain key."""
    found = {}
    for line in text.split("\n"):
        key, equals, value = line.partition("=")
        key = key.strip()
        if equals and not key.startswith("#"):
            found[key] = value.strip()
    suffix = "." + system
    return found | {key.removesuffix(suffix): value for key, value in found.items() if key.endswith(suffix)}


def read_properties(*files: Path) -> dict[str, str]:
    """The properties of those files that exist, later ones winning."""
    found: dict[str, str] = {}
    for file in files:
        if file.is_file():
            found |= parse_properties(file.read_text(encoding="utf-8-sig", errors="replace"))
    return found


def subtree(properties: Mapping[str, str], name: str) -> dict[str, str]:
    """The properties under `name.`, without that prefix."""
    prefix = name + "."
    return {key[len(prefix) :]: value for key, value in properties.items() if key.startswith(prefix)}


def expand(text: str, properties: Mapping[str, str]) -> str:
    """`text` with each known `{key}` replaced, and those in the replacements too."""
    for _ in range(_MAX_DEPTH):
        expanded = _PLACEHOLDER.sub(lambda match: properties.get(match[1], match[0]), text)
        if expanded == text:
            break
        text = expanded
    return text


class Recipe:
    """A command pattern. It is split before file names go in, so no name can turn into arguments."""

    def __init__(self, name: str, properties: Mapping[str, str]) -> None:
        if not properties.get(name):
            raise ToolchainError(f"The core's platform.txt has no {name}. Install the core again.")
        matches = _ARGUMENT.finditer(expand(properties[name], properties))
        self.arguments = [argument for match in matches if (argument := match[2] or match[3])]

    def command(self, values: Mapping[str, str | Sequence[str]]) -> list[str]:
        """The arguments. A list stands in for a placeholder that is an argument by itself."""
        texts = {key: value for key, value in values.items() if isinstance(value, str)}
        command: list[str] = []
        for argument in self.arguments:
            whole = _PLACEHOLDER.fullmatch(argument)
            if whole and whole[1] in values and whole[1] not in texts:
                command += values[whole[1]]
            elif filled := _PLACEHOLDER.sub(lambda match: texts.get(match[1], ""), argument):
                command.append(filled)
        return command
