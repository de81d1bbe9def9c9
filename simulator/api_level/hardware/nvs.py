"""ESP-IDF's key-value store in flash: which names it takes, and how much it holds."""

from dataclasses import dataclass, field

LONGEST_NAME_BYTES = 15
LONGEST_STRING_BYTES = 4000
ENTRY_BYTES, ENTRIES_A_PAGE = 32, 126
I32, STRING, BLOB = 4, 8, 9
"""Kinds of value, as in Arduino's PreferenceType. All below STRING are integers."""
WRITE_NS = 1_000_000


def is_name(name: str) -> bool:
    """Whether a key or a namespace can be called so."""
    return 0 < len(name.encode(errors="surrogateescape")) <= LONGEST_NAME_BYTES


@dataclass
class Partition:
    pages: int
    """One of them is kept free."""
    spaces: dict[str, dict[str, tuple[int, bytes]]] = field(default_factory=dict)
    """Each namespace has keys, with a kind and a value."""

    def get(self, space: str, key: str) -> tuple[int, bytes] | None:
        return self.spaces.get(space, {}).get(key)

    def put(self, space: str, key: str, kind: int, value: bytes) -> int | None:
        """The time that it takes in ns, or None if there is no room. The old value is erased last."""
        keys = self.spaces.setdefault(space, {})
        if keys.get(key) == (kind, value):
            return 0
        is_too_long = kind == STRING and len(value) > LONGEST_STRING_BYTES
        if is_too_long or _entries(kind, value) > self.free_entries():
            return None
        keys[key] = (kind, value)
        return WRITE_NS

    def remove(self, space: str, key: str) -> bool:
        return self.spaces.get(space, {}).pop(key, None) is not None

    def free_entries(self) -> int:
        used = sum(_entries(*each) for keys in self.spaces.values() for each in keys.values())
        return (self.pages - 1) * ENTRIES_A_PAGE - len(self.spaces) - used


def _entries(kind: int, value: bytes) -> int:
    """A header, a blob's index, and the data."""
    return 1 if kind < STRING else 1 + (kind == BLOB) + -(-len(value) // ENTRY_BYTES)
