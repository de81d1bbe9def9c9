"""What is wrong with a block, and which block it is."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from device_tools.errors import ProjectError

MAX_TOLD = 10
_MAX_CHARS = 700


@dataclass(frozen=True)
class BlockPlace:
    type: str
    id: str | None
    where: str
    """Such as "input PIN of io_digitalwrite, statement 3 in arduino_loop"."""

    def __str__(self) -> str:
        named = f" (id {json.dumps(self.id, ensure_ascii=False)})" if self.id else ""
        return _one_line(f"block {self.type}{named}, {self.where}")


@dataclass(frozen=True)
class Problem:
    text: str
    block: BlockPlace | None = None
    is_error: bool = False

    @classmethod
    def from_json(cls, told: dict[str, Any]) -> "Problem":
        block = told["block"] and BlockPlace(**told["block"])
        return cls(str(told["text"]), block, told["is_error"])

    def __str__(self) -> str:
        return f"{self.block}: {_one_line(self.text)}" if self.block else _one_line(self.text)


class UnusableData(Exception):
    """A block's stored data cannot be used. The message is reported with that block."""


class BlocksError(ProjectError):
    """Blocks that would give wrong code, or none."""

    def __init__(self, problems: Sequence[Problem]) -> None:
        lines = [f"  {problem}." for problem in problems[:MAX_TOLD]]
        if len(problems) > MAX_TOLD:
            lines.append(f"  ... and {len(problems) - MAX_TOLD} more.")
        super().__init__("\n".join(["The blocks cannot be turned into code:", *lines]))
        self.problems = tuple(problems)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.problems,)


def _one_line(text: str) -> str:
    cut = text[:_MAX_CHARS]
    return cut if cut.isprintable() else "".join(each if each.isprintable() else " " for each in cut)
