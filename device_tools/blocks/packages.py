"""Finds the board and library packages that a project's `package.json` names."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from device_tools.blocks.workspace import Json, read_json
from device_tools.errors import ProjectError
from device_tools.support.project_files import Setting, find_file
from device_tools.support.snapshot import read_source
from device_tools.support.sources import subfolders
from device_tools.toolchain.confinement import Confinement
from simulator.support.job import Job

MAX_PACKAGE_FILE_BYTES = 16 * 2**20
SHIPPED_VERSION = "builtin:1"
"""Names a package that comes with aily-lex. npm refuses it, so it never fetches a stranger's of that name."""
PACKAGE_NAME = re.compile(r"(?:@\w[\w.-]*/)?(lib|board)-[\w.+-]+")


@dataclass(frozen=True)
class Package:
    name: str
    folder: Path
    confinement: Confinement

    def path(self, name: str) -> Path | None:
        """The file or folder of that name in it, if there is one."""
        self.confinement.require([path := self.folder / name])
        return path if path.exists() else None

    def json(self, name: str, kind: type[Any] = dict) -> Any:
        """An empty `kind` if there is no such file."""
        file = self.path(name)
        content = read_json(file, MAX_PACKAGE_FILE_BYTES) if file else kind()
        if not isinstance(content, kind):
            raise ProjectError(f"{file} must hold a JSON {'list' if kind is list else 'object'}.")
        return content


class Packages:
    """A project's packages, each sought in `node_modules`, at its `file:` path, then in `checkouts`.

    A checkout is a package, or a folder of them under any names.
    """

    def __init__(self, project: Path, checkouts: Sequence[Path] = (), job: Job | None = None) -> None:
        self.project = project
        self.job = job or Job()
        self._checkouts = [each.absolute() for each in checkouts]
        self._confinement = Confinement(self.job, [])
        file = find_file(project, "package.json", self.job)
        if file is None:
            raise ProjectError(f"{project} has no package.json, which names its board and block libraries.")
        self.manifest_file = file
        self.manifest: Json = Package("", project, self._confinement).json(file.name)

    @property
    def language(self) -> str:
        return str(self.manifest.get("devmode") or "arduino")

    @cached_property
    def board(self) -> Package:
        named = dependencies_of(self.manifest, "board")
        if len(named) != 1:
            raise ProjectError(
                f"{self.manifest_file} must name one board among its dependencies, such as "
                f"@aily-project/board-arduino_uno. It names {', '.join(named) or 'none'}."
            )
        [(name, version)] = named.items()
        package = self.find(name, version, self.project)
        if package is None or not package.path("board.json"):
            raise self._missing([name])
        return package

    @cached_property
    def libraries(self) -> list[Package]:
        """With those that they depend on. They share one scope, so the core ones come first."""
        found: dict[str, Package | None] = {}
        waiting = [(*each, self.project) for each in dependencies_of(self.manifest, "lib").items()]
        for name, version, home in waiting:
            if name not in found and (package := found.setdefault(name, self.find(name, version, home))):
                needed = dependencies_of(package.json("package.json"), "lib")
                waiting += [(*each, package.folder) for each in needed.items()]
        if missing := [name for name, package in found.items() if package is None]:
            raise self._missing(missing)
        return sorted(filter(None, found.values()), key=lambda package: "lib-core-" not in package.name)

    @property
    def macros(self) -> list[str]:
        """As `NAME` or `NAME=value`. The IDE has kept them under three keys, and in lists of one."""
        given = self.manifest.get("macros") or self.manifest.get("MACROS") or self.options.get("macros") or []
        groups = given if isinstance(given, list) else [given]
        macros = [macro for group in groups for macro in (group if isinstance(group, list) else [group])]
        if not all(isinstance(macro, str) for macro in macros):
            raise ProjectError(f'{self.manifest_file}: write the macros as a list, such as ["SIZE=8"].')
        return macros

    @property
    def options(self) -> Json:
        options = self.manifest.get("projectConfig") or {}
        if not isinstance(options, dict):
            raise ProjectError(f"{self.manifest_file}: projectConfig must be an object.")
        return options

    def find(self, name: str, version: str, home: Path) -> Package | None:
        if version == SHIPPED_VERSION:
            from device_tools.blocks.shipped import shipped_package

            return shipped_package(name)
        places = [folder / "node_modules" / name for folder in (home, self.project)]
        if version.startswith("file:"):
            named = Setting(version.removeprefix("file:"), str(home / "package.json"))
            places.append(named.as_path(home, Job()))
        # A place that is out of bounds is not even looked at.
        for folder in places:
            if self._confinement.allows(folder) and (folder / "package.json").is_file():
                return Package(name, folder, self._confinement)
        checked_out = self._checked_out.get(name)
        if checked_out is None:
            self._confinement.require(places)
            return None
        self._confinement.trust_library(checked_out)
        return Package(name, checked_out, self._confinement)

    @cached_property
    def _checked_out(self) -> dict[str, Path]:
        return packages_in(self._checkouts)

    def _missing(self, names: list[str]) -> ProjectError:
        return ProjectError(
            f"{self.manifest_file} needs packages that are not in node_modules: {', '.join(names)}. "
            "Open the project once in aily-blockly, which installs them, or name a checkout of their "
            "sources with --libraries DIR."
        )


def packages_in(checkouts: Sequence[Path]) -> dict[str, Path]:
    """The folder of each package, by its name. The first of a name wins."""
    found: dict[str, Path] = {}
    for checkout in checkouts:
        if not checkout.is_dir():
            raise ProjectError(f"The libraries folder {checkout} does not exist.")
        for folder in (checkout, *subfolders(checkout)):
            if name := _name_in(folder):
                found.setdefault(name, folder)
    return found


def dependencies_of(manifest: Json, kind: str) -> dict[str, str]:
    named = manifest.get("dependencies")
    return {
        name: str(version)
        for name, version in (named.items() if isinstance(named, dict) else ())
        if (match := PACKAGE_NAME.fullmatch(name)) and match[1] == kind
    }


def _name_in(folder: Path) -> str | None:
    """A broken package in a checkout concerns only the projects that need it."""
    try:
        return str(json.loads(read_source(f"{folder}/package.json") or b"")["name"])
    except (ValueError, KeyError, TypeError, RecursionError):
        return None
