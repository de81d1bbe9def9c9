"""Runs projects on simulated boards."""

from typing import TYPE_CHECKING

from device_tools.support.exports import lazy_exports

if TYPE_CHECKING:
    from device_tools.simulate.run import SimulationResult as SimulationResult
    from device_tools.simulate.run import simulate as simulate
else:
    __getattr__ = lazy_exports(__name__, {"run": ["SimulationResult", "simulate"]})
