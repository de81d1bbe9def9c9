"""A command's output, of any length, in bounded memory."""

import re

MOST_OUTPUT_BYTES = 30_000
_MOST_NEWS_BYTES = 2000
_HALF_BYTES = MOST_OUTPUT_BYTES // 2
_TERMINAL_CODE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
# Half of a key would not be recognised and redacted, so a cut takes the whole word.
_FIRST_WORD, _LAST_WORD = re.compile(rb"\A\S{0,256}"), re.compile(rb"\S{0,256}\Z")


def _as_text(data: bytes | bytearray) -> str:
    return _TERMINAL_CODE.sub("", data.decode(errors="replace")).replace("\r\n", "\n")


class Output:
    """A buffer that keeps the start and the end of the output."""

    def __init__(self) -> None:
        self._head, self._tail = bytearray(), bytearray()
        self._total_bytes = self._told_bytes = 0

    def add(self, data: bytes) -> None:
        self._total_bytes += len(data)
        room = _HALF_BYTES - len(self._head)
        self._head += data[:room]
        self._tail += data[room:]
        del self._tail[:-_HALF_BYTES]

    def news(self) -> str:
        """The latest whole lines that no earlier call gave."""
        fresh_bytes = self._total_bytes - self._told_bytes
        if not fresh_bytes:
            return ""
        fresh = bytes(self._head + self._tail)[-min(fresh_bytes, _MOST_NEWS_BYTES) :]
        end = max(fresh.rfind(b"\n"), fresh.rfind(b"\r")) + 1
        if not end:
            return ""
        self._told_bytes = self._total_bytes - (len(fresh) - end)
        lines = _FIRST_WORD.sub(b"", fresh[:end]) if fresh_bytes > len(fresh) else fresh[:end]
        return _as_text(lines).replace("\r", "\n").strip("\n")

    def text(self) -> str:
        if self._total_bytes <= MOST_OUTPUT_BYTES:
            return _as_text(self._head + self._tail)
        head, tail = _LAST_WORD.sub(b"", self._head), _FIRST_WORD.sub(b"", self._tail)
        missing_bytes = self._total_bytes - len(head) - len(tail)
        return f"{_as_text(head)}\n[{missing_bytes} bytes left out.]\n{_as_text(tail)}"
