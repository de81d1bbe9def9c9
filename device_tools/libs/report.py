"""Puts an install's result, and a search's, into words."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from device_tools.build.diagnostics import printable
from device_tools.libs.result import Installed, InstallResult

if TYPE_CHECKING:
    from device_tools.libs.index import Entry

_MOST_LINES = 20


def describe(result: InstallResult) -> str:
    """A short text for a person or a model."""
    lines = []
    new = [each for each in result.libraries if each.is_new]
    for home in dict.fromkeys(each.folder.parent for each in new):
        lines.append(f"Installed in {home}: {_listed([each for each in new if each.folder.parent == home])}.")
    if old := [each for each in result.libraries if not each.is_new]:
        lines.append(f"Already there: {_listed(old)}.")
    lines += result.notes[:_MOST_LINES]
    lines += [f"Not installed: {problem}" for problem in result.problems[:_MOST_LINES]]
    if len(result.problems) > _MOST_LINES:
        lines.append(f"... and {len(result.problems) - _MOST_LINES} more.")
    return _as_text(lines or ["There is nothing to install."])


def describe_search(found: "Sequence[Entry]", most: int = _MOST_LINES) -> str:
    lines = []
    for entry in found[:most]:
        headers = f" [{', '.join(entry.headers[:3])}]" if entry.headers else ""
        lines.append(f"{entry.name}@{entry.version}{headers}: {entry.sentence[:160]}")
    if len(found) > most:
        lines.append(f"... and {len(found) - most} more. Add a word to narrow the search.")
    return _as_text(lines or ["No library has all those words."])


def _listed(libraries: Sequence[Installed]) -> str:
    return ", ".join(f"{each.name} {each.version}".strip() for each in libraries)


def _as_text(lines: Sequence[str]) -> str:
    return "\n".join(printable(" ".join(line.split())) for line in lines)
