"""Finds files and lines, passing over what .gitignore names and what would need another approval."""

import re
import time
from collections.abc import Iterator
from pathlib import Path

from host_agent.core.errors import ToolError
from host_agent.hosts.files.disk import MOST_FILE_BYTES, is_file, list_folder, read_file
from host_agent.hosts.files.patterns import Glob, IgnoreRule, Pattern, compile_regex
from host_agent.hosts.files.workspace import Guard, Workspace, real_path
from host_agent.hosts.results import Found, Line, Search
from simulator.support.job import Job

SEARCH_TIMEOUT_S = 30.0
_MOST_LINE_CHARS = 300
# A pattern made only of these is found in a whole text if it is found in one of its lines.
_PLAIN_PATTERN = re.compile(r"(?:[^\\\[(]|\\[bwd\W]|\((?![?*])|\[(?!\^))*")

_Rules = tuple[tuple[int, IgnoreRule], ...]
"""Strongest first, each with the length of its folder's path."""


class _OutOfTime(Exception):
    pass


class Searcher:
    """Runs one search below `start`, which the caller has had approved."""

    def __init__(self, workspace: Workspace, start: Path, search: Search, job: Job) -> None:
        self._workspace, self._start, self._search, self._job = workspace, start, search, job
        self._guard = Guard(workspace.root, "read")
        self._allowed = self._guard.reasons(start)
        self._deadline = time.monotonic() + SEARCH_TIMEOUT_S
        self._found = Found()
        self._room = search.most

    def run(self) -> Found:
        search = self._search
        glob = Glob(search.glob) if search.glob else None
        pattern = None if search.pattern is None else compile_regex(search.pattern, search.ignore_case)
        try:
            for file in self._files(glob):
                self._found.searched_files += 1
                lines = self._matching_lines(file, pattern) if pattern else []
                if lines or not pattern:
                    self._add(file, lines)
                if not self._found.is_complete:
                    break
        except _OutOfTime:
            self._found.is_complete = False
        return self._found

    def _add(self, file: Path, lines: list[Line]) -> None:
        if self._room:
            self._found.files[self._workspace.name(file)] = lines
            self._room -= max(1, sum(line.is_match for line in lines))
        else:
            self._found.is_complete = False

    def _check_time(self) -> None:
        self._job.raise_if_cancelled()
        if time.monotonic() > self._deadline:
            raise _OutOfTime

    def _files(self, glob: Glob | None) -> Iterator[Path]:
        start = self._start
        if start.is_dir():
            prefix_chars = _prefix_chars(start)
            walked = self._walk()
            return (file for file in walked if not glob or glob.matches(file.as_posix()[prefix_chars:]))
        if not is_file(start, self._search.path):
            raise ToolError(f"{self._search.path} does not exist.")
        return iter([start] if not glob or glob.matches(start.name) else [])

    def _walk(self) -> Iterator[Path]:
        inherited: _Rules = ()
        for parent in reversed(self._start.parents):
            if parent.is_relative_to(self._workspace.root):
                inherited = self._rules_in(parent) + inherited
        pending = [(self._start, inherited)]
        while pending:
            folder, rules = pending.pop()
            try:
                entries = list_folder(folder)
            except OSError:
                self._found.skipped["unreadable"] += 1
                continue
            rules = self._rules_in(folder) + rules
            inner = []
            for entry in entries:
                self._check_time()
                path = folder / entry.name
                if entry.name == ".git":
                    continue
                if self._is_ignored(path, entry.kind == "folder", rules):
                    self._found.skipped["in .gitignore"] += 1
                elif not self._guard.reasons(path) <= self._allowed:
                    self._found.skipped["needing approval"] += 1
                elif entry.kind == "folder":
                    inner.append((path, rules))
                elif entry.kind == "file" or self._leads_to_open_file(path):
                    yield path
                else:
                    self._found.skipped["linked or special"] += 1
            pending += reversed(inner)

    def _leads_to_open_file(self, link: Path) -> bool:
        real = real_path(link)
        return not self._guard.reasons(real) and real == real_path(real) and real.is_file()

    def _rules_in(self, folder: Path) -> _Rules:
        file = folder / ".gitignore"
        name = self._workspace.name(file)
        try:
            content = read_file(file, name) if not file.is_symlink() and file.is_file() else None
        except OSError:
            self._found.skipped["unreadable"] += 1
            return ()
        rules = []
        for line in reversed((content or b"").decode("utf-8-sig", "surrogateescape").split("\n")):
            self._check_time()
            if rule := IgnoreRule.parse(line, name):
                rules.append((_prefix_chars(folder), rule))
        return tuple(rules)

    def _is_ignored(self, path: Path, is_folder: bool, rules: _Rules) -> bool:
        name = path.as_posix()
        for prefix_chars, rule in rules:
            self._check_time()
            if rule.matches(name[prefix_chars:], is_folder):
                return rule.ignores
        return False

    def _text_of(self, file: Path) -> str:
        try:
            content = read_file(file, file.name) or b""
        except (OSError, ToolError):
            self._found.skipped[f"unreadable or over {MOST_FILE_BYTES >> 20} MiB"] += 1
            return ""
        if b"\0" in content:
            self._found.skipped["binary or UTF-16"] += 1
            return ""
        text = content.decode(self._search.encoding, "replace")
        self._found.undecodable_files += "\N{REPLACEMENT CHARACTER}" in text
        return text.removeprefix("\N{BYTE ORDER MARK}").replace("\r\n", "\n")

    def _matching_lines(self, file: Path, pattern: Pattern) -> list[Line]:
        text, reach = self._text_of(file), self._search.context_lines
        if not text or (_PLAIN_PATTERN.fullmatch(pattern.compiled.pattern) and not pattern.search(text)):
            return []
        lines = text.removesuffix("\n").split("\n")
        columns: dict[int, int] = {}
        for index, line in enumerate(lines):
            self._check_time()
            if match := pattern.search(line):
                if len(columns) == self._room:
                    self._found.is_complete = False
                    break
                columns[index] = match.start()
                if self._search.files_only:
                    break
        shown = {near for index in columns for near in range(max(0, index - reach), index + reach + 1)}
        return [
            Line(index + 1, _excerpt(lines[index], columns.get(index, 0)), index in columns)
            for index in sorted(shown)
            if index < len(lines)
        ]


def _prefix_chars(folder: Path) -> int:
    return len(folder.as_posix().rstrip("/")) + 1


def _excerpt(line: str, column: int) -> str:
    """The part of a long line that shows its match."""
    start = max(0, min(column - _MOST_LINE_CHARS // 3, len(line) - _MOST_LINE_CHARS))
    end = start + _MOST_LINE_CHARS
    return "…" * (start > 0) + line[start:end] + "…" * (end < len(line))
