"""The key-value store in flash, behind Preferences and EEPROM."""

from simulator.api_level.hardware import nvs
from simulator.api_level.sketch.host import Api, BootContext, query

PAGES = 5
"""In Arduino's default partition table."""
INVALID = 10
"""A value of PreferenceType."""
MISSING = -1


def _partition() -> nvs.Partition:
    return nvs.Partition(PAGES)


class Nvs(Api):
    def __init__(self, boot: BootContext) -> None:
        super().__init__(boot)
        self._partition = boot.kept(_partition)
        self._spaces = self._partition.spaces

    def _fits(self, name: str) -> bool:
        fits = nvs.is_name(name)
        if not fits:
            self.boot.warn(
                f"Nothing is stored under {name!r}: such a name has 1 to {nvs.LONGEST_NAME_BYTES} bytes."
            )
        return fits

    def open(self, space: str, is_read_only: bool) -> bool:
        if self._fits(space) and not is_read_only:
            self._spaces.setdefault(space, {})
        return space in self._spaces

    def put(self, space: str, key: str, kind: int, value: bytes) -> bool:
        if not self._fits(key) or space not in self._spaces:
            return False
        write_ns = self._partition.put(space, key, kind, value)
        if write_ns is None:
            self.boot.warn(f"There is no room in flash for the {len(value)} bytes of {key!r}.")
            return False
        self.time.spend(write_ns)
        return True

    def get(self, space: str, key: str, kind: int, address: int, room: int) -> int:
        """Gives the value's size. It is written only if it fits."""
        stored_kind, value = self._partition.get(space, key) or (kind, None)
        if stored_kind != kind:
            self.boot.warn(f"The preference {key!r} was stored as another type, so the default is given.")
        if value is None or stored_kind != kind:
            return MISSING
        if len(value) <= room:
            self.memory.write(address, value)
        return len(value)

    @query
    def kind(self, space: str, key: str) -> int:
        return self._spaces.get(space, {}).get(key, (INVALID, b""))[0]

    def remove(self, space: str, key: str) -> bool:
        return self._partition.remove(space, key)

    def clear(self, space: str) -> None:
        self._spaces.get(space, {}).clear()

    def erase(self) -> None:
        self._spaces.clear()

    @query
    def free_entries(self) -> int:
        return self._partition.free_entries()
