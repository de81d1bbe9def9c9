"""Follows a port's log for one reader, who learns of each byte or of its loss."""

import time
from dataclasses import dataclass

from device_tools.serial.port import SerialPort
from device_tools.serial.symptoms import Symptoms


@dataclass(frozen=True)
class MonitorUpdate:
    data: bytes
    at_s: float
    """When its first byte came."""
    notices: list[str]


class Monitor:
    def __init__(self, port: SerialPort, cursor: int = 0) -> None:
        self.port = port
        self.cursor = cursor
        self._symptoms = Symptoms(port.baud)
        self._boot_cursor = port.boot_cursor

    def take(self, end: int | None = None) -> MonitorUpdate:
        """What has come since the last call, up to the cursor `end`."""
        port = self.port
        start, data = port.log.read_from(self.cursor)
        data = data if end is None else data[: max(0, end - start)]
        lost, self.cursor = start - self.cursor, start + len(data)
        if self._boot_cursor != port.boot_cursor:
            self._boot_cursor = port.boot_cursor
            self._symptoms.restart()
        at_s = port.log.time_of(start) or time.time()
        notices = [f"{lost} bytes were lost: they came faster than they were read."] if lost else []
        return MonitorUpdate(data, at_s, notices + self._symptoms.notice(data, at_s))
