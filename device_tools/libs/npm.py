"""Gets one package from an npm registry, checked against the registry's digest. No script of it runs."""

import base64
import hashlib
import io
import json
import tarfile
import zlib
from pathlib import Path
from urllib.parse import quote

from device_tools.errors import LibraryError, UnknownName
from device_tools.libs.archive import safe_parts
from device_tools.libs.result import NotOnServer
from device_tools.libs.web import download_bytes
from device_tools.project.versions import is_stable, order, satisfies
from device_tools.support.archive_limits import MAX_FILES, MAX_UNPACKED_BYTES
from simulator.errors import is_machine_fault
from simulator.support.job import Job


def fetch_package(registry: str, name: str, versions: str, folder: Path, job: Job) -> None:
    """Makes `folder` from the newest version in the range `versions`."""
    job.progress(f"Fetching {name}")
    try:
        address = f"{registry.rstrip('/')}/{quote(name, safe='@')}"
        releases = json.loads(download_bytes(address, job, trusted=registry))["versions"]
        fitting = [each for each in releases if satisfies(each, versions)]
        if not fitting:
            raise LibraryError(f"{versions} is asked for, but the registry has {', '.join(releases)[-200:]}.")
        dist = releases[max(fitting, key=lambda each: (is_stable(each), order(each)))]["dist"]
        packed = download_bytes(str(dist["tarball"]), job, trusted=registry)
        _require_digest(packed, str(dist.get("integrity", "")), str(dist.get("shasum", "")))
    except NotOnServer as error:
        raise UnknownName(f"the registry does not have it: {error}") from None
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise LibraryError(f"what {registry} gave is not a package's description.") from None
    try:
        _unpack(packed, folder, job)
    except (tarfile.TarError, zlib.error, EOFError, OSError) as error:
        if is_machine_fault(error):
            raise
        raise LibraryError(f"its archive cannot be unpacked: {error}") from None


def _require_digest(packed: bytes, integrity: str, shasum: str) -> None:
    """`integrity` is a Subresource Integrity string. Older registries give only `shasum`, a SHA-1."""
    if stated := [each for each in integrity.split() if each.startswith("sha512-")]:
        is_intact = f"sha512-{base64.b64encode(hashlib.sha512(packed).digest()).decode()}" in stated
    elif shasum:
        is_intact = hashlib.sha1(packed).hexdigest() == shasum.lower()
    else:
        raise LibraryError("the registry gives no checksum for it.")
    if not is_intact:
        raise LibraryError("the download does not have the checksum that the registry gives.")


def _unpack(packed: bytes, folder: Path, job: Job) -> None:
    """Only ordinary files, without the wrapping folder and hidden ones."""
    total_bytes = 0
    with tarfile.open(fileobj=io.BytesIO(packed), mode="r:gz") as archive:
        for count, member in enumerate(archive):
            job.raise_if_cancelled()
            total_bytes += member.size
            if count >= MAX_FILES or total_bytes > MAX_UNPACKED_BYTES:
                raise LibraryError(f"it holds over {MAX_FILES} files or {MAX_UNPACKED_BYTES >> 20} MiB.")
            if not member.isfile() or not (content := archive.extractfile(member)):
                continue
            parts = safe_parts(member.name)[1:]
            if parts and not any(part.startswith(".") for part in parts):
                path = folder.joinpath(*parts)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content.read())
