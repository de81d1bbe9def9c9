"""A board's files. Each is written under another name and verified before it takes its own."""

import base64
import errno
import hashlib
import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from device_tools.errors import PortError
from device_tools.repl.raw import BoardError, RawRepl
from simulator.errors import Cancelled, InputError

DRAFT_SUFFIX = ".aily-part"
MOST_FILE_BYTES = 16 * 2**20
MOST_PATHS = 10_000
_PIECE_BYTES = 3072
_HASHING_S = 60.0
_REASONS = {errno.ENOSPC: "the board's file system is full"}

_ON_BOARD = """\
class _aily_files:
 def __init__(s):
  import os,binascii,hashlib
  s.os,s.binascii,s.hashlib=os,binascii,hashlib
 def size(s,p):
  try:t=s.os.stat(p)
  except OSError as e:
   if e.args[0] in(2,20):return None
   raise
  return -1 if t[0]&16384 else t[6]
 def list(s,p):return[(n,s.size(p.rstrip('/')+'/'+n))for n in s.os.listdir(p)]
 def hash(s,p):
  h=s.hashlib.sha256()
  with open(p,'rb')as f:
   while 1:
    b=f.read(512)
    if not b:return s.binascii.hexlify(h.digest())
    h.update(b)
 def read(s,p,at,n):
  with open(p,'rb')as f:
   f.seek(at)
   return s.binascii.b2a_base64(f.read(n))
 def write(s,p,m,t):
  with open(p,m)as f:f.write(s.binascii.a2b_base64(t))
 def drop(s,p):
  if s.size(p)is not None:s.os.remove(p)
 def commit(s,ps,x):
  for p in ps:s.os.rename(p+x,p)
  if hasattr(s.os,'sync'):s.os.sync()
_aily_files=_aily_files()
"""


class Mismatch(PortError):
    """What arrived is not what was sent."""


@dataclass(frozen=True)
class BoardEntry:
    path: PurePosixPath
    is_folder: bool
    size_bytes: int


def board_path(text: str) -> PurePosixPath:
    """From the board's root, with either kind of slash."""
    import posixpath

    if not text.isprintable() or len(text) > 255:
        raise InputError("A path on a board has at most 255 characters, and no control character.")
    return PurePosixPath(posixpath.normpath("/" + text.replace("\\", "/").lstrip("/")))


def draft_of(path: PurePosixPath) -> PurePosixPath:
    return PurePosixPath(f"{path}{DRAFT_SUFFIX}")


class BoardFiles:
    """The file system of a MicroPython board.

    What the board refuses raises OSError, as for a file on the PC.
    """

    def __init__(self, repl: RawRepl) -> None:
        self._repl = repl
        with _as_os_error("the board"):
            if not repl.value("'_aily_files' in globals()"):
                repl.do(_ON_BOARD)

    def find(self, path: PurePosixPath) -> BoardEntry | None:
        size = self._call("size", path)
        return None if size is None else _entry(path, size)

    def list(self, folder: PurePosixPath) -> list[BoardEntry]:
        found = [
            _entry(folder / name, size or 0)
            for name, size in self._call("list", folder)
            if name not in ("", ".", "..") and "/" not in name
        ]
        return sorted(found, key=lambda each: (each.path.name.casefold(), each.path.name))

    def walk(self, top: BoardEntry) -> tuple[BoardEntry, ...]:
        """With `top`, and each folder before what it holds."""
        found = [top]
        for each in found:
            found += self.list(each.path) if each.is_folder else []
            if len(found) > MOST_PATHS:
                raise InputError(f"{top.path} holds more than {MOST_PATHS} paths.")
        return tuple(found)

    def read(self, file: BoardEntry) -> bytes:
        if file.size_bytes > MOST_FILE_BYTES:
            raise InputError(f"{file.path} is larger than {MOST_FILE_BYTES >> 20} MiB, the limit.")
        starts = range(0, file.size_bytes, _PIECE_BYTES)
        with suppress(ValueError):
            content = b"".join(
                base64.b64decode(self._call("read", file.path, at, _PIECE_BYTES)) for at in starts
            )
            if self.holds(file.path, content):
                return content
        raise Mismatch(f"{file.path} changed while it was read, or the link garbled it. Try again.")

    def holds(self, path: PurePosixPath, content: bytes) -> bool:
        return bool(self._call("hash", path) == hashlib.sha256(content).hexdigest().encode())

    def make_folder(self, folder: PurePosixPath) -> tuple[PurePosixPath, ...]:
        """Gives those that it made, the outermost first."""
        found = self.find(folder) if folder.name else _entry(folder, -1)
        if found and not found.is_folder:
            raise NotADirectoryError(errno.ENOTDIR, "it is a file, so it cannot be a folder", str(folder))
        if found:
            return ()
        made = self.make_folder(folder.parent)
        self._call("os.mkdir", folder)
        return (*made, folder)

    def remove(self, entry: BoardEntry) -> None:
        self._call("os.rmdir" if entry.is_folder else "os.remove", entry.path)

    def write(
        self, files: Mapping[PurePosixPath, bytes], on_sent: Callable[[int], None] = lambda count: None
    ) -> None:
        """Into folders that exist. No file changes before all have arrived: then one command renames them."""
        try:
            for path, content in files.items():
                self._draft(path, content, on_sent)
        except (OSError, Mismatch, BoardError):
            with suppress(OSError, PortError, BoardError, Cancelled):
                for path in files:
                    self.drop_draft(path)
            raise
        self._call("commit", [*map(str, files)], DRAFT_SUFFIX)

    def drop_draft(self, path: PurePosixPath) -> None:
        """What a broken link left behind."""
        self._call("drop", draft_of(path))

    def _draft(self, path: PurePosixPath, content: bytes, on_sent: Callable[[int], None]) -> None:
        draft = draft_of(path)
        for at in range(0, max(1, len(content)), _PIECE_BYTES):
            piece = content[at : at + _PIECE_BYTES]
            self._call("write", draft, "ab" if at else "wb", base64.b64encode(piece))
            on_sent(len(piece))
        if not self.holds(draft, content):
            raise Mismatch(f"Verification failed: {path} did not arrive as it was sent. Try another cable.")

    def _call(self, method: str, *arguments: object) -> Any:
        plain = tuple(str(each) if isinstance(each, PurePosixPath) else each for each in arguments)
        with _as_os_error(str(plain[0]).removesuffix(DRAFT_SUFFIX)):
            return self._repl.value(f"_aily_files.{method}{plain!a}", _HASHING_S)


def _entry(path: PurePosixPath, size: int) -> BoardEntry:
    return BoardEntry(path, size < 0, max(0, size))


@contextmanager
def _as_os_error(subject: str) -> Iterator[None]:
    try:
        yield
    except BoardError as error:
        found = re.match(r"OSError: (?:\[Errno )?(\d{1,3})\b", str(error))
        number = int(found[1]) if found else errno.EIO
        # Only the oldest numbers mean the same on every system.
        is_common = found and number <= errno.ERANGE
        reason = _REASONS.get(number) or (os.strerror(number) if is_common else str(error))
        raise OSError(number, reason, subject) from None
