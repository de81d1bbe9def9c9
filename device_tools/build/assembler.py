"""Watches the assembler, which can read files that the preprocessor never sees.

`.incbin` and `.include` can be spelled in ways that no search of the source finds, and with link-time
optimisation they take effect while linking. So the assembler itself is asked which files it opened.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from device_tools.build.context import BuildContext
from device_tools.toolchain.process import from_tool

# gcc before 10 drops -Wa options on the way to link-time assembly, but it passes a specs file on.
_SPECS = "*asm:\n+ --MD %b.opened\n\n"
_MAY_READ_FILES = re.compile(r"\.(?:include|incbin|macro|irpc?|irepc?|mri)\b", re.IGNORECASE)
_MESSAGE = re.compile(r"^(.*?):(?:(\d+):)? (Error|Fatal error|Warning): (.*)$", re.MULTILINE)
_INLINE_START = re.compile(r'\s*;\s+(\d+) "(.*)" 1$')
_WITHHELD = (
    "avr-as: error: the assembler rejected code that uses .include, .incbin or assembler macros. Its "
    "messages are withheld, as they could quote a file outside the folders that this build may read"
)


@dataclass(frozen=True)
class Assembled:
    ok: bool
    output: str
    read_files: bool
    """Whether the assembler read files of its own accord. Such a result is not cached."""


def run_watched(
    context: BuildContext, command: Sequence[str], scratch: Path, known: Collection[str]
) -> Assembled:
    """Runs a gcc command that may assemble. `known` are the files that the preprocessor reads."""
    (scratch / "watch.specs").write_text(_SPECS, "utf-8")
    command = [*command, "-specs=watch.specs"]
    finished = context.runner.run(command, scratch)
    opened = [path for path in _opened_files(scratch) if path not in known]
    context.confinement.require(opened)
    output = finished.stderr
    if "Assembler messages:" in output:
        again = context.runner.run([*command, "-save-temps"], scratch)
        listings = {file.name: from_tool(file.read_bytes()) for file in scratch.glob("*.s")}
        # After an error the assembler does not list what it opened.
        doubtful = not listings or any(_MAY_READ_FILES.search(text) for text in listings.values())
        if context.confinement.active and not finished.ok and doubtful:
            return Assembled(False, _WITHHELD, True)
        output = _MESSAGE.sub(lambda message: _relocate(message, listings), again.stderr)
    return Assembled(finished.ok, output, bool(opened))


def prerequisites(rule: Path, encoding: str | None = None) -> list[str]:
    """The files that a rule for make lists."""
    text = from_tool(rule.read_bytes(), encoding).removesuffix("\n").replace(" \\\n ", " ")
    words = re.findall(r"(?:\\ |[^ ])+", text)[1:]
    return [re.sub(r"\\([ \t#])", r"\1", word).replace("$$", "$") for word in words]


def _opened_files(scratch: Path) -> list[str]:
    paths = (scratch / name for rule in scratch.glob("*.opened") for name in prerequisites(rule))
    return [str(path) for path in paths if path.parent != scratch]


def _relocate(message: re.Match[str], listings: dict[str, str]) -> str:
    """Moves a message from generated assembly to the `asm` statement behind it, in gcc's format."""
    file, line, severity, text = message.groups()
    place = f"{file}:{line}" if line else "avr-as"
    if line and Path(file).name in listings:
        place = "avr-as"
        for earlier in reversed(listings[Path(file).name].split("\n")[: int(line)]):
            if start := _INLINE_START.match(earlier):
                place = f"{start[2]}:{start[1]}"
            if start or earlier.strip() in ("/* #APP */", "/* #NOAPP */"):
                break
    return f"{place}: {severity.lower()}: {text}"
