"""Regular expressions, globs and .gitignore rules, none of which can run for long."""

import re
import sys
from dataclasses import dataclass

import regex
from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

from device_tools.support.regexes import MOST_PATTERN_CHARS, compile_bounded
from host_agent.core.errors import ToolError
from simulator.errors import InputError

MATCH_TIMEOUT_S = 2.0
_MOST_ALTERNATIVES = 256
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_GIT_IGNORES_CASE = sys.platform in ("win32", "darwin")


@dataclass(frozen=True)
class Pattern:
    compiled: regex.Pattern[str]
    origin: str

    def search(self, text: str) -> regex.Match[str] | None:
        try:
            return self.compiled.search(text, concurrent=True, timeout=MATCH_TIMEOUT_S)
        except (TimeoutError, MemoryError):
            raise ToolError(f"{self.origin} takes too long to match. Make it simpler.") from None


def compile_regex(pattern: str, ignore_case: bool) -> Pattern:
    try:
        return Pattern(compile_bounded(pattern, ignore_case=ignore_case), "The pattern")
    except InputError as error:
        raise ToolError(str(error)) from None


def _translate(glob: str) -> str:
    """A regular expression for the paths that `glob` itself names, spelt as `_rooted` spells them."""
    if len(glob) > MOST_PATTERN_CHARS:
        raise ValueError("it is too long")
    anchored = _rooted(glob.removeprefix("/") if "/" in glob else f"**/{glob}")
    if anchored.endswith("/**"):
        anchored += "/*"
    # pathspec's expression also takes all that lies in a folder that matches. The ending stops that.
    expression, _ = GitIgnoreSpecPattern.pattern_to_regex(f"/{anchored}")
    if expression is None:
        raise ValueError("a [range] is not valid")
    return rf"(?s:{expression})\Z"


def _rooted(path: str) -> str:
    return f"root/{path}"


def _alternatives(glob: str) -> list[str]:
    pending, done = [glob], []
    while pending:
        each = pending.pop()
        if found := _BRACES.search(each):
            pending += [each[: found.start()] + part + each[found.end() :] for part in found[1].split(",")]
        else:
            done.append(each)
        if len(pending) + len(done) > _MOST_ALTERNATIVES:
            raise ValueError("it has too many {alternatives}")
    return done


class Glob:
    """A file name pattern that ignores letter case. Without a slash, it matches at any depth."""

    def __init__(self, glob: str) -> None:
        glob = glob.replace("\\", "/")
        if re.match(r"/|~/|[A-Za-z]:/", glob) or ".." in glob.split("/"):
            raise ToolError("A glob is relative to `path`. Give the folder there, and the rest as the glob.")
        glob = re.sub(r"^\./", "/", glob + "**" * glob.endswith("/"))
        try:
            if len(glob) > MOST_PATTERN_CHARS:
                raise ValueError("it is too long")
            expression = "|".join(map(_translate, _alternatives(glob)))
            self._pattern = Pattern(regex.compile(expression, regex.IGNORECASE), "The glob")
        except (ValueError, regex.error) as error:
            raise ToolError(f"That is not a glob: {error}.") from None

    def matches(self, path: str) -> bool:
        return self._pattern.search(_rooted(path)) is not None


@dataclass(frozen=True)
class IgnoreRule:
    """One line of a .gitignore file."""

    pattern: Pattern
    ignores: bool
    folders_only: bool

    @classmethod
    def parse(cls, line: str, file: str) -> "IgnoreRule | None":
        """None for a comment, and for a line that git would pass over as not valid."""
        line = line.removesuffix("\r")
        line = line if line.endswith("\\ ") else line.rstrip(" ")
        glob = line.removeprefix("!").removesuffix("/")
        if not glob or line.startswith("#"):
            return None
        try:
            compiled = regex.compile(_translate(glob), regex.IGNORECASE if _GIT_IGNORES_CASE else 0)
        except (ValueError, regex.error):
            return None
        pattern = Pattern(compiled, f"The line {line[:80]!r} of {file}")
        return cls(pattern, not line.startswith("!"), line.endswith("/"))

    def matches(self, path: str, is_folder: bool) -> bool:
        return (is_folder or not self.folders_only) and self.pattern.search(_rooted(path)) is not None
