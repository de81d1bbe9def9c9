"""Adds block libraries to an aily project: to its `node_modules`, its `package.json` and its lock."""

import os
import shutil
import tempfile
from functools import cached_property
from pathlib import Path

from device_tools.blocks.packages import (
    MAX_PACKAGE_FILE_BYTES,
    PACKAGE_NAME,
    SHIPPED_VERSION,
    Packages,
    dependencies_of,
    packages_in,
)
from device_tools.blocks.workspace import Json, read_json
from device_tools.build.locations import find_locations
from device_tools.errors import LibraryError, UnknownName
from device_tools.libs.fetch import require_locked
from device_tools.libs.folder import digest_of
from device_tools.libs.installer import MAX_LIBRARIES, Installer
from device_tools.libs.lock import Pin
from device_tools.project import Project
from device_tools.project.requirements import key_of_name
from device_tools.project.versions import satisfies
from device_tools.support.project_files import require_inside
from device_tools.support.sources import subfolders
from device_tools.toolchain.confinement import Confinement
from simulator.support.atomic_files import atomic_file

REGISTRY_VARIABLE = "AILY_LEX_BLOCK_REGISTRY"
SCOPE = "@aily-project/"
FROM_DISK, FROM_REGISTRY = "checkout", "registry"
_MOST_SUGGESTED = 8


def _name_and_versions(text: str) -> tuple[str, str]:
    name, _, versions = text[1:].partition("@")
    return (text[:1] if text.startswith("@") else SCOPE + text[:1]) + name, versions


def is_block_library(text: str, project: Project) -> bool:
    """Whether it is written as `lib-servo` or `@scope/lib-servo`, with or without `@VERSION`."""
    is_meant = text.startswith("@") or (text.startswith("lib-") and project.aily is not None)
    return is_meant and PACKAGE_NAME.fullmatch(_name_and_versions(text)[0]) is not None


def on_this_machine(checkouts: tuple[Path, ...]) -> dict[str, Path]:
    """The packages in `checkouts`, in their `node_modules`, and among those that the IDE has installed."""
    homes = (*checkouts, find_locations().aily)
    return packages_in([*checkouts, *(each for home in homes for each in subfolders(home / "node_modules"))])


def suggest(query: str, available: dict[str, Path]) -> list[str]:
    """The block libraries whose name, title or keywords have a word of `query`, the likeliest first."""
    words, found = query.casefold().split(), []
    for name, folder in available.items():
        if "/lib-" in name and words:
            about = [v for k, v in _manifest(folder).items() if k.startswith(("name", "nickname", "keyw"))]
            if count := sum(word in str(about).casefold() for word in words):
                found.append((-count, len(name), name.removeprefix(SCOPE)))
    return [name for *_, name in sorted(found)[:_MOST_SUGGESTED]]


class BlockLibraries:
    """The packages of one aily project."""

    def __init__(self, project: Project, installer: Installer, registry: str | None, update: bool) -> None:
        self._project, self._installer, self._update = project, installer, update
        self._registry = registry or os.environ.get(REGISTRY_VARIABLE, "").strip()
        self._seen: set[str] = set()

    def restore(self) -> None:
        """Installs what `package.json` names and the project lacks."""
        packages = self._packages()
        named = dependencies_of(packages.manifest, "board") | dependencies_of(packages.manifest, "lib")
        for name, versions in named.items():
            is_locked = key_of_name(name) in self._installer.lock.pins
            with self._installer.reporting(name, str(packages.manifest_file)):
                if is_locked or not packages.find(name, versions, packages.project):
                    self._install(name, versions)

    def add(self, text: str) -> None:
        """Installs one with the libraries that it needs, and then names it in `package.json`."""
        from device_tools.blocks.editing import saved_like

        name, versions = _name_and_versions(text)
        if not self._project.aily or "/lib-" not in name:
            raise LibraryError("only a block library can be added, and only to a project with blocks.")
        packages = self._packages()
        listed = packages.manifest.setdefault("dependencies", {})
        if not isinstance(listed, dict):
            raise LibraryError(f"the dependencies in {packages.manifest_file} must be an object.")
        before = str(listed.get(name, ""))
        if before.startswith(("file:", SHIPPED_VERSION)):
            raise LibraryError(f"the project already has it as {before}, which was kept.")
        version = self._install(name, versions or before)
        if not before or not satisfies(version, before):
            listed[name] = f"^{version}"
            content = saved_like(packages.manifest_file.read_bytes(), packages.manifest)
            with atomic_file(packages.manifest_file) as file:
                file.write(content)

    def _packages(self) -> Packages:
        return Packages(self._project.folder, self._project.libraries, self._project.job)

    @cached_property
    def _available(self) -> dict[str, Path]:
        return on_this_machine(self._project.libraries)

    def _install(self, name: str, versions: str) -> str:
        """Gives the version that the project now has."""
        self._seen.add(name)
        if len(self._seen) > MAX_LIBRARIES:
            raise LibraryError(f"one install gets at most {MAX_LIBRARIES} packages.")
        folder = require_inside(self._project.folder / "node_modules" / name, self._project.job)
        locked = self._installer.lock.pins.get(key_of_name(name))
        is_new = not folder.exists()
        if not is_new:
            is_ours = locked is not None and locked.digest == digest_of(folder)
            suits = satisfies(_version(folder), versions)
            if not suits and not is_ours:
                raise LibraryError(
                    f"{folder} is another version, and is the IDE's or edited. Move it to replace it."
                )
            is_new = is_ours and (self._update or not suits)
        if is_new:
            holds = locked and not self._update and satisfies(locked.version, versions)
            self._fetch(name, versions, locked if holds else None, folder)
        for needed, wanted in dependencies_of(_manifest(folder), "lib").items():
            if needed not in self._seen:
                self._install(needed, "" if wanted.startswith("file:") else wanted)
        self._installer.note_installed(name, _version(folder), folder, is_new=is_new)
        return _version(folder)

    def _fetch(self, name: str, versions: str, locked: Pin | None, folder: Path) -> None:
        """The package appears whole or not at all."""
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
            staged = Path(scratch, "package")
            source = self._stage(name, locked.version if locked else versions, locked, staged)
            if _manifest(staged).get("name") != name:
                raise LibraryError("what came is another package.")
            pin = Pin(name, _version(staged), source, digest_of(staged))
            require_locked(pin.digest, locked)
            if folder.exists():
                folder.rename(Path(scratch, "former"))
            staged.rename(folder)
        self._installer.lock.record(locked or pin, None)

    def _stage(self, name: str, versions: str, locked: Pin | None, staged: Path) -> str:
        """Gives where it came from."""
        job, local = self._project.job, self._available.get(name)
        wants_registry = self._registry and locked and locked.source == FROM_REGISTRY
        if local and satisfies(_version(local), versions) and not wants_registry:
            confinement = Confinement(job, [])
            confinement.trust_library(local)
            confinement.require([local])
            shutil.copytree(local, staged, ignore=_left_out)
            return FROM_DISK
        if self._registry:
            from device_tools.libs.npm import fetch_package

            fetch_package(self._registry, name, versions, staged, job)
            return FROM_REGISTRY
        if local:
            raise LibraryError(f"{versions} is asked for, but {local} is version {_version(local)}.")
        if close := suggest(name.rpartition("/lib-")[2].replace("-", " "), self._available):
            raise UnknownName(f"this machine has no package of that name. It has: {', '.join(close)}.")
        raise UnknownName(
            "this machine does not have it. The user can add it in aily-blockly, set `libraries` to a "
            f"checkout of aily-blockly-libraries, or set {REGISTRY_VARIABLE} to a registry that has it."
        )


def _left_out(folder: str, names: list[str]) -> list[str]:
    return [
        each for each in names if each[0] == "." or each == "node_modules" or Path(folder, each).is_symlink()
    ]


def _manifest(folder: Path) -> Json:
    file = folder / "package.json"
    found = read_json(file, MAX_PACKAGE_FILE_BYTES) if file.is_file() else None
    if not isinstance(found, dict):
        raise LibraryError(f"{folder} has no usable package.json.")
    return found


def _version(folder: Path) -> str:
    return str(_manifest(folder).get("version", "0.0.0"))
