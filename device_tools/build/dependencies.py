"""Follows a sketch's includes to the libraries that it needs, as the preprocessor sees them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from device_tools.build.compiler import Scan, Unit
from device_tools.build.context import BuildContext, Rejected
from device_tools.build.libraries import Library, LibraryIndex

Scanner = Callable[[Unit, Sequence[Path]], Scan]


@dataclass
class Plan:
    """Everything to compile, in link order."""

    units: list[Unit]
    includes: list[Path]
    libraries: dict[Library, list[Unit]] = field(default_factory=dict)
    scans: dict[Unit, Scan] = field(default_factory=dict)

    def add(self, library: Library) -> None:
        flags = tuple(f"-I{folder}" for folder in library.private_folders)
        units = [Unit(source, None, flags, library.private_folders) for source in library.sources()]
        self.libraries[library] = units
        self.units += units
        self.includes.append(library.include_folder)


def complete(plan: Plan, context: BuildContext, index: LibraryIndex, scanner: Scanner) -> None:
    """Adds libraries to `plan` until every unit has a scan made with the final include path."""
    scanned_with: dict[Unit, int] = {}

    def rescan(unit: Unit) -> None:
        scanned_with[unit] = len(plan.includes)
        plan.scans[unit] = scanner(unit, plan.includes)

    def is_outdated(unit: Unit) -> bool:
        return scanned_with.get(unit) != len(plan.includes)

    def resolve(unit: Unit) -> None:
        while header := plan.scans[unit].missing_header:
            if not is_outdated(unit):
                library = index.provider(header)
                if library is None or library in plan.libraries:
                    raise Rejected(plan.scans[unit].output)
                plan.add(library)
            rescan(unit)

    # The sketch goes first and alone: it names most libraries, so the others are mostly scanned once.
    rescan(plan.units[0])
    resolve(plan.units[0])
    while outdated := [unit for unit in plan.units if is_outdated(unit)]:
        batch = [unit for unit in outdated if unit not in plan.scans] or outdated
        context.runner.each(rescan, batch)
        for unit in batch:
            resolve(unit)
