"""The limits of size and time on one streamed response."""

from collections.abc import AsyncGenerator, AsyncIterator
from time import monotonic

# httpx's default is 5 s. A model that thinks, or loads on a laptop, is silent for minutes.
SILENCE_TIMEOUT_S = 600.0
REPLY_TIMEOUT_S = 3600.0
MOST_EVENT_MIB = 8
MOST_STREAM_MIB = 256
"""Each token comes in an event of a few hundred bytes."""

_MIB = 2**20


class LimitPassed(Exception):
    """Its text says what the server did."""


class ReplyLimits:
    """Counts a response's bytes and seconds. Keep-alive comments are not events, so they count as silence."""

    def __init__(self) -> None:
        self._started_s = self._event_s = monotonic()
        self._stream_bytes = self._event_bytes = 0

    def note_event(self) -> None:
        self._event_s, self._event_bytes = monotonic(), 0

    async def within(self, pieces: AsyncIterator[bytes]) -> AsyncGenerator[bytes, None]:
        async for piece in pieces:
            self._stream_bytes += len(piece)
            self._event_bytes += len(piece)
            if self._event_bytes > MOST_EVENT_MIB * _MIB:
                raise LimitPassed(f"sent more than {MOST_EVENT_MIB} MiB in one piece")
            if self._stream_bytes > MOST_STREAM_MIB * _MIB:
                raise LimitPassed(f"sent more than {MOST_STREAM_MIB} MiB in one reply")
            if monotonic() - self._event_s > SILENCE_TIMEOUT_S:
                raise LimitPassed(f"kept the connection open but said nothing for {SILENCE_TIMEOUT_S:g} s")
            if monotonic() - self._started_s > REPLY_TIMEOUT_S:
                raise LimitPassed(f"did not end its reply in {REPLY_TIMEOUT_S:g} s")
            yield piece
