"""Runs projects on simulated boards."""

from device_tools.simulate.run import SimulationResult, simulate

__all__ = ["SimulationResult", "simulate"]
