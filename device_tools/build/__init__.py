"""Compiles projects into firmware."""

from typing import TYPE_CHECKING

from device_tools.support.exports import lazy_exports

if TYPE_CHECKING:
    from device_tools.build.pipeline import build as build
    from device_tools.build.result import BuildFailed as BuildFailed
    from device_tools.build.result import BuildResult as BuildResult
else:
    __getattr__ = lazy_exports(__name__, {"pipeline": ["build"], "result": ["BuildFailed", "BuildResult"]})
