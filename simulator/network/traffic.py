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
class TrafficCount:
    what: str
    is_problem: bool
    count: int = 0
    last_ns: int = 0
    detail: str = ""
    """Of the last time."""


class Tally:
    """A summary of the network's traffic.

    Things of one kind are counted together, in the order in which each kind first happened.
    """

    def __init__(self) -> None:
        self.kinds: dict[str, TrafficCount] = {}

    def note(self, at_ns: int, what: str, detail: bytes | str = "", *, is_problem: bool = False) -> None:
        if what not in self.kinds and len(self.kinds) >= MOST_KINDS:
            what, detail = "Further problems" if is_problem else "Further traffic", what
        kind = self.kinds.setdefault(what, TrafficCount(what, is_problem))
        kind.count += 1
        kind.last_ns, kind.detail = at_ns, excerpt(detail)


class InboxItem(Protocol):
    @property
    def subject(self) -> str:
        """Items with the same subject are matched in order."""

    @property
    def size(self) -> int: ...


Item = TypeVar("Item", bound=InboxItem)


class Inbox(Generic[Item]):
    """What has come and no check has consumed. When it is full, the oldest go."""

    def __init__(self) -> None:
        self.arrivals = 0
        self._items: deque[tuple[int, Item]] = deque()
        """Each with the time at which it came."""
        self._bytes = 0
        self._opens_at_ns = 0

    def __iter__(self) -> Iterator[Item]:
        return (item for _, item in self._items)

    def add(self, at_ns: int, item: Item) -> None:
        if at_ns < self._opens_at_ns:
            return
        self.arrivals += 1
        self._items.append((at_ns, item))
        self._bytes += item.size
        while len(self._items) > MOST_KEPT or self._bytes > MOST_KEPT_BYTES:
            self._bytes -= self._items.popleft()[1].size

    def take(self, fits: Callable[[Item], bool], *, since: int = 0) -> Item | None:
        """The oldest that fits, of those that came after `arrivals` was `since`.

        Older ones with its subject go with it, so that two checks in a row also check the order.
        """
        items = self._items
        for place in range(max(0, len(items) - (self.arrivals - since)), len(items)):
            if fits(found := items[place][1]):
                self._items = deque(
                    each for at, each in enumerate(items) if at > place or each[1].subject != found.subject
                )
                self._bytes = sum(each.size for each in self)
                return found
        return None

    def discard_before(self, at_ns: int) -> list[Item]:
        """Drops what came before that time, and whatever still does. Gives what it dropped."""
        dropped = []
        while self._items and self._items[0][0] < at_ns:
            dropped.append(self._items.popleft()[1])
            self._bytes -= dropped[-1].size
        self._opens_at_ns = max(self._opens_at_ns, at_ns)
        return dropped
