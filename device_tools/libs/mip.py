"""Installs MicroPython packages from the index that `mip` uses, into the project's `lib/`.

The index's layout is described in micropython-lib's tools/build.py. Sources are taken, not .mpy files, so
that they suit every version of MicroPython and can be read.
"""

import hashlib
import json
import os
import re
from contextlib import suppress
from pathlib import Path

from device_tools.errors import LibraryError, UnknownName
from device_tools.libs.archive import safe_parts
from device_tools.libs.installer import MAX_LIBRARIES, Installer
from device_tools.libs.lock import LOCK_NAME, Pin, PinnedFile
from device_tools.libs.result import NotOnServer
from device_tools.project import Project
from device_tools.project.micropython import MOST_ENTRIES, is_drawn_for
from device_tools.project.requirements import key_of_name
from device_tools.support.project_files import require_inside
from simulator.support.atomic_files import atomic_file

INDEX_VARIABLE = "AILY_LEX_MIP_INDEX"
DEFAULT_INDEX = "https://micropython.org/pi/v2"
PREFIX = "mip:"
"""Marks a package's name in the lock, and in a project that is not yet known to be MicroPython."""
SOURCE = "mip"
_NAME = re.compile(r"(\w[\w.-]*)(?:@(\w[\w.+-]*))?", re.ASCII)
_SHORT_HASH = re.compile(r"[0-9a-f]{8,64}")


def is_package(name: str, project: Project) -> bool:
    """Whether that name, asked for in that project, means a MicroPython package."""
    if name.startswith(PREFIX) or project.micropython_start:
        return True
    return not project.aily and not project.code and is_drawn_for(project.diagram)


class MipPackages:
    """The MicroPython packages of one project."""

    def __init__(self, project: Project, installer: Installer, index_url: str | None, update: bool) -> None:
        self._project, self._installer, self._update = project, installer, update
        self._index = (index_url or os.environ.get(INDEX_VARIABLE, "").strip() or DEFAULT_INDEX).rstrip("/")
        self._seen: set[str] = set()

    def restore(self) -> None:
        """Installs those that the lock has."""
        lock = self._installer.lock
        pins = [each for each in lock.pins.values() if each.source == SOURCE]
        if not pins and self._project.micropython_start:
            self._installer.notes.append("Imports are not searched. Name each package, as in ssd1306.")
        for pin in pins:
            with self._installer.reporting(pin.name, str(lock.file)):
                self.install(pin.name)

    def install(self, text: str) -> None:
        """`text` is NAME or NAME@VERSION. Nothing is written until every file has come and been checked."""
        named = _NAME.fullmatch(text.removeprefix(PREFIX))
        if named is None:
            raise LibraryError(
                "write a MicroPython package as NAME or NAME@VERSION, as in ssd1306. "
                "Save a module from anywhere else as a file in lib/."
            )
        name, version = named[1], "" if named[2] == "latest" else named[2] or ""
        if text in self._seen:
            return
        self._seen.add(text)
        if len(self._seen) > MAX_LIBRARIES:
            raise LibraryError(f"one install gets at most {MAX_LIBRARIES} packages.")
        lock, key = self._installer.lock, key_of_name(PREFIX + name)
        locked, former = lock.pins.get(key), lock.files.get(key, ())
        if locked and former and not self._update and version in ("", locked.version):
            version, files = locked.version, former
            contents = {each.path: self._file(each) for each in files if not self._path(each.path).exists()}
        else:
            version, listed = self._manifest(name, version)
            contents = {each.path: self._file(each) for each in listed}
            files = tuple(each._replace(sha256=_digest(contents[each.path])) for each in listed)
            self._require_replaceable(files, former)
        for path, content in contents.items():
            self._path(path).parent.mkdir(parents=True, exist_ok=True)
            with atomic_file(self._path(path)) as file:
                file.write(content)
        needed = {each.path for listed in (lock.files | {key: files}).values() for each in listed}
        for each in former:
            if each.path not in needed and self._digest_at(each.path) == each.sha256:
                self._path(each.path).unlink()
                # An empty folder would be imported in place of a module of its name.
                with suppress(OSError):
                    os.removedirs(self._path(each.path).parent)
        if edited := [each.path for each in files if self._digest_at(each.path) != each.sha256]:
            self._installer.notes.append(f"Edited, and kept as it is: lib/{', lib/'.join(edited)}.")
        lock.record(Pin(PREFIX + name, version, SOURCE, _digest(json.dumps(files).encode())), None, files)
        self._installer.note_installed(name, version, self._folder / name, is_new=bool(contents))

    @property
    def _folder(self) -> Path:
        start = self._project.micropython_start or self._project.folder
        return (start if start.is_dir() else start.parent) / "lib"

    def _path(self, path: str) -> Path:
        return require_inside(self._folder.joinpath(*safe_parts(path)), self._project.job)

    def _digest_at(self, path: str) -> str | None:
        file = self._path(path)
        return _digest(file.read_bytes()) if file.exists() else None

    def _require_replaceable(self, files: tuple[PinnedFile, ...], former: tuple[PinnedFile, ...]) -> None:
        # A package holds the files of those that it needs, so two may share one.
        shared = [each for listed in self._installer.lock.files.values() for each in listed]
        installed = {(each.path, each.sha256) for each in (*files, *former, *shared)}
        for each in files:
            if (digest := self._digest_at(each.path)) and (each.path, digest) not in installed:
                raise LibraryError(
                    f"{self._path(each.path)} is your own, or edited, and was kept. Move it to replace it."
                )
            if (rival := self._folder.parent / each.path).is_file():
                raise LibraryError(f"{rival} would be imported instead of it. Move it away, or use it.")

    def _manifest(self, name: str, version: str) -> tuple[str, list[PinnedFile]]:
        """Its version and files. The packages that it names are installed first."""
        self._project.job.progress(f"Fetching {name}")
        try:
            manifest = json.loads(self._get(f"package/py/{name}/{version or 'latest'}.json"))
            files = [PinnedFile(str(path), str(short), "") for path, short in manifest.get("hashes", ())]
            needs = [f"{each}@{wanted or 'latest'}" for each, wanted in manifest.get("deps", ())]
        except NotOnServer:
            raise UnknownName(
                f"MicroPython's index has no such {'version' if version else 'package'}. "
                "Check the name, or save the module as a file in lib/."
            ) from None
        except (ValueError, TypeError, AttributeError, RecursionError):
            raise LibraryError(f"what {self._index} gave is not a package's description.") from None
        if manifest.get("urls"):
            raise LibraryError("the index gives no checksum for some of its files, so it was not fetched.")
        if len(files) > MOST_ENTRIES or not (files or needs):
            raise LibraryError(f"it has {len(files)} files, and a package has 1 to {MOST_ENTRIES}.")
        for each in needs:
            self.install(each)
        return str(manifest.get("version") or version), files

    def _file(self, wanted: PinnedFile) -> bytes:
        if not _SHORT_HASH.fullmatch(short := wanted.short_hash):
            raise LibraryError(f"{wanted.path[:200]} has no usable checksum, so it was not fetched.")
        content = self._get(f"file/{short[:2]}/{short}")
        if not hashlib.sha256(content).hexdigest().startswith(short):
            raise LibraryError(f"the download of {wanted.path} does not have the index's checksum, {short}.")
        if wanted.sha256 not in ("", _digest(content)):
            raise LibraryError(f"the download of {wanted.path} does not have the checksum in {LOCK_NAME}.")
        return content

    def _get(self, path: str) -> bytes:
        from device_tools.libs.web import download_bytes

        return download_bytes(f"{self._index}/{path}", self._project.job, trusted=self._index)


def _digest(content: bytes) -> str:
    """Line ends do not count, as git changes them on Windows."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()
