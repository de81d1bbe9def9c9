"""What is kept of the traffic: a tally for reports, and the messages that a check may still match."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

MOST_KINDS = 200
MOST_KEPT, MOST_KEPT_BYTES = 10_000, 16 * 2**20
SHOWN_CHARS = 120


def excerpt(data: bytes | str) -> str:
    """One short line, with control characters escaped."""
    text = data if isinstance(data, str) else data[: 4 * SHOWN_CHARS + 4].decode(errors="backslashreplace")
    shown = "".join(each if each.isprintable() else repr(each)[1:-1] for each in text[:SHOWN_CHARS])
    return shown + "..." * (len(text) > SHOWN_CHARS)


@dataclass
class Happening:
    what: str
    is_problem: bool
    count: int = 0
    last_ns: int = 0
    detail: str = ""
    """Of the last time."""


class Tally:
    """Things of one kind are counted together, in the order in which each kind first happened."""

    def __init__(self) -> None:
        self.kinds: dict[str, Happening] = {}

    def note(self, at_ns: int, what: str, detail: bytes | str = "", *, is_problem: bool = False) -> None:
        if what not in self.kinds and len(self.kinds) >= MOST_KINDS:
            what, detail = "Further problems" if is_problem else "Further traffic", what
        kind = self.kinds.setdefault(what, Happening(what, is_problem))
        kind.count += 1
        kind.last_ns, kind.detail = at_ns, excerpt(detail)


class Letter(Protocol):
    @property
    def subject(self) -> str:
        """Letters with the same subject are matched in order."""

    @property
    def size(self) -> int: ...


L = TypeVar("L", bound=Letter)


class Inbox(Generic[L]):
    """What has come and no check has consumed. When it is full, the oldest go."""

    def __init__(self) -> None:
        self.arrivals = 0
        self._letters: deque[tuple[int, L]] = deque()
        """Each with the time at which it came."""
        self._bytes = 0
        self._opens_at_ns = 0

    def __iter__(self) -> Iterator[L]:
        return (letter for _, letter in self._letters)

    def add(self, at_ns: int, letter: L) -> None:
        if at_ns < self._opens_at_ns:
            return
        self.arrivals += 1
        self._letters.append((at_ns, letter))
        self._bytes += letter.size
        while len(self._letters) > MOST_KEPT or self._bytes > MOST_KEPT_BYTES:
            self._bytes -= self._letters.popleft()[1].size

    def take(self, fits: Callable[[L], bool], *, since: int = 0) -> L | None:
        """The oldest that fits, of those that came after `arrivals` was `since`.

        Older ones with its subject go with it, so that two checks in a row also check the order.
        """
        letters = self._letters
        for place in range(max(0, len(letters) - (self.arrivals - since)), len(letters)):
            if fits(found := letters[place][1]):
                self._letters = deque(
                    each for at, each in enumerate(letters) if at > place or each[1].subject != found.subject
                )
                self._bytes = sum(each.size for each in self)
                return found
        return None

    def discard_before(self, at_ns: int) -> list[L]:
        """Drops what came before that time, and whatever still does. Gives what it dropped."""
        dropped = []
        while self._letters and self._letters[0][0] < at_ns:
            dropped.append(self._letters.popleft()[1])
            self._bytes -= dropped[-1].size
        self._opens_at_ns = max(self._opens_at_ns, at_ns)
        return dropped
