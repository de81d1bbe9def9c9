"""Decides which files a build may read when its job names folders."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from device_tools.errors import ProjectError
from simulator.support.job import Job


class Confinement:
    """The job's folders, with the toolchain and the installed libraries beside them."""

    def __init__(self, job: Job, trusted: Iterable[Path]) -> None:
        self.active = job.folders is not None
        self._job = job
        self._roots: tuple[str, ...] = ()
        self._allowed: set[str] = set()
        for folder in (*(job.folders or ()), *trusted):
            self._trust(folder)

    def trust_library(self, folder: Path) -> None:
        """Admits an installed library. It may be a link, unless the project's author could have made it."""
        if not any(map(self._job.may_touch, folder.parents)):
            self._trust(folder)

    def allows(self, path: str | Path) -> bool:
        if not self.active or str(path) in self._allowed:
            return True
        real = _real(path)
        if not real.startswith(self._roots) or self._job.is_guarded(Path(real)):
            return False
        self._allowed.add(str(path))
        return True

    def require(self, paths: Iterable[str | Path]) -> None:
        """Refuses the first outside path. Later ones go unnamed, as that file may have supplied them."""
        for path in paths:
            if not self.allows(path):
                raise ProjectError(
                    f"The project uses {path}, which is, or leads, outside the folders that this build may "
                    "read. Copy the file into the project."
                )

    def require_lookups(self, names: Iterable[str], homes: Sequence[Path], searched: Sequence[Path]) -> None:
        """Refuses a header's name that leads outside, whether or not the file is there.

        `homes` are the folders of the files that may have named it, and `searched` is the include path.
        """
        for name in names:
            if not any(self.allows(home / name) for home in homes):
                self.require([homes[0] / name])
            self.require(filter(os.path.lexists, (folder / name for folder in (*homes, *searched))))

    def _trust(self, folder: Path) -> None:
        if self.active:
            self._roots += (_real(folder),)


def _real(path: str | Path) -> str:
    return os.path.normcase(os.path.realpath(path)).rstrip(os.sep) + os.sep
