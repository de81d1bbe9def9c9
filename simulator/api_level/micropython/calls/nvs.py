"""`esp32.NVS`. It outlasts every reset."""

from simulator.api_level.hardware import nvs
from simulator.api_level.micropython.host_calls import HostCalls

PAGES = 6
"""In the port's partition tables."""


class Calls(HostCalls):
    def setup(self) -> None:
        self._partition: nvs.Partition = self.engine.kept.setdefault("nvs", nvs.Partition(PAGES))

    def check_name(self, name: str) -> None:
        if not isinstance(name, str):
            raise TypeError("can't convert to str implicitly")
        if name and not nvs.is_name(name):
            raise OSError(-4361, "ESP_ERR_NVS_KEY_TOO_LONG")

    def set_blob(self, data: bytes, namespace: str, key: str) -> None:
        self._set(namespace, key, nvs.BLOB, data)

    def set_number(self, namespace: str, key: str, value: int) -> None:
        if not -(2**31) <= value < 2**31:
            raise OverflowError("overflow converting long int to machine word")
        self._set(namespace, key, nvs.I32, value.to_bytes(4, "little", signed=True))

    def get(self, namespace: str, key: str, is_blob: bool) -> int | bytes:
        kind, value = self._partition.get(namespace, key) or (None, b"")
        if kind != (nvs.BLOB if is_blob else nvs.I32):
            raise OSError(-4354, "ESP_ERR_NVS_NOT_FOUND")
        return value if is_blob else int.from_bytes(value, "little", signed=True)

    def erase(self, namespace: str, key: str) -> None:
        if not self._partition.remove(namespace, key):
            raise OSError(-4354, "ESP_ERR_NVS_NOT_FOUND")

    def _set(self, namespace: str, key: str, kind: int, value: bytes) -> None:
        self.check_name(key)
        if not (namespace and key):
            raise OSError(-4358, "ESP_ERR_NVS_INVALID_NAME")
        write_ns = self._partition.put(namespace, key, kind, value)
        if write_ns is None:
            raise OSError(-4357, "ESP_ERR_NVS_NOT_ENOUGH_SPACE")
        self.time.spend(write_ns)
