"""Turns a board's bytes, however they are split, into text that cannot drive a terminal."""

import codecs
import re
from datetime import datetime

from device_tools.serial.log import serial_text

_ROW_BYTES = 16
_COLOUR = re.compile(rb"\x1b\[[0-9;]{0,20}m")
_UNFINISHED = re.compile(rb"(\r|\x1b(\[[0-9;]{0,20})?)\Z")


def finished_bytes(data: bytes) -> int:
    """How much of `data` comes before a character, a line end or a colour code that may go on."""
    if unfinished := _UNFINISHED.search(data, max(0, len(data) - 32)):
        return unfinished.start()
    tail = data[-4:]
    return len(data) - len(tail) + codecs.utf_8_decode(tail, "replace", False)[1]


class View:
    """Formats serial bytes for a terminal. Its two settings may change at any time."""

    def __init__(self, *, as_hex: bool = False, timestamps: bool = False) -> None:
        self.as_hex, self.timestamps = as_hex, timestamps
        self._held = b""
        self._offset = 0
        self._is_mid_line = False

    def render(self, data: bytes, at_s: float) -> str:
        data, self._held = self._held + data, b""
        if self.as_hex:
            text = "\n" * self._is_mid_line + "".join(self._rows(data))
        else:
            size = finished_bytes(data)
            data, self._held = data[:size], data[size:]
            text = serial_text(_COLOUR.sub(b"", data))
        self._offset += len(data)
        return self._stamped(text, at_s)

    def end_line(self) -> str:
        """Ends an unfinished line, so that something else can be shown."""
        was_mid_line, self._is_mid_line = self._is_mid_line, False
        return "\n" * was_mid_line

    def finish(self) -> str:
        """What was held back, and the end of an unfinished line."""
        text = serial_text(self._held.removesuffix(b"\r"))
        text += "\n" * bool(text or self._is_mid_line)
        self._offset += len(self._held)
        self._held, self._is_mid_line = b"", False
        return text

    def _rows(self, data: bytes) -> list[str]:
        rows = []
        for start in range(0, len(data), _ROW_BYTES):
            row = data[start : start + _ROW_BYTES]
            letters = re.sub(rb"[^ -~]", b".", row).decode()
            rows.append(f"{self._offset + start:08x}  {row.hex(' '):<{3 * _ROW_BYTES}} {letters}\n")
        return rows

    def _stamped(self, text: str, at_s: float) -> str:
        if not text:
            return text
        was_mid_line, self._is_mid_line = self._is_mid_line, not text.endswith("\n")
        if not self.timestamps:
            return text
        stamp = datetime.fromtimestamp(at_s).time().isoformat("milliseconds") + "  "
        return ("" if was_mid_line else stamp) + text[:-1].replace("\n", f"\n{stamp}") + text[-1]
