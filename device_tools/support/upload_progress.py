"""Tells how far an upload has come, and remembers whether it has changed the board."""

from simulator.support.job import Job

_STEP_PERCENT = 20


class Progress:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.has_written = False
        self._told = ""

    def advance(self, stage: str, percent: int) -> None:
        self.has_written = True
        message = f"{stage}: {percent - percent % _STEP_PERCENT}%"
        if message != self._told:
            self._told = message
            self.job.progress(message)
