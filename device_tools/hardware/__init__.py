"""A real board on a serial port as a Device, with a second board as its test fixture."""

from typing import TYPE_CHECKING

from device_tools.support.exports import lazy_exports

if TYPE_CHECKING:
    from device_tools.hardware.settings import Bench as Bench
    from device_tools.hardware.settings import read_bench as read_bench
else:
    __getattr__ = lazy_exports(__name__, {"settings": ["Bench", "read_bench"]})
