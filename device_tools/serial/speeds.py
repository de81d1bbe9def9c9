"""The baud rate to use when none is named."""

import re
from typing import TYPE_CHECKING

from simulator.boards.catalog import Board

if TYPE_CHECKING:
    from device_tools.project import Project

_COMMENT = re.compile(r"//.*|/\*(?s:.*?)(?:\*/|\Z)")
_BEGIN = re.compile(r"\bSerial\s*\.\s*begin\s*\(\s*(\w+)\s*[,)]")
_NUMBER = r"([1-9][0-9]{2,6})[uUlL]*\b"


def usual_baud(board: Board | None) -> int:
    return 9600 if board and board.mcu.startswith("atmega") else 115200


def project_baud(project: "Project") -> int | None:
    """What the sources pass to Serial.begin, if that is one plain number or a constant for one."""
    files = (*project.code.tabs, *project.code.sources)
    text = "\n".join(_COMMENT.sub("", file.read_text("utf-8", "replace")) for file in files)
    match list(set(_BEGIN.findall(text))):
        case [word]:
            defined = rf"\b{word}(?:\s*=\s*|[ \t]+){_NUMBER}\s*?[;\n]"
            values = set(re.findall(f"^{_NUMBER}", word) or re.findall(defined, text))
            return int(values.pop()) if len(values) == 1 else None
    return None
