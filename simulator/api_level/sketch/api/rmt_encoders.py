"""Gathers the symbols that ESP-IDF's RMT encoders make, until they are sent."""

from collections import defaultdict
from functools import cache

from simulator.api_level.sketch.api.rmt import Rmt
from simulator.api_level.sketch.host import Api, BootContext


class RmtEncoders(Api):
    def __init__(self, boot: BootContext) -> None:
        super().__init__(boot)
        self._symbols: dict[int, bytes] = defaultdict(bytes)

    def add_symbols(self, pin: int, symbols: bytes) -> None:
        self._symbols[pin] += symbols

    def add_bytes(self, pin: int, data: bytes, zero: int, one: int, is_msb_first: bool) -> None:
        """`zero` and `one` are the symbols for a bit."""
        self._symbols[pin] += b"".join(map(_symbols_by_byte(zero, one, is_msb_first).__getitem__, data))

    def send(self, pin: int) -> bool:
        return self.boot.api(Rmt).send(pin, self._symbols.pop(pin, b""))


@cache
def _symbols_by_byte(zero: int, one: int, is_msb_first: bool) -> list[bytes]:
    bits = (zero.to_bytes(4, "little"), one.to_bytes(4, "little"))
    places = range(7, -1, -1) if is_msb_first else range(8)
    return [b"".join(bits[byte >> place & 1] for place in places) for byte in range(256)]
