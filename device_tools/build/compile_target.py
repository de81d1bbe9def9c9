"""The board that a build compiles for: its platform's properties, its core and its compiler."""

import re
from dataclasses import dataclass
from pathlib import Path

from device_tools.toolchain.identity import Toolchain
from device_tools.toolchain.properties import expand

ARCHITECTURE = "avr"


@dataclass(frozen=True)
class CompileTarget:
    """One board with its menu options chosen."""

    fqbn: str
    properties: dict[str, str]
    """platform.txt and boards.txt merged. Folders are left as placeholders, for `paths` to fill."""
    paths: dict[str, str]
    platforms: tuple[Path, ...]
    """The board's platform, then those from which it borrows its core or variant."""
    core_folders: tuple[Path, ...]
    """The core's sources, then the variant's if there is one."""
    compiler_folder: Path
    architecture: str = ARCHITECTURE
    toolchain: Toolchain | None = None
    """None where the compiler has to be asked for it."""
    flags: tuple[str, ...] = ()
    """For every file, and for the headers that are precompiled."""
    own_flags: tuple[str, ...] = ()
    """For the project's own sources only."""
    core_version: int | None = None
    """The major version of the ESP32 core."""
    named_gpios: frozenset[int] = frozenset()
    """Those that an ESP32 board has names of its own for."""
    psram_bytes: int = 0
    partition_scheme: str | None = None
    """An FQBN's PartitionScheme such as `huge_app`, or PlatformIO's file such as `huge_app.csv`."""

    @property
    def is_wasm(self) -> bool:
        """Whether it is compiled for the simulator alone, with clang."""
        return self.architecture != ARCHITECTURE

    def setting(self, key: str) -> str:
        return expand(self.properties.get(key, ""), self.properties)

    def number(self, key: str) -> int | None:
        digits = re.fullmatch(r"(\d+)[UL]*", self.setting(key), re.IGNORECASE)
        return int(digits[1]) if digits else None
