"""Gets Blockly's scripts: the project's own, or a known release that npm fetches once into the cache."""

import hashlib
import os
import re
import sys
from pathlib import Path
from urllib.parse import urlsplit

from device_tools.errors import ToolchainError
from device_tools.support.project_files import require_inside
from device_tools.support.snapshot import read_source
from simulator.support.cache import cache_folder
from simulator.support.job import Job

VERSION = "11.2.2"
SCRIPTS = {
    "blockly_compressed.js": "bd85e187c20dbd333549c4f1d399868f20419714cc81a348a1f1eeaab9ad6614",
    "msg/en.js": "08db1479c9214fb802226c31d33f8ac4aca1665e709fcbc13e1111ac253f0db1",
    "blocks_compressed.js": "c1de3d3cf3571b27817b91d736f2c7d9d2ca0141e6575a1d54c54e74a9e813fb",
}
"""In the order in which they run, each with its SHA-256."""

_MAX_SCRIPT_BYTES = 4 * 2**20
_SAME_MAJOR_VERSION = re.compile(rb'"version"\s*:\s*"11\.')
_BY_HAND = f"or put the npm package blockly@{VERSION} in the project's node_modules/blockly"


def blockly_scripts(project: Path, job: Job) -> list[bytes]:
    own = project / "node_modules" / "blockly"
    manifest = own / "package.json"
    if job.may_touch(manifest) and _SAME_MAJOR_VERSION.search(read_source(str(manifest)) or b""):
        scripts = [read_source(str(require_inside(own / name, job))) or b"" for name in SCRIPTS]
        if all(scripts):
            return scripts
    folder = cache_folder("blocks") / f"blockly-{VERSION}"
    try:
        return _cached(folder) or _fetch_once(folder, job)
    except OSError as error:
        raise ToolchainError(
            f"Cannot keep Blockly in {folder}: {error.strerror}. Set AILY_LEX_CACHE to a writable folder."
        ) from None


def _are_genuine(scripts: list[bytes]) -> bool:
    return [hashlib.sha256(script).hexdigest() for script in scripts] == list(SCRIPTS.values())


def _cached(folder: Path) -> list[bytes] | None:
    scripts = [read_source(str(folder / Path(name).name)) or b"" for name in SCRIPTS]
    return scripts if _are_genuine(scripts) else None


def _fetch_once(folder: Path, job: Job) -> list[bytes]:
    import tempfile

    from filelock import FileLock

    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"), tempfile.TemporaryDirectory(dir=folder) as scratch:
        if scripts := _cached(folder):
            return scripts
        scripts = _download(Path(scratch), job)
        for name, script in zip(SCRIPTS, scripts, strict=True):
            (folder / Path(name).name).write_bytes(script)
        return scripts


def _download(scratch: Path, job: Job) -> list[bytes]:
    import tarfile

    # It stops npm from taking the settings of a project above.
    (scratch / "package.json").write_text("{}", "utf-8")
    registry = _npm(["config", "get", "registry"], scratch, job)
    job.permit_web(urlsplit(registry).hostname or registry)
    job.progress(f"Fetching Blockly {VERSION} with npm, once")
    options = ["--ignore-scripts", "--no-update-notifier", "--fetch-retries=0", "--loglevel=error"]
    _npm(["pack", f"blockly@{VERSION}", *options], scratch, job)
    try:
        with tarfile.open(scratch / f"blockly-{VERSION}.tgz") as archive:
            members = (archive.extractfile(f"package/{name}") for name in SCRIPTS)
            scripts = [member.read(_MAX_SCRIPT_BYTES) for member in members if member]
    except (tarfile.TarError, KeyError, EOFError, FileNotFoundError):
        scripts = []
    if not _are_genuine(scripts):
        raise ToolchainError(
            f"What npm fetched is not Blockly {VERSION}: its hash differs. Check npm's registry, {_BY_HAND}."
        )
    return scripts


def _npm(arguments: list[str], scratch: Path, job: Job) -> str:
    from device_tools.toolchain.process import Runner, without_secrets

    # On Windows, shutil.which would look in the current folder first, which may be the project.
    name = "npm.cmd" if sys.platform == "win32" else "npm"
    places = (Path(folder, name) for folder in os.get_exec_path())
    npm = next((place for place in places if place.is_absolute() and place.is_file()), None)
    if npm is None:
        raise ToolchainError(
            f"Blocks need Blockly, which is fetched once with npm. Install Node.js with npm, {_BY_HAND}."
        )
    npms_own = {name: value for name, value in os.environ.items() if name.upper().startswith("NPM_")}
    environment = without_secrets(os.environ) | npms_own
    finished = Runner(npm.parent, job).run_in([str(npm), *arguments], scratch, scratch, environment)
    if not finished.ok:
        said = " ".join(finished.stderr.split())[:400]
        raise ToolchainError(f"npm could not fetch Blockly: {said}\nCheck the network, {_BY_HAND}.")
    return finished.stdout.decode(errors="replace").strip()
