"""What only an ESP32 has."""

import _host
from machine import _number_of

WAKEUP_ALL_LOW, WAKEUP_ANY_HIGH = False, True
HEAP_DATA, HEAP_EXEC = 4, 1
_MISSING = ("Partition", "PCNT", "RMT", "ULP", "gpio_deep_sleep_hold", "idf_heap_info", "idf_task_info")
_MISSING += ("wake_on_gpio", "wake_on_ulp")
globals().update({name: _host.Missing("esp32." + name) for name in _MISSING})

if _host.facts["mcu"] == "esp32":

    def raw_temperature():
        return _host.call("analog.celsius") * 9 // 5 + 32

else:

    def mcu_temperature():
        return _host.call("analog.celsius")


if _host.facts["mcu"] != "esp32c3":

    def wake_on_ext0(pin, level=WAKEUP_ALL_LOW):
        _host.call("power.wake_on", "ext0", [] if pin is None else [_number_of(pin)], bool(level))

    def wake_on_touch(wake):
        _host.call("power.wake_on_touch", bool(wake))

    def wake_on_ext1(pins, level=WAKEUP_ALL_LOW):
        _host.call("power.wake_on", "ext1", [_number_of(pin) for pin in pins or ()], bool(level))


class NVS:
    def __init__(self, namespace):
        _host.call("nvs.check_name", namespace)
        self._namespace = namespace

    def set_i32(self, key, value):
        _host.call("nvs.set_number", self._namespace, key, value)

    def get_i32(self, key):
        return _host.call("nvs.get", self._namespace, key, False)

    def set_blob(self, key, value):
        _host.send("nvs.set_blob", value, self._namespace, key)

    def get_blob(self, key, buffer):
        data = _host.call("nvs.get", self._namespace, key, True)
        if len(data) > len(buffer):
            raise OSError(-4364, "ESP_ERR_NVS_INVALID_LENGTH")
        buffer[: len(data)] = data
        return len(data)

    def erase_key(self, key):
        _host.call("nvs.erase", self._namespace, key)

    def commit(self):
        """Each value is stored as it is set, as in ESP-IDF."""
