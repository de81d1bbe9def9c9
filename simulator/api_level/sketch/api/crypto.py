"""The digests and Base64 behind mbedtls's calls."""

import base64
import binascii
import hashlib
import hmac
from itertools import count
from typing import Protocol

from simulator.api_level.sketch.host import Api, BootContext


class Digest(Protocol):
    def update(self, data: bytes, /) -> None: ...
    def digest(self) -> bytes: ...


class Crypto(Api):
    def __init__(self, boot: BootContext) -> None:
        super().__init__(boot)
        self._running: dict[int, Digest] = {}
        self._handles = count(1)

    def start(self, name: str, key: bytes, is_keyed: bool) -> int:
        handle = next(self._handles)
        self._running[handle] = hmac.new(key, digestmod=name) if is_keyed else hashlib.new(name)
        return handle

    def update(self, handle: int, data: bytes) -> bool:
        if running := self._running.get(handle):
            running.update(data)
        return running is not None

    def finish(self, handle: int, address: int) -> bool:
        if running := self._running.pop(handle, None):
            self.memory.write(address, running.digest())
        return running is not None

    def base64(self, data: bytes, encodes: bool, address: int, room: int) -> int:
        """The result's size, or -1 for bad text. It is written only if it fits."""
        try:
            text = data.replace(b"\r", b"").replace(b"\n", b"")
            result = base64.b64encode(data) if encodes else base64.b64decode(text, validate=True)
        except binascii.Error:
            return -1
        if result and len(result) <= room:
            self.memory.write(address, result)
        return len(result)
