"""Gets Blockly's scripts: the project's own, or a known release that npm fetches once into the cache."""

import re
from pathlib import Path

from device_tools.support.project_files import require_inside
from device_tools.support.snapshot import read_source
from device_tools.toolchain.npm_scripts import NpmScripts
from simulator.support.job import Job

VERSION = "11.2.2"
SCRIPTS = {
    "blockly_compressed.js": "bd85e187c20dbd333549c4f1d399868f20419714cc81a348a1f1eeaab9ad6614",
    "msg/en.js": "08db1479c9214fb802226c31d33f8ac4aca1665e709fcbc13e1111ac253f0db1",
    "blocks_compressed.js": "c1de3d3cf3571b27817b91d736f2c7d9d2ca0141e6575a1d54c54e74a9e813fb",
}
"""In the order in which they run, each with its SHA-256."""

_SAME_MAJOR_VERSION = re.compile(rb'"version"\s*:\s*"11\.')
_RELEASE = NpmScripts(
    title="Blockly",
    package="blockly",
    version=VERSION,
    digests=SCRIPTS,
    cache_name="blocks",
    needed_by="Blocks need",
    by_hand=f"or put the npm package blockly@{VERSION} in the project's node_modules/blockly",
)


def blockly_scripts(project: Path, job: Job) -> list[bytes]:
    own = project / "node_modules" / "blockly"
    manifest = own / "package.json"
    if job.may_touch(manifest) and _SAME_MAJOR_VERSION.search(read_source(str(manifest)) or b""):
        scripts = [read_source(str(require_inside(own / name, job))) or b"" for name in SCRIPTS]
        if all(scripts):
            return scripts
    return _RELEASE.get(job)
