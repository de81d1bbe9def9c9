"""Reads and drives a board's pins from the PC, through the probe firmware or MicroPython."""

from typing import TYPE_CHECKING

from device_tools.support.exports import lazy_exports

if TYPE_CHECKING:
    from device_tools.probe.client import NoProbe as NoProbe
    from device_tools.probe.client import Probe as Probe
    from device_tools.probe.client import ensure_probe as ensure_probe
    from device_tools.probe.commands import COMMANDS as COMMANDS
    from device_tools.probe.commands import run_command as run_command
    from device_tools.probe.pins import Pins as Pins
else:
    __getattr__ = lazy_exports(
        __name__,
        {
            "client": ["NoProbe", "Probe", "ensure_probe"],
            "commands": ["COMMANDS", "run_command"],
            "pins": ["Pins"],
        },
    )
