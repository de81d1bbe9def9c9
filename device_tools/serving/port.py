"""What the transports share: a bounded queue towards the reader, and a count of what it missed."""

from abc import ABC, abstractmethod
from collections.abc import Callable

from device_tools.serving.chip import ServedChip

MOST_QUEUED_BYTES = 2**20
READ_BYTES = 2**16


class Port(ABC):
    """The base of the transports on which a board is served. No call blocks."""

    url: str

    def __init__(self, chip: ServedChip, note: Callable[[str], None]) -> None:
        self.chip, self.note = chip, note
        self.is_open = False
        """Whether a program has it open."""
        self.lost_bytes = 0
        """Dropped because that program read too slowly."""
        self.unheard_bytes = 0
        """Sent while no program had it open."""
        self.queued = bytearray()
        self._reported_bytes = 0

    @abstractmethod
    def plug(self) -> None: ...

    @abstractmethod
    def unplug(self) -> None: ...

    def close(self) -> None:
        self.unplug()

    @abstractmethod
    def descriptors(self) -> tuple[list[int], int | None]:
        """Those whose being readable calls for `poll`, and the one to which `flush` writes."""

    @abstractmethod
    def poll(self) -> bool:
        """Passes on to the chip what has happened. True if any bytes came."""

    @abstractmethod
    def _write(self, data: bytearray) -> int:
        """As many as fit now."""

    def _encoded(self, data: bytes) -> bytes:
        return data

    def send(self, data: bytes) -> None:
        if not self.is_open:
            self.unheard_bytes += len(data)
        elif len(self.queued) < MOST_QUEUED_BYTES:
            self.queued += self._encoded(data)
        elif data:
            if self.lost_bytes == self._reported_bytes:
                self.note(f"The reader of {self.url} is too slow, so the board's bytes are being lost.")
            self.lost_bytes += len(data)

    def flush(self) -> None:
        if self.queued:
            del self.queued[: self._write(self.queued)]
            if not self.queued:
                self._report_loss()

    def _closed(self) -> None:
        self.is_open = False
        self.unheard_bytes += len(self.queued)
        self.queued.clear()
        self._report_loss()

    def _report_loss(self) -> None:
        if lost := self.lost_bytes - self._reported_bytes:
            self._reported_bytes = self.lost_bytes
            self.note(f"The reader of {self.url} lost {lost} bytes.")
