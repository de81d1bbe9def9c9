"""Gets the script of @wokwi/elements, which draws most parts."""

import os

from device_tools.errors import ToolchainError
from device_tools.support.snapshot import read_source
from device_tools.toolchain.npm_scripts import NpmScripts
from simulator.support.job import Job

VERSION = "1.9.2"
VARIABLE = "AILY_LEX_ELEMENTS"
_SCRIPT = "dist/wokwi-elements.bundle.min.js"
_RELEASE = NpmScripts(
    title="@wokwi/elements",
    package="@wokwi/elements",
    version=VERSION,
    digests={_SCRIPT: "ed4d37538924828fe78aa3163ee98130ecc1d7bdc533575dbf127383317605b0"},
    cache_name="view",
    needed_by="Drawings of parts need",
    by_hand=f"or set {VARIABLE} to the file {_SCRIPT} of @wokwi/elements@{VERSION}",
)


def elements_script(job: Job) -> str:
    """From the file that AILY_LEX_ELEMENTS names, or else the cache, or else npm. Raises ToolchainError."""
    if not (file := os.environ.get(VARIABLE)):
        return _RELEASE.get(job)[0].decode()
    script = read_source(file) or b""
    if not _RELEASE.are_genuine([script]):
        raise ToolchainError(f"{VARIABLE} names {file}, which is not {_SCRIPT} of @wokwi/elements@{VERSION}.")
    return script.decode()
