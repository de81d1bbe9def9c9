"""Tells from a real board's serial text that its firmware has crashed, as a simulated one would report."""

import re

from device_tools.serial.log import SerialLog, serial_text
from simulator.errors import FirmwareCrash

_CRASH = re.compile(
    # Espressif's panic handlers, and the ESP8266 core's.
    rb"Guru Meditation Error: Core[^\r\n]*\r?\n"
    rb"|abort\(\) was called at PC[^\r\n]*\r?\n"
    rb"|(?m:^)assert failed: \S+ \S+:\d+[^\r\n]*\r?\n"
    rb"|\*\*\*ERROR\*\*\* A stack overflow in task[^\r\n]*\r?\n"
    rb"|Stack smashing protect failure!"
    rb"|Brownout detector was triggered"
    rb"|Soft WDT reset|>>>stack>>>"
    # An exception that has ended a MicroPython program, after which the REPL's banner comes.
    rb"|Traceback \(most recent call last\):\r?\n(?:  [^\r\n]*\r?\n)+(?!KeyboardInterrupt)[^\r\n]+\r?\n"
    rb"(?=MicroPython )"
)
_LONGEST_REPORT_BYTES = 4096


class CrashWatch:
    """Follows one serial log."""

    def __init__(self, log: SerialLog) -> None:
        self._log = log
        self._searched = 0

    def look(self) -> None:
        """Raises FirmwareCrash, then and at each later call, once the board has printed a crash report."""
        end = self._log.end
        if end > self._searched:
            if found := _CRASH.search(self._log.read(self._searched - _LONGEST_REPORT_BYTES)):
                raise FirmwareCrash(f"The board reports a crash:\n{serial_text(found[0]).strip()}")
            self._searched = end
