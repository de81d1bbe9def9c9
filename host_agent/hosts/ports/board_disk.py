"""What the file tools do to a board's files, each change noted so that it can be undone."""

import errno
import os
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath, PureWindowsPath
from tempfile import TemporaryDirectory

from device_tools.repl.files import BoardEntry, BoardFiles
from host_agent.core.errors import ToolError
from host_agent.hosts.failures import DEVICE_ERRORS
from host_agent.hosts.files.journal import Journal
from host_agent.hosts.files.snapshots import Held
from host_agent.hosts.files.workspace import Workspace
from host_agent.hosts.ports.pool import ConnectionPool
from host_agent.hosts.results import BOARD, Change, Entry, Found, Search
from simulator.support.job import Job

_FOLDER: Held = ("folder", b"")


def _held(files: BoardFiles, entry: BoardEntry | None) -> Held | None:
    if entry is None:
        return None
    return _FOLDER if entry.is_folder else ("file", files.read(entry))


@dataclass(frozen=True)
class _Place:
    """A path on one port's board, for the journal. Using another port later does not move it."""

    port: str
    path: PurePosixPath
    pool: ConnectionPool = field(compare=False)

    def __str__(self) -> str:
        return f"{BOARD}{self.path}"

    def swap(self, expected: Held | None, wanted: Held | None) -> bool:
        try:
            with self.pool.use(self.port, None, None) as connection, connection.files(Job()) as files:
                entry = files.find(self.path)
                if (now := _held(files, entry)) != expected:
                    return now == wanted
                if wanted == _FOLDER:
                    files.make_folder(self.path)
                elif wanted:
                    files.make_folder(self.path.parent)
                    files.write({self.path: wanted[1]})
                elif entry:
                    if entry.is_folder and files.list(self.path):
                        return False
                    files.remove(entry)
                return True
        except DEVICE_ERRORS as error:
            raise OSError(errno.EIO, str(error).rstrip(".")) from None


class BoardDisk:
    def __init__(self, files: BoardFiles, journal: Journal, pool: ConnectionPool, port: str) -> None:
        self._files, self._journal, self._pool, self._port = files, journal, pool, port

    def _record(self, path: PurePosixPath, before: Held | None, after: Held | None) -> Change:
        return self._journal.record(_Place(self._port, path, self._pool), before, after)

    def read(self, path: PurePosixPath) -> bytes | None:
        entry = self._files.find(path)
        if entry and entry.is_folder:
            raise ToolError(f"{BOARD}{path} is a folder, not a file. list_dir shows what it holds.")
        return self._files.read(entry) if entry else None

    def write(self, path: PurePosixPath, content: bytes) -> None:
        if (before := self.read(path)) != content:
            self.make_folder(path.parent)
            self._files.write({path: content})
            self._record(path, None if before is None else ("file", before), ("file", content))

    def list_folder(self, path: PurePosixPath) -> list[Entry]:
        if not self._existing(path).is_folder:
            raise OSError(errno.ENOTDIR, os.strerror(errno.ENOTDIR))
        return [
            Entry(each.path.name, "folder" if each.is_folder else "file", each.size_bytes)
            for each in self._files.list(path)
        ]

    def make_folder(self, path: PurePosixPath) -> bool:
        made = self._files.make_folder(path)
        for each in made:
            self._record(each, None, _FOLDER)
        return bool(made)

    def delete(self, path: PurePosixPath, *, recursive: bool) -> list[Change]:
        if not path.name:
            raise ToolError(f"{BOARD}/ is the board's whole file system, which cannot be deleted.")
        doomed = self._files.walk(self._existing(path))
        if doomed[1:] and not recursive:
            raise ToolError(
                f"{BOARD}{path} is a folder that is not empty. Set recursive to delete all of it."
            )
        changes = []
        for entry, before in [(each, _held(self._files, each)) for each in reversed(doomed)]:
            self._files.remove(entry)
            changes.append(self._record(entry.path, before, None))
        return changes[::-1]

    def search(self, path: PurePosixPath, search: Search) -> Found:
        """Search a copy, so that patterns mean what they do in the workspace."""
        from host_agent.hosts.files.search import Searcher

        with TemporaryDirectory() as folder:
            copy, unusual = Workspace(Path(folder)), 0
            for entry in self._files.walk(self._existing(path)):
                relative = entry.path.relative_to("/")
                if PureWindowsPath(relative).parts != relative.parts or ":" in str(relative):
                    unusual += 1
                elif entry.is_folder:
                    (copy.root / relative).mkdir(parents=True, exist_ok=True)
                else:
                    (copy.root / relative).parent.mkdir(parents=True, exist_ok=True)
                    (copy.root / relative).write_bytes(self._files.read(entry) if search.pattern else b"")
            found = Searcher(copy, copy.root / path.relative_to("/"), search, Job()).run()
        if unusual:
            found.skipped["with \\ or : in the name"] = unusual
        return replace(found, files={f"{BOARD}/{name}": lines for name, lines in found.files.items()})

    def _existing(self, path: PurePosixPath) -> BoardEntry:
        if entry := self._files.find(path):
            return entry
        raise OSError(errno.ENOENT, os.strerror(errno.ENOENT))
