"""What a check of a project found, and the verdict that follows from it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

ProjectVerdict = Literal["failed", "unchecked", "built", "ran", "proved"]
_WORST_FIRST: tuple[ProjectVerdict, ...] = ("failed", "unchecked", "built", "ran", "proved")


@dataclass(frozen=True)
class CheckResult:
    """One build, plain run, scenario or run on a board."""

    kind: Literal["build", "run", "scenario", "board"]
    status: Literal["passed", "failed", "not_run"]
    detail: str
    scenario: str = ""
    firmware: str = ""
    is_proof: bool = False
    failed_before: bool = False


def verdict_of(results: Iterable[CheckResult]) -> ProjectVerdict:
    """The verdict on one project."""
    results = list(results)
    passed = {each.kind for each in results if each.status == "passed"}
    if any(each.status == "failed" for each in results):
        return "failed"
    is_complete = not any(each.kind == "scenario" and each.status == "not_run" for each in results)
    if is_complete and any(each.is_proof for each in results):
        return "proved"
    return "ran" if passed - {"build"} else "built" if passed else "unchecked"


def worst(verdicts: Iterable[ProjectVerdict]) -> ProjectVerdict | None:
    """The verdict on several projects."""
    return min(verdicts, key=_WORST_FIRST.index, default=None)
