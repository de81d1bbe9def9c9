"""Brings one library into a staging folder, verified and unpacked."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

from device_tools.errors import DownloadError, LibraryError
from device_tools.libs.archive import unpack
from device_tools.libs.index import Index, Release
from device_tools.libs.lock import LOCK_NAME, Pin
from device_tools.project.requirements import Requirement
from device_tools.support.project_files import require_inside
from device_tools.toolchain.properties import read_properties
from simulator.support.job import Job

FROM_INDEX = "index"


@dataclass(frozen=True)
class Fetched:
    pin: Pin
    folder: Path
    left_out: list[str]


def fetch_release(
    name: str, release: Release, locked: Pin | None, index: Index, staging: Path, job: Job
) -> Fetched:
    from device_tools.libs.web import download

    stated = re.fullmatch(r"sha-256:([0-9a-f]{64})", release.checksum.lower())
    if stated is None:
        raise LibraryError(
            f"the index gives no SHA-256 for version {release.version}, so it was not fetched."
        )
    require_locked(stated[1], locked)
    job.progress(f"Fetching {name} {release.version}")
    file = staging / "library.zip"
    *mirrors, last = index.mirrors_of(release.url)
    for address in (*mirrors, last):
        try:
            download(address, file, job, trusted=index.url)
            break
        except DownloadError:
            if address == last:
                raise
    if (digest := _sha256(file)) != stated[1]:
        raise LibraryError(f"the download's checksum is {digest}, but the index says {stated[1]}.")
    folder = staging / "library"
    return Fetched(Pin(name, release.version, FROM_INDEX, digest), folder, unpack(file, folder, job))


def fetch_source(wanted: Requirement, locked: Pin | None, project: Path, staging: Path, job: Job) -> Fetched:
    """From git or a zip, on a server or on disk."""
    from device_tools.libs.git import fetch_zip
    from device_tools.libs.web import download

    job.progress(f"Fetching {wanted.source}")
    file = staging / "library.zip"
    is_remote = re.match(r"\w+://|git@", wanted.source) is not None
    if wanted.kind == "git":
        address, _, ref = wanted.source.partition("#")
        where = address if is_remote else require_inside(project / address, job)
        digest = fetch_zip(where, locked.digest if locked else ref or "HEAD", file, job)
    else:
        if is_remote:
            download(wanted.source, file, job, trusted=None)
        elif not (file := require_inside(project / wanted.source, job)).is_file():
            raise LibraryError(f"{file} is not there.")
        digest = _sha256(file)
    require_locked(digest, locked)
    folder = staging / "library"
    left_out = unpack(file, folder, job)
    stated = read_properties(folder / "library.properties")
    pin = Pin(stated.get("name") or wanted.name, stated.get("version", ""), wanted.source, digest)
    return Fetched(pin, folder, left_out)


def _sha256(file: Path) -> str:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()


def require_locked(digest: str, locked: Pin | None) -> None:
    if locked and digest != locked.digest:
        raise LibraryError(
            f"its checksum is now {digest}, but {LOCK_NAME} has {locked.digest}. "
            "If you trust the change, run: aily-lex libs install --update"
        )
