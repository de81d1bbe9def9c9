"""Declares the functions that a sketch uses before it defines them.

A prototype goes where the Arduino IDE puts it, before the first function. It moves up if a class or a
variable needs it sooner, and down if its signature needs a type or a constant that comes later.
"""

import bisect
import re

from device_tools.build.outline import Item, Outline
from device_tools.build.signatures import Signature, read_signature
from device_tools.build.sketch import Edit, Sketch
from device_tools.toolchain.lexer import blank, mask

_WORD = re.compile(rb"(\.\s*|->\s*)?\b([A-Za-z_]\w*)")
_TERMINATOR = re.compile(rb"[;}]")
_HEAD_END = re.compile(rb"[{;]")


def prototype_edits(sketch: Sketch, preprocessed: bytes) -> list[Edit]:
    """The changes to the tabs that add the prototypes."""
    return _Planner(sketch, Outline(preprocessed, sketch.names)).edits()


class _Planner:
    def __init__(self, sketch: Sketch, outline: Outline) -> None:
        self._sketch = sketch
        self._outline = outline
        self._codes = [mask(text) for text in sketch.texts]
        self._line_starts = [[0, *(end.end() for end in re.finditer(b"\n", text))] for text in sketch.texts]
        self._starts = [item.start for item in outline.items]
        self._first_use: dict[bytes, int] = {}
        self._declared_by: dict[bytes, int] = {}
        for item in outline.items:
            for member, word in set(_WORD.findall(outline.code, item.start, item.end)):
                if not member:
                    self._first_use.setdefault(word, item.start)
                if item.body_start is None:
                    self._declared_by.setdefault(word, item.end)

    def edits(self) -> list[Edit]:
        edits: list[Edit] = []
        declared: set[tuple[bytes, bytes]] = set()
        first_function = next((item.start for item in self._outline.items if item.body_start), 0)
        for item in self._outline.items:
            signature = item.signature
            if signature is None or not signature.is_free:
                continue
            if item.body_start and (signature.name, signature.parameters) not in declared:
                place = self._place(item, signature, first_function)
                if place is not None:
                    edits += self._declare(item, signature, place)
            declared.add((signature.name, signature.parameters))
        return edits

    def _place(self, function: Item, signature: Signature, first_function: int) -> Item | None:
        """The item before which the prototype goes. None if nothing needs it, or it cannot come sooner."""
        first_use = self._first_use.get(signature.name, first_function)
        if first_use >= function.start and not self._header_with(signature.name, first_function, function):
            return None
        wanted = min(first_use, first_function)
        for word in signature.uses:
            known = (self._declared_by.get(word), self._header_with(word, -1, function))
            wanted = max(
                wanted, min((at for at in known if at is not None and at <= function.start), default=0)
            )
        place = self._outline.items[bisect.bisect_left(self._starts, wanted)]
        return place if place.start < function.start else None

    def _header_with(self, word: bytes, after: int, before: Item) -> int | None:
        """Where the first header that mentions `word` comes in."""
        for offset, text in self._outline.headers:
            if (
                after < offset <= before.start
                and word in text
                and re.search(rb"\b%s\b" % re.escape(word), text)
            ):
                return offset
        return None

    def _declare(self, function: Item, signature: Signature, place: Item) -> list[Edit]:
        outline = self._outline
        edits = self._without_defaults(function, signature)
        if edits is None:
            return []
        head = outline.text[function.start : function.body_start]
        prototype = re.sub(rb"\s*\n\s*", b" ", head).strip() + b";"
        if function.block_start is not None:
            opening = outline.text[function.block_start : outline.code.index(b"{", function.block_start)]
            prototype = b"%s { %s }" % (opening.strip(), prototype)
        inside_other_block = place.block_start is not None and place.block_start != function.block_start
        tab, line, offset = self._locate(place.block_start or 0 if inside_other_block else place.start)
        own_tab, own_line = outline.origin(function.start)
        indent = b" " * (offset - self._line_starts[tab][line - 1])
        text = b"\n%s%s\n%s%s" % (
            self._sketch.line_directive(own_line, own_tab),
            prototype,
            self._sketch.line_directive(line, tab),
            indent,
        )
        return [(tab, offset, offset, text.decode("latin-1")), *edits]

    def _without_defaults(self, function: Item, signature: Signature) -> list[Edit] | None:
        """C++ wants each default argument once, so the definition's go. None if a macro hides them."""
        if not signature.defaults:
            return []
        tab, _, start = self._locate(function.start)
        text = self._sketch.texts[tab]
        for end in list(_HEAD_END.finditer(self._codes[tab], start, start + 10_000))[:8]:
            # The head is cut at the name as well, in case a macro before it is more than the grammar takes.
            name_at = text.find(signature.name, start, end.start())
            for skip, prefix in ((start, b""), (name_at, b"void ")):
                written = read_signature(prefix + text[skip : end.start()])
                if written and (written.name, len(written.defaults)) == (
                    signature.name,
                    len(signature.defaults),
                ):
                    spans = [(a + skip - len(prefix), b + skip - len(prefix)) for a, b in written.defaults]
                    return [(tab, a, b, blank(text[a:b]).decode()) for a, b in spans]
        return None

    def _locate(self, offset: int) -> tuple[int, int, int]:
        """The tab, line and offset in the tab of the item that starts at `offset` in the outline."""
        outline = self._outline
        tab, line = outline.origin(offset)
        starts, code = self._line_starts[tab], self._codes[tab]
        line = min(line, len(starts))
        start, end = starts[line - 1], starts[line] if line < len(starts) else len(code)
        # Macros change columns, so an item in mid-line is found by counting what ends before it.
        before = len(_TERMINATOR.findall(outline.code, outline.code.rfind(b"\n", 0, offset) + 1, offset))
        terminators = list(_TERMINATOR.finditer(code, start, end))
        if 0 < before <= len(terminators):
            after = terminators[before - 1].end()
            if code.count(b"{", start, after) <= code.count(b"}", start, after):
                start = after
        rest = code[start:end]
        return tab, line, start + (len(rest) - len(rest.lstrip()) if rest.strip() else 0)
