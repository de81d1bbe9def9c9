"""Reads the messages of gcc, clang and ld, and puts each at the user's own file and line."""

import os
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from device_tools.build.result import Diagnostic
from device_tools.build.sketch import GENERATED_NAME
from device_tools.toolchain.lexer import mask

SHOWN_SKETCH = "generated sketch"
MAX_DIAGNOSTICS = 200
MAX_TEXT_CHARS = 500
_MAX_OUTPUT_LINES = 20_000

_PLACE = r"(?P<file>.+?):(?P<line>\d{1,10})(?::(?P<column>\d{1,10}))?"
_KIND = r"(?P<kind>fatal error|internal compiler error|sorry, unimplemented|error|warning|note): "
_PLACED = re.compile(rf"{_PLACE}: {_KIND}(?P<message>.*)")
_UNPLACED = re.compile(rf"(?:.*?: )?{_KIND}(?P<message>.*)")
_INCLUDED = re.compile(rf"(?:In file included| +) from {_PLACE}[:,]$")
_REQUIRED = re.compile(rf"{_PLACE}:   (?:recursively )?(?:required|in constexpr expansion)")
_INLINED = re.compile(rf" +inlined from '.*' at {_PLACE}[:,]$")
_LINKER = re.compile(r"^(?:.*[/\\])?(?:avr-)?ld(?:\.exe)?: ")
_LINKER_PLACED = re.compile(rf"{_PLACE}: (?P<message>.*)")
_LINKER_SECTION = re.compile(r".*?\(\.[^)]*\): (?P<message>.*)")
_LINKER_INPUT = re.compile(r"\b(?:unit\d+\.[oa]|core\.a)\b")
_SYMBOL = re.compile(r"(?:definition of|reference to) `(?:[^'(]*::)?(\w+)")
_STRAY = re.compile(r"stray '\\[23]\d\d' in program")
_CONTINUED_COMMENT = re.compile(r"multi-line (?:// )?comment\b")
_NOISE = re.compile(
    r"(?:^|: )(?:In |At (?:top|global)|Assembler messages)|^compilation terminated|ld returned \d+ exit"
    r"|lto-wrapper.*(?:failed|exit status)|^\[Leaving LTRANS|more undefined references|^\s*$"
)


@dataclass
class _Group:
    """An error or a warning with its notes."""

    main: Diagnostic
    causes: list[Diagnostic] = field(default_factory=list)
    """The places that expanded, instantiated or inlined the code."""
    includers: list[Diagnostic] = field(default_factory=list)
    notes: list[Diagnostic] = field(default_factory=list)


class DiagnosticReader:
    def __init__(
        self, folder: Path, read: Callable[[str], bytes | None], generated: Path | None = None
    ) -> None:
        """`read` gives a file's bytes, or None where it must not be quoted. Blocks wrote `generated`."""
        self._generated = generated
        self._folder = folder
        self._read = read
        self._lines: dict[str, list[bytes]] = {}
        self.link_inputs: Mapping[str, Sequence[str]] = {}
        """The files behind each object, by the name that the linker knows."""
        self.libraries: Sequence[Path] = ()
        """The folders of the libraries in use, of which some may lie in the project."""

    def read(self, outputs: Iterable[str]) -> list[Diagnostic]:
        """All errors, and the warnings that concern the project, once each."""
        groups: dict[Diagnostic, list[Diagnostic]] = {}
        told: set[Diagnostic] = set()
        for output in outputs:
            for group in self._groups(output):
                main, *notes = self._at_own_file(group)
                if _STRAY.fullmatch(main.message):
                    main = self._name_stray(main)
                if _CONTINUED_COMMENT.match(main.message):
                    if explained := self._name_swallowed_line(main):
                        main = explained
                    elif main.severity == "warning":
                        continue
                concerns_project = main.severity == "error" or main.file is None or self._is_own(main)
                if concerns_project and replace(main, column=None) not in told:
                    told.add(replace(main, column=None))
                    groups[main] = notes
        # Warnings must not crowd out the errors.
        kept = set(sorted(groups, key=lambda main: main.severity != "error")[:MAX_DIAGNOSTICS])
        return [self._finish(each) for main in groups if main in kept for each in (main, *groups[main][:10])]

    def _groups(self, output: str) -> list[_Group]:
        groups: list[_Group] = []
        causes: list[Diagnostic] = []
        includers: list[Diagnostic] = []
        link_input = ""
        for whole in output.split("\n")[:_MAX_OUTPUT_LINES]:
            line = _LINKER.sub("", whole[: 4 * MAX_TEXT_CHARS])
            if named := _LINKER_INPUT.search(line):
                link_input = named[0]
            if match := _INCLUDED.match(line):
                includers.append(_note(match, "included from here"))
            elif not _PLACED.match(line) and (match := _REQUIRED.match(line) or _INLINED.match(line)):
                causes.append(_note(match, "required from here"))
            elif found := self._message(line, link_input, from_linker=line != whole[: len(line)]):
                if found.severity != "note":
                    groups.append(_Group(found, causes, includers))
                elif groups:
                    groups[-1].notes.append(found)
                causes, includers = [], []
        return groups

    def _message(self, line: str, link_input: str, *, from_linker: bool) -> Diagnostic | None:
        if match := _PLACED.match(line):
            return _of_kind(_note(match, match["message"]), match["kind"])
        if _NOISE.search(line):
            return None
        if match := _UNPLACED.match(line):
            return _of_kind(Diagnostic(None, None, "note", match["message"]), match["kind"])
        if match := _LINKER_PLACED.match(line):
            found = _note(match, match["message"])
        elif match := _LINKER_SECTION.match(line):
            found = self._at_symbol(match["message"], link_input)
        elif from_linker:
            found = Diagnostic(None, None, "note", line)
        else:
            return None
        is_note = found.message.endswith(("first defined here", "previous definition here"))
        return found if is_note else replace(found, severity="error")

    def _at_symbol(self, message: str, link_input: str) -> Diagnostic:
        """Where the linker knows no line: the object's file, and the line that names the symbol there."""
        files = self.link_inputs.get(link_input) or [
            file for files in self.link_inputs.values() for file in files if "reference" in message
        ]
        if symbol := _SYMBOL.search(message):
            use = rb"^.*\b%s\b" % symbol[1].encode()
            definition = (
                rb"^(?![ \t]*extern\b).*\w[ \t*&]+(?:\w+::)*%s\b(?!\s*\([^;{]*;)" % symbol[1].encode()
            )
            for file in files:
                code = mask(b"\n".join(self._lines_of(file)))
                if found := re.search(definition if "definition" in message else use, code, re.MULTILINE):
                    return Diagnostic(file, code.count(b"\n", 0, found.end()) + 1, "note", message)
        return Diagnostic(
            files[0] if link_input in self.link_inputs and files else None, None, "note", message
        )

    def _is_own(self, diagnostic: Diagnostic) -> bool:
        path = self._normal(diagnostic.file) if diagnostic.file is not None else None
        return path is not None and (path.is_relative_to(self._folder) or path == self._generated)

    def _at_own_file(self, group: _Group) -> list[Diagnostic]:
        """Moves a message about a library's macro or template to the line that used it."""
        main = group.main
        if self._is_own(main):
            return [main, *filter(self._is_own, group.causes), *group.notes]
        if main.file is None and (earlier := next(filter(self._is_own, group.notes), None)):
            return [replace(main, file=earlier.file, line=earlier.line)]
        expansions = [note for note in group.notes if note.message.startswith("in expansion of macro")]
        expansions += [note for note in group.notes if note.message.endswith("requested here")]
        if cause := next(filter(self._is_own, [*expansions, *group.causes]), None):
            moved = replace(cause, severity=main.severity, message=main.message)
            origin = replace(main, severity="note", message="reported here")
            return [moved, origin, *(note for note in group.notes if note not in expansions)]
        return [main, *group.notes, *list(filter(self._is_own, group.includers))[:1]]

    def _name_stray(self, stray: Diagnostic) -> Diagnostic:
        """gcc reports each byte of a character such as a full-width semicolon. This names them once."""
        line = self._line(stray) or b""
        if not (odd := re.search(rb"[\x80-\xff]+", mask(line))):
            return stray
        advice = "outside strings and comments, use ASCII letters, spaces and punctuation"
        message = f"{_name_characters(odd[0])} is not ASCII: {advice}"
        return replace(stray, column=odd.start() + 1, message=message)

    def _name_swallowed_line(self, comment: Diagnostic) -> Diagnostic | None:
        """Says which code a `//` comment with a backslash at its end has swallowed. None if it is no code."""
        lines = self._lines_of(comment.file) if comment.file else []
        if not comment.line or comment.line > len(lines):
            return comment
        for number in range(comment.line, len(lines)):
            continued = lines[number - 1].rstrip(b" \t")
            if not continued.endswith(b"\\"):
                break
            if mask(lines[number]).strip():
                message = f"this comment swallows the code on line {number + 1}, {_why_continued(continued)}"
                return replace(comment, message=f"{message} [-Wcomment]")
        return None

    def _is_in_library(self, path: Path) -> bool:
        """A library's example is a project inside that library, and its files are its own."""
        homes = (each for each in self.libraries if not self._folder.is_relative_to(each))
        return any(map(path.is_relative_to, homes))

    def _normal(self, file: str) -> Path:
        return Path(os.path.normpath(file))

    def _lines_of(self, file: str) -> list[bytes]:
        if file not in self._lines:
            content = self._read(file) if Path(file).is_absolute() else None
            self._lines[file] = (content or b"").removeprefix(b"\xef\xbb\xbf").splitlines()
        return self._lines[file]

    def _line(self, diagnostic: Diagnostic) -> bytes | None:
        lines = self._lines_of(diagnostic.file) if diagnostic.file else []
        return lines[diagnostic.line - 1] if diagnostic.line and diagnostic.line <= len(lines) else None

    def _finish(self, diagnostic: Diagnostic) -> Diagnostic:
        found = replace(diagnostic, message=printable(diagnostic.message))
        if diagnostic.file is None or diagnostic.file in (GENERATED_NAME, "<artificial>"):
            return replace(found, file=None, line=None, column=None)
        if (line := self._line(diagnostic)) is not None:
            column = diagnostic.column and len(line[: diagnostic.column - 1].decode(errors="replace")) + 1
            found = replace(found, column=column, source=printable(line.decode(errors="replace")))
        path = self._normal(diagnostic.file)
        found = replace(found, in_own_code=self._is_own(diagnostic) and not self._is_in_library(path))
        if path == self._generated:
            return replace(found, file=SHOWN_SKETCH)
        name = path.relative_to(self._folder).as_posix() if self._is_own(diagnostic) else str(path)
        return replace(found, file=printable(name))


def printable(text: str) -> str:
    """`text` cut to length, as valid Unicode without control characters."""
    clean = re.sub(r"[\x00-\x08\x0a-\x1f\x7f\ud800-\udfff]", "\ufffd", text[:MAX_TEXT_CHARS])
    return clean + ("..." if len(text) > MAX_TEXT_CHARS else "")


def _why_continued(line: bytes) -> str:
    # In GBK, Big5 and Shift JIS, a character's second byte can be that of a backslash.
    if line[-2:-1] >= b"\x80" and "\ufffd" in line.decode(errors="replace"):
        return (
            "because the file is not UTF-8, and in GBK the comment's last character ends in the byte of a "
            "backslash. Save the file as UTF-8, or end the comment with a full stop"
        )
    return "because it ends in a backslash. Remove the backslash"


def _name_characters(characters: bytes) -> str:
    """The characters in quotes, or in words where a reader could not see them."""
    try:
        text = characters.decode()
    except UnicodeDecodeError:
        return "a character here, which is not UTF-8 either,"
    if text[0].isprintable():
        return f"'{text}'"
    return f"the invisible character U+{ord(text[0]):04X} ({unicodedata.name(text[0], 'unnamed').lower()})"


def _note(place: re.Match[str], message: str) -> Diagnostic:
    return Diagnostic(
        place["file"], int(place["line"]) or None, "note", message, int(place["column"] or 0) or None
    )


def _of_kind(diagnostic: Diagnostic, kind: str) -> Diagnostic:
    if kind == "note":
        return diagnostic
    return replace(diagnostic, severity="warning" if kind == "warning" else "error")
