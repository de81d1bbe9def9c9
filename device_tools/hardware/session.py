"""Keeps a bench open from one test to the next, so that a program is flashed once."""

from device_tools.errors import NotVerified
from device_tools.hardware.device import BenchDevice
from device_tools.hardware.program import Program
from device_tools.hardware.settings import Bench
from simulator.support.job import Job


class BenchSession:
    """The open device of one bench, which is replaced only when the program changes."""

    def __init__(self, bench: Bench, job: Job | None = None) -> None:
        self.bench, self._job = bench, job
        self._device: BenchDevice | None = None
        self._unverified: dict[Program, NotVerified] = {}

    def device_for(self, program: Program) -> BenchDevice:
        """A program whose upload was not verified is not flashed again for each test."""
        if program in self._unverified:
            raise self._unverified[program]
        if self._device is None or self._device.program is not program:
            self.close()
            self._device = BenchDevice(self.bench, program, self._job)
        return self._device

    def close(self) -> None:
        """It can be used again. Call this after a PortError."""
        device, self._device = self._device, None
        if device:
            if device.unverified:
                self._unverified[device.program] = device.unverified
            device.close()
