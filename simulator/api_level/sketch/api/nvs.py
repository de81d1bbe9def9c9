"""The key-value store in flash, behind Preferences and EEPROM."""

from simulator.api_level.sketch.host import Api, Chip, query

LONGEST_NAME_BYTES = 15
LONGEST_STRING_BYTES = 4000
ENTRY_BYTES = 32
USABLE_ENTRIES = 4 * 126
"""Of the default partition's five pages, one is kept free."""
STRING, BLOB, INVALID = 8, 9, 10
"""Values of PreferenceType. Those below are the integers."""
MISSING = -1
WRITE_NS = 1_000_000


class Namespaces(dict[str, dict[str, tuple[int, bytes]]]):
    """Each has keys, with a type and a value."""


class Nvs(Api):
    def __init__(self, chip: Chip) -> None:
        super().__init__(chip)
        self._spaces = chip.kept(Namespaces)

    def _fits(self, name: str) -> bool:
        fits = 0 < len(name.encode(errors="surrogateescape")) <= LONGEST_NAME_BYTES
        if not fits:
            self.chip.warn(
                f"Nothing is stored under {name!r}: such a name has 1 to {LONGEST_NAME_BYTES} bytes."
            )
        return fits

    def open(self, space: str, is_read_only: bool) -> bool:
        if self._fits(space) and not is_read_only:
            self._spaces.setdefault(space, {})
        return space in self._spaces

    def put(self, space: str, key: str, kind: int, value: bytes) -> bool:
        if not self._fits(key) or space not in self._spaces:
            return False
        keys = self._spaces[space]
        if keys.get(key) == (kind, value):
            return True
        if _entries(kind, value) > self.free_entries() or (
            kind == STRING and len(value) > LONGEST_STRING_BYTES
        ):
            self.chip.warn(f"There is no room in flash for the {len(value)} bytes of {key!r}.")
            return False
        keys[key] = (kind, value)
        self.time.spend(WRITE_NS)
        return True

    def get(self, space: str, key: str, kind: int, address: int, room: int) -> int:
        """Gives the value's size. It is written only if it fits."""
        stored_kind, value = self._spaces.get(space, {}).get(key, (kind, None))
        if stored_kind != kind:
            self.chip.warn(f"The preference {key!r} was stored as another type, so the default is given.")
        if value is None or stored_kind != kind:
            return MISSING
        if len(value) <= room:
            self.memory.write(address, value)
        return len(value)

    @query
    def kind(self, space: str, key: str) -> int:
        return self._spaces.get(space, {}).get(key, (INVALID, b""))[0]

    def remove(self, space: str, key: str) -> bool:
        return self._spaces.get(space, {}).pop(key, None) is not None

    def clear(self, space: str) -> None:
        self._spaces.get(space, {}).clear()

    def erase(self) -> None:
        self._spaces.clear()

    @query
    def free_entries(self) -> int:
        used = sum(_entries(*each) for keys in self._spaces.values() for each in keys.values())
        return USABLE_ENTRIES - len(self._spaces) - used


def _entries(kind: int, value: bytes) -> int:
    return 1 if kind < STRING else 1 + (kind == BLOB) + -(-len(value) // ENTRY_BYTES)
