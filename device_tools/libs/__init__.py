"""Gets the Arduino libraries, block libraries and MicroPython packages that a project needs."""

from typing import TYPE_CHECKING

from device_tools.support.exports import lazy_exports

if TYPE_CHECKING:
    from device_tools.libs.pipeline import install as install
    from device_tools.libs.result import InstallResult as InstallResult
else:
    __getattr__ = lazy_exports(__name__, {"pipeline": ["install"], "result": ["InstallResult"]})
