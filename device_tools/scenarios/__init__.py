"""Scenarios: steps in YAML that act on a Device and check what it does."""

from typing import TYPE_CHECKING

from device_tools.support.exports import lazy_exports

if TYPE_CHECKING:
    from device_tools.scenarios.reader import read_scenario as read_scenario
    from device_tools.scenarios.runner import run_scenario as run_scenario
else:
    __getattr__ = lazy_exports(__name__, {"reader": ["read_scenario"], "runner": ["run_scenario"]})
