"""Gives the Arduino libraries in a package, from its `src/` or from its `src.7z` unpacked into the cache."""

import hashlib
import shutil
import tempfile
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from device_tools.blocks.packages import Package
from device_tools.errors import ProjectError
from device_tools.support.snapshot import key_of, stamp
from device_tools.support.sources import MAX_SOURCES, entries, find_sources, headers_in, subfolders
from simulator.support.cache import cache_folder
from simulator.support.job import Job

_MAX_WRAPPERS = 3
_NOT_COMPILED = ("example", "examples", "extras", "test", "tests", "doc", "docs")


def arduino_libraries(package: Package, job: Job) -> list[Path]:
    folder = package.path("src")
    if folder is None or not entries(folder):
        archive = package.path("src.7z")
        if archive is None or not archive.is_file():
            return []
        folder = _unpacked(archive, job)
        package.confinement.trust_library(folder)
    return [_in_standard_layout(each, package) for each in _libraries_under(folder, _MAX_WRAPPERS)]


def _libraries_under(folder: Path, wrappers_left: int) -> Iterator[Path]:
    if headers_in(folder) or (folder / "library.properties").is_file():
        yield folder
    elif wrappers_left:
        for inner in _compiled_folders(folder):
            yield from _libraries_under(inner, wrappers_left - 1)


def _compiled_folders(folder: Path) -> list[Path]:
    return [each for each in subfolders(folder) if each.name.lower() not in _NOT_COMPILED]


def _in_standard_layout(library: Path, package: Package) -> Path:
    """aily compiles all of a library's subfolders. Arduino's rules do so only for those in its `src/`."""
    is_standard = (library / "library.properties").is_file() and (library / "src").is_dir()
    inner = [] if is_standard else _compiled_folders(library)
    if not any(find_sources(each, recursive=True) for each in inner if each.name != "utility"):
        return library
    paths = (each for top in (library.glob("*"), *(each.rglob("*") for each in inner)) for each in top)
    files = sorted(islice(filter(Path.is_file, paths), MAX_SOURCES + 1))
    if len(files) > MAX_SOURCES:
        raise ProjectError(f"{library} holds more than {MAX_SOURCES} files, the limit.")
    package.confinement.require(files)
    name = package.name.rpartition("/")[2] if library.name == "src" else library.name

    def copy(folder: Path) -> None:
        for file in files:
            target = folder / name / "src" / file.relative_to(library)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, target)
        properties = f"name={name}\nversion=0.0.0\nauthor=\nmaintainer=\nsentence=\nparagraph=\nurl=\n"
        (folder / name / "library.properties").write_text(properties, "utf-8")

    return _cached(key_of(name, [(file, stamp(str(file))) for file in files]), copy) / name


def _unpacked(archive: Path, job: Job) -> Path:
    def fill(folder: Path) -> None:
        from device_tools.blocks.seven_zip import Refused, unpack

        job.progress(f"Unpacking the sources of {archive.parent.name}")
        try:
            file.seek(0)
            unpack(file, folder, job)
        except Refused as error:
            raise ProjectError(f"{archive} {error}. Install the package again.") from None

    with archive.open("rb") as file:
        return _cached(hashlib.file_digest(file, "sha256").hexdigest()[:32], fill)


def _cached(key: str, fill: Callable[[Path], None]) -> Path:
    """The folder appears whole or not at all."""
    folder = cache_folder("blocks") / "libraries" / key
    if folder.is_dir():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    staging = Path(tempfile.mkdtemp(".tmp", dir=folder.parent))
    try:
        fill(staging)
        staging.rename(folder)
    except OSError:
        if not folder.is_dir():  # Else another build was quicker.
            raise
    finally:
        shutil.rmtree(staging, ignore_errors=True)
    return folder
