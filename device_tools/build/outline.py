"""Cuts a preprocessed sketch into its file-level declarations.

Brackets alone decide where one ends, and only heads are parsed. So nothing in a function's body, neither a
mistake nor an extension of gcc's, can hide the functions after it.
"""

import bisect
import re
from collections.abc import Sequence
from dataclasses import dataclass

from device_tools.build.signatures import Signature, read_signature
from device_tools.toolchain.lexer import mask

_MARKER = re.compile(rb'^# (\d+) "((?:[^"\\\n]|\\.)*)"((?: \d)*)\n', re.MULTILINE)
_ESCAPE = re.compile(rb"\\([0-7]{3}|.)")
_DIRECTIVE = re.compile(rb"^#.*", re.MULTILINE)
_PUNCTUATION = re.compile(rb"[{}();]")
_WORD_START = re.compile(rb"\S")
_LINKAGE = re.compile(rb'\s*extern\s*"\s*')
_NAMESPACE = re.compile(rb"\s*(?:inline\s+)?namespace\b")
_MAX_HEAD_BYTES = 10_000


@dataclass(frozen=True)
class Item:
    """A declaration at file level, or directly inside an `extern "C"` block."""

    start: int
    end: int
    signature: Signature | None
    body_start: int | None
    """Set for the definition of a function."""
    block_start: int | None
    """Where the `extern "C"` block around it starts."""


class Outline:
    def __init__(self, preprocessed: bytes, tab_names: Sequence[bytes]) -> None:
        self.headers: list[tuple[int, bytes]] = []
        """The text of included files, each with the offset in `text` at which it came in."""
        self._origins: list[tuple[int, int, int]] = []
        self.text = self._own_text(preprocessed.replace(b"\r\n", b"\n"), tab_names)
        """The tabs' own lines, with macros expanded."""
        self.code = _DIRECTIVE.sub(lambda match: b" " * len(match[0]), mask(self.text))
        self.items = self._cut()

    def origin(self, offset: int) -> tuple[int, int]:
        """The tab and the line from which the text at `offset` came."""
        start, tab, line = self._origins[bisect.bisect_right(self._origins, offset, key=lambda o: o[0]) - 1]
        return tab, line + self.text.count(b"\n", start, offset)

    def _own_text(self, preprocessed: bytes, tab_names: Sequence[bytes]) -> bytes:
        own = bytearray()
        depth = 0
        _, *fields = _MARKER.split(preprocessed)
        for line, quoted, flags, text in zip(*[iter(fields)] * 4, strict=True):
            # Flag 1 enters an included file and flag 2 returns from one.
            depth += (b"1" in flags) - (b"2" in flags)
            name = _ESCAPE.sub(lambda m: bytes([int(m[1], 8)]) if m[1].isdigit() else m[1], quoted)
            if depth == 0 and name in tab_names:
                self._origins.append((len(own), tab_names.index(name), int(line)))
                own += text
            else:
                self.headers.append((len(own), text))
        return bytes(own)

    def _signature(self, start: int, end: int) -> Signature | None:
        if end - start > _MAX_HEAD_BYTES or b"(" not in self.code[start:end]:
            return None
        return read_signature(self.text[start:end])

    def _first_word(self, offset: int) -> int:
        word = _WORD_START.search(self.code, offset)
        return word.start() if word else offset

    def _unindented_function(self, brace: int) -> int | None:
        """Where the head of a function starts, if one that begins its line comes just before `brace`."""
        earliest = max(0, brace - _MAX_HEAD_BYTES)
        start = self._first_word(max(self.code.rfind(sign, earliest, brace) for sign in b";{}") + 1)
        signature = self._signature(start, brace) if self.code[start - 1 : start] == b"\n" else None
        return start if signature and signature.is_free else None

    def _cut(self) -> list[Item]:
        items: list[Item] = []
        blocks: list[int] = []
        start = depth = 0
        body: tuple[int, Signature | None] | None = None
        # Without its prototypes, a sketch that lacks a bracket would first be told of undeclared functions.
        unclosed = any(self.code.count(pair[0]) > self.code.count(pair[1]) for pair in (b"{}", b"()"))

        def close(end: int) -> None:
            nonlocal start, body, depth
            body_start, signature = body or (None, self._signature(start, end - 1))
            block = blocks[0] if blocks else None
            items.append(Item(start, end, signature, body_start if signature else None, block))
            start, body, depth = end, None, 0

        for mark in _PUNCTUATION.finditer(self.code):
            sign, at = mark[0], mark.start()
            if unclosed and depth and sign == b"{" and (head := self._unindented_function(at) or 0) > start:
                close(head)
            if depth:
                depth += (sign in b"{(") - (sign in b"})")
                if depth == 0 and sign == b"}" and body:
                    close(at + 1)
                continue
            start = self._first_word(start)
            if sign == b";":
                close(at + 1)
            elif sign == b"}":
                del blocks[-1:]
                start = at + 1
            elif sign == b"{" and _LINKAGE.fullmatch(self.code, start, at):
                blocks.append(start)
                start = at + 1
            elif sign == b"{":
                signature = self._signature(start, at)
                body = (at, signature) if signature or _NAMESPACE.match(self.code, start) else None
                depth = 1
            elif sign == b"(":
                depth = 1
        if self.code[start:].strip():
            start = self._first_word(start)
            close(len(self.code))
        return items
