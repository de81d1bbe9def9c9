"""The folder that an agent works in: where a path really leads, and which places need approval."""

import os
from pathlib import Path, PurePath

from anyio import to_thread

from host_agent.core.errors import ToolError
from host_agent.core.permissions import Need, require
from host_agent.folders import config_folder, data_folder
from host_agent.hosts.files.disk import reported
from host_agent.hosts.results import Access
from simulator.support.cache import cache_folder

_MOST_PATH_CHARS = 4096
OUTSIDE = "it is outside the workspace"
_GIT = "it is in .git"
_SETTINGS = "it is among the agent's own settings"
_CACHE = "it is in the cache, which holds code that the agent runs"
_PROJECT_SETTINGS = (".aily-lex", ".mcp.json", ".aily/skills", ".agents/skills")


def _folded(path: PurePath) -> str:
    """One spelling for all that may name the same file, with a slash at each end."""
    # Windows and macOS ignore case. Windows also ignores trailing dots and spaces, and a `:stream`.
    names = (part.partition(":")[0].rstrip(". ").casefold() for part in path.parts)
    return f"/{'/'.join(names)}/"


def _tidied(path: Path) -> Path:
    return Path(os.path.normpath(path))


def real_path(path: Path | str) -> Path:
    return Path(os.path.realpath(path))


class Guard:
    """The places that need approval for one kind of access, with their links as they are now."""

    def __init__(self, root: Path, access: Access) -> None:
        self._root = root
        self._names = {".git": _GIT}
        places = {config_folder(): _SETTINGS, data_folder(): _SETTINGS}
        if access == "write":
            self._names |= dict.fromkeys(_PROJECT_SETTINGS, _SETTINGS)
            places[cache_folder("")] = _CACHE
        places |= {root / name: reason for name, reason in self._names.items()}
        self._places = {
            _folded(spelling): reason
            for place, reason in places.items()
            for spelling in (place, real_path(place))
        }

    def reasons(self, real: Path) -> set[str]:
        is_inside = real.is_relative_to(self._root)
        whole = _folded(real)
        named = _folded(real.relative_to(self._root)) if is_inside else whole
        return {
            *(() if is_inside else (OUTSIDE,)),
            *(reason for name, reason in self._names.items() if f"/{name}/" in named),
            *(reason for place, reason in self._places.items() if whole.startswith(place)),
        }


async def require_access(access: Access, real: Path, reasons: set[str]) -> None:
    if reasons:
        await require(Need(access, str(real), ", and ".join(sorted(reasons))))


class Workspace:
    def __init__(self, root: Path) -> None:
        self.root = real_path(root)
        if not self.root.is_dir():
            raise ToolError(f"The workspace {root} is not a folder.")

    def name(self, real: Path) -> str:
        """The path as tools report it: relative if it is in the workspace."""
        name = real.relative_to(self.root).as_posix() if real.is_relative_to(self.root) else str(real)
        return name.encode(errors="replace").decode()

    async def admit(self, path: str, access: Access, *, follow_last: bool = True) -> Path:
        """Where `path` really leads, once that access is allowed."""
        real, reasons = await self.resolve(path, access, follow_last=follow_last)
        await require_access(access, real, reasons)
        # An answer can take minutes, and it was given for the place that the path led to then.
        if reasons and (await self.resolve(path, access, follow_last=follow_last))[0] != real:
            raise ToolError(f"{path} now leads somewhere else. Try again.")
        return real

    async def resolve(self, path: str, access: Access, *, follow_last: bool = True) -> tuple[Path, set[str]]:
        """Where `path` really leads, and why that needs approval, which the caller must get."""
        if not path.strip() or "\0" in path or len(path) > _MOST_PATH_CHARS:
            raise ToolError(f"That is not a path. A path has 1 to {_MOST_PATH_CHARS} characters and no NUL.")
        given = self.root / (Path.home() / path[2:] if path[:2] in ("~", "~/", "~\\") else path)
        # Merely resolving a path on a network share makes Windows log on to it.
        if given.drive.startswith("\\\\") and given.drive.lower() != self.root.drive.lower():
            await require_access(access, _tidied(given), {OUTSIDE})
        with reported("use", path):
            return await to_thread.run_sync(self._follow, given, access, follow_last)

    def _follow(self, given: Path, access: Access, follow_last: bool) -> tuple[Path, set[str]]:
        keeps_last = not follow_last and given.is_symlink()
        real = real_path(given.parent if keeps_last else given)
        # Past a loop of links, `realpath` stops following them and only tidies the rest.
        if real != real_path(real):
            raise ToolError(f"{given} goes through a loop of links.")
        if keeps_last:
            real /= given.name
        guard = Guard(self.root, access)
        # A link inside a guarded folder makes its target part of that folder.
        return real, guard.reasons(real) | (guard.reasons(_tidied(given)) - {OUTSIDE})
