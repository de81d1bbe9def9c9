"""Unpacks a library's zip: only ordinary files, only into its folder, and only up to a limit."""

import re
import shutil
import stat
import zipfile
import zlib
from pathlib import Path

from device_tools.errors import LibraryError
from device_tools.support.archive_limits import MAX_FILES, MAX_UNPACKED_BYTES, UNSAFE_NAME
from simulator.errors import is_machine_fault
from simulator.support.job import Job

MAX_DEPTH = 64
_TOO_LARGE = f"the zip holds over {MAX_FILES} files or {MAX_UNPACKED_BYTES >> 20} MiB, the limit."
_ENTRY_MARK = b"PK\x01\x02"
_LAYOUT_FOLDERS = ("src", "include")


def unpack(file: Path, folder: Path, job: Job) -> list[str]:
    """Makes `folder`, without the archive's wrapping folder and hidden files. Gives what else it left out."""
    try:
        # zipfile takes many seconds to list millions of entries. Zips inside this one have the mark too.
        if file.read_bytes().count(_ENTRY_MARK) > 2 * MAX_FILES:
            raise LibraryError(_TOO_LARGE)
        with zipfile.ZipFile(file) as archive:
            members, left_out = _members(archive)
            folder.mkdir()
            for parts, member in members:
                job.raise_if_cancelled()
                path = folder.joinpath(*parts)
                path.parent.mkdir(parents=True, exist_ok=True)
                with archive.open(member) as packed, path.open("wb") as out:
                    shutil.copyfileobj(packed, out)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError) as error:
        if is_machine_fault(error):
            raise
        raise LibraryError(f"the zip cannot be unpacked: {error}") from None
    return left_out


def safe_parts(name: str) -> list[str]:
    """The names along a path from a server. Refuses one that could lead outside its folder on any system."""
    parts = name.replace("\\", "/").split("/")
    if len(parts) > MAX_DEPTH or any(not part or UNSAFE_NAME.search(part) for part in parts):
        raise LibraryError(f"it would write to {name[:200]!r}, which is no plain path inside its folder.")
    return parts


def _members(archive: zipfile.ZipFile) -> tuple[list[tuple[list[str], zipfile.ZipInfo]], list[str]]:
    listed = archive.infolist()
    # zipfile stops reading a member at its stated size.
    if len(listed) > MAX_FILES or sum(member.file_size for member in listed) > MAX_UNPACKED_BYTES:
        raise LibraryError(_TOO_LARGE)
    members, left_out = [], []
    for member in listed:
        name = member.filename.replace("\\", "/")
        parts = [part for part in name.split("/") if part not in ("", ".")]
        if name.startswith("/") or ".." in parts or re.match(r"[A-Za-z]:", name):
            raise LibraryError(f"the zip would write outside its folder, to {name[:200]!r}.")
        if len(parts) > MAX_DEPTH:
            raise LibraryError(f"the zip has folders over {MAX_DEPTH} deep, the limit.")
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise LibraryError("the zip is packed with another method than deflate.")
        if parts[-1:] == [".gitmodules"]:
            left_out.append("its git submodules")
        if name.endswith("/") or not parts or any(part[0] == "." or part == "__MACOSX" for part in parts):
            continue
        if stat.S_ISLNK(member.external_attr >> 16) or any(map(UNSAFE_NAME.search, parts)):
            left_out.append(name)
        else:
            members.append((parts, member))
    if not any(parts[-1].lower().endswith((".h", ".hpp", ".hh")) for parts, _ in members):
        raise LibraryError("there is no header file in it, so it is not a library.")
    while len({parts[0] for parts, _ in members}) == 1 and all(len(parts) > 1 for parts, _ in members):
        if members[0][0][0] in _LAYOUT_FOLDERS:
            break
        members = [(parts[1:], member) for parts, member in members]
    return members, left_out
