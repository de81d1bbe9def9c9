"""A page of blocks as ABS, and the workspace that an edited text stands for."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from device_tools.blocks.abs.matching import match
from device_tools.blocks.abs.parser import parse
from device_tools.blocks.abs.reader import Reader
from device_tools.blocks.abs.shapes import Shapes
from device_tools.blocks.abs.syntax import SavedCall, on_own_lines, write_out
from device_tools.blocks.abs.variables import Variables
from device_tools.blocks.abs.writer import Writer
from device_tools.blocks.pages import Page
from device_tools.blocks.workspace import Json
from device_tools.errors import ProjectError

_COLUMN_PX, _ROW_PX = 500, 240


@dataclass(frozen=True)
class Revision:
    document: Json
    lines: dict[str, int]
    """The line of each block in the edited text, by id."""
    added: int
    changed: int
    removed: int
    notes: list[str]


class Listing:
    def __init__(self, shapes: Shapes, document: Json, page: str | None = None) -> None:
        self._shapes, self._page_name = shapes, page
        self.page = Page(document, page)
        self._reader = Reader(shapes, Variables(self.page.variables))
        with _bounded_depth():
            self._stacks = [self._reader.chain({"block": top}) for top in self.page.tops]
            self.lines = write_out(self._stacks)
        self._own_lines = on_own_lines(self._stacks)
        self._calls = [
            call for each in self._own_lines for call in each.within_line() if isinstance(call, SavedCall)
        ]

    @property
    def text(self) -> str:
        return "".join(f"{line}\n" for line in self.lines)

    @property
    def lines_by_id(self) -> dict[str, int]:
        return {call.state["id"]: call.line for call in self._calls if "id" in call.state}

    @property
    def top_lines(self) -> list[int]:
        return [stack[0].line for stack in self._stacks]

    def find(self, wanted: str, first: int = 1) -> list[int]:
        """The lines with this text in any letter case, or with the block of this id."""
        by_id, wanted = self.lines_by_id.get(wanted), wanted.lower()
        numbered = enumerate(self.lines[first - 1 :], first)
        return [number for number, line in numbered if number == by_id or wanted in line.lower()]

    def revised(self, text: str, edited: range | None = None) -> Revision:
        """`edited` has the only lines of this listing that `text` may have changed. Raises AbsError."""
        variables = Variables(self.page.variables)
        edited = range(len(self.lines) + 1) if edited is None else edited
        with _bounded_depth():
            runs = parse(text)
            pairs = match(self._own_lines, on_own_lines(runs), edited)
            writer = Writer(self._shapes, variables, self._reader.data, pairs)
            stacks = [stack for run in runs for stack in writer.stacks(run)]
            states = [writer.chain(stack) for stack in stacks]
        were = [old.state if (old := writer.origins.get(stack[0])) else None for stack in stacks]
        tops = list(zip(states, were, strict=True))
        self._place(tops)
        notes = writer.notes
        if variables.added:
            notes.append(f"New variables: {', '.join(each['name'] for each in variables.added)}.")
        if lost := sum(bool(old.comment and not new.comment) for new, old in pairs.items()):
            notes.append(f"Comments that the text left out were removed: {lost}.")
        removed = sum(call not in writer.kept for call in self._calls)
        document = self.page.replaced(tops, variables.added)
        return Revision(document, writer.lines, writer.added, writer.changed, removed, notes)

    def is_same_as(self, text: str, edited: range) -> bool:
        """Whether `text`, which differs from this listing only in `edited`, stands for the same blocks."""
        try:
            document = self.revised(text, edited).document
        except ProjectError:
            return False
        return Listing(self._shapes, document, self._page_name).lines == self.lines

    def _place(self, tops: list[tuple[Json, Json | None]]) -> None:
        """New stacks go in a column to the right of the others."""
        placed = {id(top) for top in self.page.tops}
        lefts = [top["x"] for top in self.page.tops if isinstance(top.get("x"), int | float)]
        unplaced = [state for state, was in tops if id(was) not in placed]
        x = max(lefts, default=-_COLUMN_PX) + _COLUMN_PX
        for row, state in enumerate(unplaced):
            state.update(x=x, y=row * _ROW_PX)


@contextmanager
def _bounded_depth() -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise ProjectError("The blocks are nested too deeply for ABS. Move some into functions.") from None
