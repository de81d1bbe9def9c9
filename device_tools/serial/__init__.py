"""A board's serial port, simulated or real."""

from typing import TYPE_CHECKING

from device_tools.support.exports import lazy_exports

if TYPE_CHECKING:
    from device_tools.serial.port import SerialPort as SerialPort
    from device_tools.serial.ports import list_ports as list_ports
else:
    __getattr__ = lazy_exports(__name__, {"port": ["SerialPort"], "ports": ["list_ports"]})
