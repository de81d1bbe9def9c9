"""`esp32.NVS`. It outlasts every reset."""

from simulator.api_level.micropython.calls import HostCalls

CAPACITY_BYTES, _ENTRY_BYTES, _MOST_NAME_BYTES = 5 * 4032, 32, 15


class Calls(HostCalls):
    def setup(self) -> None:
        self._values: dict[tuple[str, str], int | bytes] = self.engine.kept.setdefault("nvs", {})

    def set_blob(self, data: bytes, namespace: str, key: str) -> None:
        self._set(namespace, key, data)

    def set_number(self, namespace: str, key: str, value: int) -> None:
        if not -(2**31) <= value < 2**31:
            raise OverflowError("overflow converting long int to machine word")
        self._set(namespace, key, int(value))

    def get(self, namespace: str, key: str, is_blob: bool) -> int | bytes:
        value = self._values.get((namespace, key))
        if value is None or isinstance(value, bytes) != is_blob:
            raise OSError(-4354, "ESP_ERR_NVS_NOT_FOUND")
        return value

    def erase(self, namespace: str, key: str) -> None:
        if self._values.pop((namespace, key), None) is None:
            raise OSError(-4354, "ESP_ERR_NVS_NOT_FOUND")

    def _set(self, namespace: str, key: str, value: int | bytes) -> None:
        if not (isinstance(namespace, str) and isinstance(key, str)):
            raise TypeError("can't convert to str implicitly")
        if max(len(namespace.encode()), len(key.encode())) > _MOST_NAME_BYTES:
            raise OSError(-4361, "ESP_ERR_NVS_KEY_TOO_LONG")
        values = {**self._values, (namespace, key): value}.values()
        if (
            sum(_ENTRY_BYTES + (len(each) if isinstance(each, bytes) else 0) for each in values)
            > CAPACITY_BYTES
        ):
            raise OSError(-4357, "ESP_ERR_NVS_NOT_ENOUGH_SPACE")
        self._values[namespace, key] = value
