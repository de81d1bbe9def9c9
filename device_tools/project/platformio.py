"""One environment of a PlatformIO project: its board, folders, flags and libraries."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from device_tools.errors import ProjectError
from device_tools.project.board_names import board_of_platformio_id, is_simulated, same_board
from device_tools.project.ini import Ini
from device_tools.support.project_files import Setting
from simulator.errors import nearest
from simulator.support.job import Job

_FILTER_RULE = re.compile(r"([+-])<([^<>]+)>")
_OLD_NAMES = {
    "build_src_flags": "src_build_flags",
    "build_src_filter": "src_filter",
    "extra_scripts": "extra_script",
}
_NOT_APPLIED = {
    "extra_scripts": "is not run, as it needs PlatformIO itself",
    "platform_packages": "is not applied: the installed core and compiler are used",
    "board_build.core": "is not applied: the board's usual core is used",
    "board_build.variant": "is not applied: the board's usual variant is used",
    "board_build.ldscript": "is not applied",
}


@dataclass(frozen=True)
class Environment:
    ini: Ini
    name: str
    job: Job

    @property
    def folder(self) -> Path:
        return self.ini.file.parent

    def get(self, option: str) -> Setting | None:
        return self.ini.get(f"env:{self.name}", option)

    def values(self, option: str) -> list[Setting]:
        names = (option, _OLD_NAMES.get(option, option))
        return next(filter(None, (self.ini.values(f"env:{self.name}", name) for name in names)), [])

    def path(self, option: str) -> Path:
        """One of the folders that `[platformio]` can move."""
        setting = self.ini.get("platformio", option) or Setting(".", str(self.ini.file))
        return setting.as_path(self.folder, self.job)

    @property
    def board(self) -> Setting | None:
        given = self.get("board")
        return given and Setting(board_of_platformio_id(given.text.strip()), given.place)

    def is_for(self, board: str) -> bool:
        return self.board is not None and same_board(self.board.text, board)

    @property
    def properties(self) -> dict[str, str]:
        """What it changes in the board's `boards.txt` settings."""
        changed = {}
        for name, pattern in (("mcu", r"[a-z0-9]+"), ("f_cpu", r"\d{1,10}[UL]*")):
            if given := self.get(f"board_build.{name}"):
                if not re.fullmatch(pattern, given.text, re.IGNORECASE | re.ASCII):
                    raise given.error(f"'{given.text}' is not a value for board_build.{name}.")
                changed[f"build.{name}"] = given.text.lower() if name == "mcu" else given.text
        return changed

    @property
    def omissions(self) -> list[Setting]:
        """What PlatformIO would do and this build does not."""
        return [
            Setting(f"{option} = {', '.join(each.text for each in given)} {fate}", given[0].place)
            for option, fate in _NOT_APPLIED.items()
            if (given := self.values(option))
        ]

    def require_arduino(self) -> None:
        for framework in self.values("framework"):
            if framework.text.lower() != "arduino":
                raise framework.error(
                    f"the framework '{framework.text}' is not built or simulated. Only 'arduino' is."
                )
        if self.board is None and (platform := self.get("platform")) and platform.text == "native":
            raise platform.error("the platform 'native' is for programs on the PC, and is not simulated.")

    def filtered(self, files: Sequence[Path]) -> list[Path]:
        """Those that `build_src_filter` lets through. The last rule that matches decides."""
        given = self.values("build_src_filter")
        rules = [rule for each in given for rule in _FILTER_RULE.findall(each.text.replace("\\", "/"))]
        if not given:
            return list(files)
        if not rules or any(".." in pattern.split("/") for sign, pattern in rules if sign == "+"):
            raise given[0].error("build_src_filter takes rules such as +<*> -<old/>, within src_dir.")
        source = self.path("src_dir")

        def is_wanted(file: Path) -> bool:
            parts = file.relative_to(source).parts
            signs = [sign for sign, pattern in rules if _matches(Path(pattern).parts, parts)]
            return signs[-1:] == ["+"]

        return list(filter(is_wanted, files))


def choose_environment(
    file: Path, job: Job, *, board: str | None, hints: Sequence[str], drawn: Callable[[], str | None]
) -> Environment:
    """Each clue in turn narrows the choice, unless it would leave none. `drawn` is the diagram's board."""
    ini = Ini(file, job)
    left = [Environment(ini, name, job) for name in ini.environments]
    if not left:
        raise ProjectError(f"{file} has no environment. Add a section such as [env:uno].")
    defaults = ini.values("platformio", "default_envs") or ini.values("platformio", "env_default")
    names = [name.strip() for each in defaults for name in each.text.split(",") if name.strip()]
    for name in names:
        if name not in ini.environments:
            raise defaults[0].error(f"there is no environment '{name}'. {nearest(name, ini.environments)}")
    left.sort(key=lambda each: names.index(each.name) if each.name in names else len(names))
    clues: list[Callable[[Environment], bool]] = [
        lambda each: board is not None and each.is_for(board),
        lambda each: each.name in hints,
        lambda each: each.name in names,
        lambda each: each.is_for(drawn() or ""),
        lambda each: each.board is not None and is_simulated(each.board.text),
    ]
    for clue in clues:
        if len(left) > 1:
            left = list(filter(clue, left)) or left
    return left[0]


def _matches(pattern: Sequence[str], parts: Sequence[str]) -> bool:
    """Whether a glob matches the file, or a folder above it."""
    reached = {0}
    for piece in pattern:
        if piece == "**" and reached:
            reached = set(range(min(reached), len(parts) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(parts) and fnmatchcase(parts[at], piece)}
    return bool(reached)
