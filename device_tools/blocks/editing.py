"""Reads a project's blocks as ABS, and works out what `project.abi` holds after an edit. It saves nothing."""

import re
from dataclasses import dataclass
from pathlib import Path

from device_tools.blocks import deep_json
from device_tools.blocks.abs.shapes import Shapes
from device_tools.blocks.equivalent import places_of
from device_tools.blocks.generate import generate
from device_tools.blocks.listing import Listing, Revision
from device_tools.blocks.packages import Packages
from device_tools.blocks.problems import MAX_TOLD, BlocksError, Problem
from device_tools.blocks.workspace import FILE_NAME, Json, read_workspace
from device_tools.errors import ProjectError
from device_tools.support.project_files import find_file

MOST_LINES_REPLACED_UNNAMED = 400
MOST_ABS_CHARS = 16 * 2**20
_MOST_INDENTED_CHARS = 4 * 2**20
_BOM = "\N{BYTE ORDER MARK}"


@dataclass(frozen=True)
class Written:
    content: bytes
    """For the file. The same bytes if the edit changes no block."""
    before: str
    after: str
    """The page as ABS."""
    summary: str


def workspace_file(packages: Packages) -> Path:
    file = find_file(packages.project, FILE_NAME, packages.job)
    if file is None:
        raise ProjectError(f"{packages.project} has no {FILE_NAME}, so it has no blocks.")
    return file


def read_blocks(packages: Packages, content: bytes, page: str | None = None) -> Listing:
    """`content` is that of `project.abi`. Blocks that are unknown or stale are shown too."""
    return Listing(Shapes(packages), _document(content), page)


def write_blocks(
    packages: Packages,
    content: bytes,
    text: str,
    *,
    old: str | None = None,
    lines: range | None = None,
    page: str | None = None,
) -> Written:
    """Puts `text` in place of the ABS `old`, of `lines` (an empty range inserts), or else of the whole page.

    The result has been loaded and generated. Raises ProjectError.
    """
    if len(text) > MOST_ABS_CHARS:
        raise ProjectError(f"The ABS is over {MOST_ABS_CHARS >> 20} MiB, the limit.")
    shapes, document = Shapes(packages), _document(content)
    listing = Listing(shapes, document, page)
    revision = listing.revised(*_edited(listing, text.replace("\r\n", "\n"), old, lines))
    if deep_json.dumps(revision.document) == deep_json.dumps(document):
        return Written(content, listing.text, listing.text, "The blocks are already so. Nothing was changed.")
    problems = _checked(packages, listing, document, revision)
    after = Listing(shapes, revision.document, page)
    summary = [
        f"Blocks: {revision.added} added, {revision.changed} changed, {revision.removed} removed. "
        f"The ABS had {len(listing.lines)} lines and has {len(after.lines)}.",
        *_bounded(revision.notes),
    ]
    if any(problem.is_error for problem in problems):
        summary.append("It still gives no code, for faults that were there before:")
    summary += _told(problems, after.lines_by_id)
    return Written(saved_like(content, revision.document), listing.text, after.text, "\n".join(summary))


def generate_code(packages: Packages) -> tuple[str, list[str]]:
    """The code, and what to know of it. A fault is told with its line of ABS."""
    document = read_workspace(workspace_file(packages))

    def placed(problems: tuple[Problem, ...]) -> list[str]:
        return _told(problems, Listing(Shapes(packages), document).lines_by_id) if problems else []

    try:
        generated = generate(packages, document)
    except BlocksError as error:
        raise ProjectError("\n".join(["The blocks give no code:", *placed(error.problems)])) from None
    macros = [f"It is compiled with {' '.join(generated.macros)}."] * bool(generated.macros)
    return generated.code, placed(generated.warnings) + macros


def _told(problems: tuple[Problem, ...], lines_by_id: dict[str, int]) -> list[str]:
    """Each with its line of ABS."""
    texts = []
    for problem in problems:
        line = lines_by_id.get(problem.block.id or "") if problem.block else None
        texts.append(f"Line {line}, {problem}." if line else f"{problem}.")
    return _bounded(texts)


def _bounded(texts: list[str]) -> list[str]:
    return texts[:MAX_TOLD] + [f"And {len(texts) - MAX_TOLD} more."] * (len(texts) > MAX_TOLD)


def _document(content: bytes) -> Json:
    try:
        document = deep_json.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise ProjectError(f"{FILE_NAME} is not UTF-8. Save it as UTF-8.") from None
    except ValueError as error:
        raise ProjectError(f"{FILE_NAME} is not valid JSON: {error}. Mend it, or restore a copy.") from None
    if not isinstance(document, dict):
        raise ProjectError(f"{FILE_NAME} is not a Blockly workspace: it must hold a JSON object.")
    return document


def _edited(listing: Listing, text: str, old: str | None, lines: range | None) -> tuple[str, range | None]:
    """The whole new text, and the old lines that it replaces."""
    count, whole = len(listing.lines), listing.text
    if lines is not None:
        if not 1 <= lines.start <= lines.stop <= count + 1:
            raise ProjectError(f"Those lines are not within the ABS, which has {count}.")
        middle = [text.removesuffix("\n")] if text else []
        return "\n".join(
            [*listing.lines[: lines.start - 1], *middle, *listing.lines[lines.stop - 1 :]]
        ), lines
    if old is not None:
        old = old.replace("\r\n", "\n")
        times = whole.count(old)
        if not times and (places := places_of(listing, old)):
            if len(places) == 1:
                return _edited(listing, places[0].indented(text), None, places[0].lines)
            times = len(places)
        if times != 1:
            remedy = "Give more of it, or its lines" if times else "Copy it as read, without line numbers"
            raise ProjectError(f"The old text occurs {times} times, and must occur once. {remedy}.")
        first = whole.count("\n", 0, whole.index(old)) + 1
        return whole.replace(old, text), range(first, first + old.removesuffix("\n").count("\n") + 1)
    if count > MOST_LINES_REPLACED_UNNAMED and text != whole:
        raise ProjectError(
            f"That would replace all {count} lines. Name the old text or the lines to replace."
        )
    if whole.strip() and not text.strip():
        raise ProjectError(f"That would remove every block. If that is meant, name the lines: 1-{count}.")
    return text, None


def _checked(packages: Packages, listing: Listing, before: Json, revision: Revision) -> tuple[Problem, ...]:
    """A project with several faults may be mended one at a time."""
    try:
        return generate(packages, listing.page.as_built(revision.document)).warnings
    except BlocksError as error:
        problems = error.problems
    try:
        generate(packages, listing.page.as_built(before))
    except BlocksError as error:
        if _faults(problems) < _faults(error.problems):
            return problems
    raise ProjectError("\n".join(["The blocks would give no code:", *_told(problems, revision.lines)]))


def _faults(problems: tuple[Problem, ...]) -> set[tuple[str | None, str]]:
    return {(each.block.id if each.block else None, each.text) for each in problems}


def saved_like(content: bytes, document: Json) -> bytes:
    """With the file's own indentation, line endings and BOM. A long chain would be mostly indentation."""
    before = content.decode()
    layout = re.match(rf"{_BOM}?\s*\{{(\r?\n)([ \t]+)", before)
    text = deep_json.dumps(document, len(layout[2])) if layout else None
    if layout and text and len(text) <= max(_MOST_INDENTED_CHARS, len(before) * 5 // 4):
        if "\t" in layout[2]:
            text = re.sub(r"(?m)^ +", lambda spaces: "\t" * len(spaces[0]), text)
        text = text.replace("\n", layout[1])
    else:
        text = deep_json.dumps(document)
    return (_BOM * before.startswith(_BOM) + text + before[len(before.rstrip()) :]).encode()
