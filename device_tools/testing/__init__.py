"""The test runner, which finds scenarios and runs them on all cores, and the pytest plugin."""

from typing import TYPE_CHECKING

from device_tools.support.exports import lazy_exports

if TYPE_CHECKING:
    from device_tools.testing.case import RunOptions as RunOptions
    from device_tools.testing.runner import run_suite as run_suite
else:
    __getattr__ = lazy_exports(__name__, {"case": ["RunOptions"], "runner": ["run_suite"]})
