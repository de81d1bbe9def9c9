"""Tells the boards that are compiled here from those that need an outside builder."""

import re

from device_tools.project import Project
from simulator.boards.catalog import find_known_board, known_board

_FQBN = re.compile(r"\w[\w.-]*:[\w.-]+:[\w.-]+(:[\w.,=-]*)?")


def fqbn_of(name: str) -> str:
    return name.strip() if _FQBN.fullmatch(name.strip()) else find_known_board(name).fqbn


def architecture_of(name: str) -> str:
    return fqbn_of(name).split(":")[1]


def is_avr(name: str) -> bool:
    return architecture_of(name) == "avr"


def needs_outside_builder(project: Project) -> bool:
    name, environment = project.board.text, project.environment
    if known_board(name) or _FQBN.fullmatch(name.strip()):
        return not is_avr(name)
    if environment and environment.is_for(name) and (platform := environment.get("platform")):
        return platform.text.partition("@")[0].strip() not in ("atmelavr", "native")
    return False
