"""What the firmware times in C: `time_pulse_us`, `bitstream`, and the DHT and 1-Wire protocols."""

from simulator.api_level.hardware.pulses import await_level
from simulator.api_level.micropython.calls import pins
from simulator.api_level.micropython.host_calls import ErrnoError, HostCalls

US = 1000
_DHT_BITS, _DHT_LONGEST_ZERO_US = 40, 48
# Of a 1-Wire slot, in µs: the low at its start, until the line is sampled or let go, and the rest.
_RESET_US, _READ_US, _WRITE_US = (480, 70, 410), (6, 9, 55), (6, 54, 10)


class Calls(HostCalls):
    def setup(self) -> None:
        self._pins = self.runtime.calls(pins.Calls)

    def _await(self, pin: pins.PinId, level: int, timeout_us: int) -> bool:
        return await_level(self.time, self._pins.gpio(pin), level, timeout_us * US, self.runtime.block)

    def time_pulse(self, pin: pins.PinId, level: int, timeout_us: int) -> int:
        if not self._await(pin, bool(level), timeout_us):
            return -2
        start_ns = self.time.now_ns
        return round((self.time.now_ns - start_ns) / US) if self._await(pin, not level, timeout_us) else -1

    def bitstream(self, data: bytes, pin: pins.PinId, encoding: int, timing_ns: list[int]) -> None:
        if encoding:
            raise ValueError("encoding")
        if len(timing_ns) != 4 or not all(type(each) is int and each > 0 for each in timing_ns):
            raise ValueError("the timing must be four times in nanoseconds")
        pulses = {"0": timing_ns[:2], "1": timing_ns[2:]}
        durations_ns = [each for bit in "".join(map("{:08b}".format, data)) for each in pulses[bit]]
        if durations_ns and (self.port.is_esp32 or self._pins.setting(pin).mode == "out"):
            ends_at_ns = self._pins.gpio(pin).send_pulses(1, durations_ns[:-1])
            self.time.wait_until(ends_at_ns + durations_ns[-1], or_news=False)
            self._pins.init(self._pins.number(pin), "out", None, False)

    def _pull(self, pin: pins.PinId, level: int, duration_ns: int) -> None:
        self._pins.init(self._pins.number(pin), "open", None, bool(level))
        self.time.spend(duration_ns)

    def dht_start(self, pin: pins.PinId, level: int) -> None:
        self._pull(pin, level, 0)

    def dht_read(self, pin: pins.PinId) -> bytes:
        self._pull(pin, 1, 10 * US)
        if not self._await(pin, 0, 100) or self.time_pulse(pin, 1, 150) < 0:
            raise ErrnoError("ETIMEDOUT")
        bits = 0
        for _ in range(_DHT_BITS):
            if (high_us := self.time_pulse(pin, 1, 100)) < 0:
                raise ErrnoError("ETIMEDOUT")
            bits = bits << 1 | (high_us > _DHT_LONGEST_ZERO_US)
        return bits.to_bytes(_DHT_BITS // 8)

    def _slot(self, pin: pins.PinId, level: int, timing_us: tuple[int, int, int]) -> int:
        self._pull(pin, 0, timing_us[0] * US)
        self._pull(pin, level, timing_us[1] * US)
        seen = self._pins.gpio(pin).level
        self._pull(pin, 1, timing_us[2] * US)
        return seen

    def one_wire_reset(self, pin: pins.PinId) -> bool:
        return not self._slot(pin, 1, _RESET_US)

    def one_wire_read(self, pin: pins.PinId, bits: int) -> int:
        return sum(self._slot(pin, 1, _READ_US) << place for place in range(bits))

    def one_wire_write(self, pin: pins.PinId, bits: int, value: int) -> None:
        for place in range(bits):
            self._slot(pin, value >> place & 1, _WRITE_US)
