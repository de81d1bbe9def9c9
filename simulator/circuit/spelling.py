"""Tells a misspelt name from one that is merely unknown, or only a remark."""

from collections.abc import Iterable

_LIKENESS = 0.75
_REMARKS = ("name", "label", "title", "description", "comment", "comments", "note", "notes")


def meant_by(written: str, names: Iterable[str], likeness: float = _LIKENESS) -> str | None:
    """The one of `names` that differs from `written` only by a slip, letter case or separators."""
    import difflib

    by_letters = {_letters(name): name for name in names}
    close = difflib.get_close_matches(_letters(written[:100]), by_letters, n=1, cutoff=likeness)
    return by_letters[close[0]] if close else None


def is_remark(key: str) -> bool:
    """Whether an unknown key is only meant for a reader."""
    return key.lower() in _REMARKS or key.startswith(("_", "$", "//", "#"))


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))
