"""Chooses the library of the index that an #include most likely means."""

import re
from pathlib import Path

from device_tools.errors import LibraryError
from device_tools.libs.index import Entry, Index
from device_tools.project.requirements import key_of_name
from simulator.boards.catalog import known_board

# A sketch's author writes these, and often keeps them out of git.
_USERS_OWN = re.compile(
    r"(?:arduino_?|my_?)?(?:secrets?|config|configuration|credentials|settings|pitches|pins)"
)


def _architecture_of(board: str) -> str:
    known = None if ":" in board else known_board(board)
    return (known.fqbn if known else board).partition(":")[2].partition(":")[0]


def provider_of(header: str, index: Index, board: str) -> tuple[Entry, list[str]]:
    """The library, and the names of the next best. Only one whose name fits the header is taken unasked.

    `board` is a short name or an FQBN.
    """
    architecture = _architecture_of(board)
    stem = Path(header).stem
    if _USERS_OWN.fullmatch(stem.lower()):
        raise LibraryError("by its name, this is a header of the project's own. Write it.")
    found = index.providers(header) or (index.providers(header) if index.refresh() else [])
    if not found:
        raise LibraryError(f"no library in the index has it. Try: aily-lex libs search {stem}")

    def fits(entry: Entry) -> bool:
        return all(word in key_of_name(entry.name) for word in re.split(r"[\W_]", stem.casefold()))

    def rank(entry: Entry) -> tuple[object, ...]:
        suits = not entry.architectures or not {architecture, "*"}.isdisjoint(entry.architectures)
        is_namesake = key_of_name(entry.name) == key_of_name(stem)
        return not fits(entry), not suits, -entry.users, not is_namesake, -len(entry.releases), entry.name

    best, *others = sorted(found, key=rank)
    if not fits(best):
        names = ", ".join(each.name for each in [best, *others][:5])
        raise LibraryError(f"no library is named like it. These have it, so install one by name: {names}.")
    return best, [each.name for each in others[:4]]
