"""Simulated boards as serial ports that other programs open."""

from typing import TYPE_CHECKING

from device_tools.support.exports import lazy_exports

if TYPE_CHECKING:
    from device_tools.serving.board import ServedBoard as ServedBoard
    from device_tools.serving.board import ServedCircuit as ServedCircuit
else:
    __getattr__ = lazy_exports(__name__, {"board": ["ServedBoard", "ServedCircuit"]})
