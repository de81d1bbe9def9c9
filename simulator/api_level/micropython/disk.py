"""A board's filesystem. It is held in memory, so no program reaches or fills the real disk."""

from collections.abc import Mapping
from posixpath import dirname

from simulator.api_level.micropython.host_calls import ErrnoError
from simulator.errors import InputError

BLOCK_BYTES = 4096
_ENTRY_BYTES, _MOST_INLINE_BYTES, _MOST_NAME_BYTES = 64, 128, 255


def room_for(size: int | None) -> int:
    """What littlefs spends on a file of this size, or on a folder."""
    if size is None:
        return 2 * BLOCK_BYTES
    return _ENTRY_BYTES + size if size <= _MOST_INLINE_BYTES else -(-size // BLOCK_BYTES) * BLOCK_BYTES


class Disk:
    """The files and folders in flash.

    Paths are normal and have no leading slash, so the root is "". A folder's content is None.
    """

    def __init__(self, capacity_bytes: int, files: Mapping[str, bytes]) -> None:
        self.capacity_bytes = capacity_bytes
        self.entries: dict[str, bytes | None] = {"": None}
        self.free_bytes = capacity_bytes - room_for(None)
        try:
            for path, content in files.items():
                self._make_parents(path)
                self.put(path, content)
        except ErrnoError:
            largest = ", ".join(sorted(files, key=lambda path: -len(files[path]))[:3])
            raise InputError(
                f"The project's files do not fit the board's {capacity_bytes // 1024} KiB. "
                f"The largest are: {largest}."
            ) from None

    def _make_parents(self, path: str) -> None:
        if (parent := dirname(path)) not in self.entries:
            self._make_parents(parent)
            self.put(parent, None)

    def get(self, path: str) -> bytes | None:
        if path not in self.entries:
            raise ErrnoError("ENOENT")
        return self.entries[path]

    def names_in(self, folder: str) -> list[str]:
        return sorted(path for path in self.entries if path and dirname(path) == folder)

    def put(self, path: str, content: bytes | None) -> None:
        self._require_place(path)
        needed = self._room(content) - (self._room(self.entries[path]) if path in self.entries else 0)
        if needed > self.free_bytes:
            raise ErrnoError("ENOSPC")
        self.free_bytes -= needed
        self.entries[path] = content

    def remove(self, path: str) -> None:
        if not path:
            raise ErrnoError("EINVAL")
        if self.get(path) is None and self.names_in(path):
            raise ErrnoError("ENOTEMPTY")
        self.free_bytes += self._room(self.entries.pop(path))

    def rename(self, old: str, new: str) -> None:
        is_folder = self.get(old) is None
        self._require_place(new)
        if new == old:
            return
        if not old or new.startswith(f"{old}/"):
            raise ErrnoError("EINVAL")
        if new in self.entries:
            if (self.entries[new] is None) != is_folder:
                raise ErrnoError("ENOTDIR" if is_folder else "EISDIR")
            self.remove(new)
        for path in [each for each in self.entries if each == old or each.startswith(f"{old}/")]:
            self.entries[new + path[len(old) :]] = self.entries.pop(path)

    def _require_place(self, path: str) -> None:
        if self.get(dirname(path)) is not None:
            raise ErrnoError("ENOTDIR")
        if len(path.rpartition("/")[2].encode(errors="replace")) > _MOST_NAME_BYTES:
            raise ErrnoError("ENAMETOOLONG")

    @staticmethod
    def _room(content: bytes | None) -> int:
        return room_for(None if content is None else len(content))
