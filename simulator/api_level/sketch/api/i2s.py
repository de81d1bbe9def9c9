"""I2S with nothing wired to it: data moves at the sample rate, one DMA buffer at a time."""

from dataclasses import dataclass

from simulator.api_level.sketch.host import Api, BootContext, Signed
from simulator.api_level.sketch.pads import Pads

OK, INVALID_ARG, INVALID_STATE, TIMEOUT = 0, 0x102, 0x103, 0x107
MOST_BUFFER_BYTES = 4092
ANY_PORT = 2


@dataclass
class Channel:
    is_master: bool
    buffers: int
    buffer_frames: int
    rate_hz: int = 0
    frame_bytes: int = 0
    started_at_ns: int | None = None
    buffers_taken: int = 0
    bytes_left: int = 0
    """In the buffer that was taken last."""


class I2s(Api):
    """A channel's number is 1 + 2 * port for sending, and the next for receiving."""

    def __init__(self, boot: BootContext) -> None:
        super().__init__(boot)
        self._channels: dict[int, Channel] = {}

    def open(self, port: int, sends: bool, receives: bool, is_master: bool, buffers: int, frames: int) -> int:
        """Gives the port, or -1 if none is free."""
        for each in range(2 if self.engine.board.mcu in ("esp32", "esp32s3") else 1):
            numbers = [2 * each + 1] * sends + [2 * each + 2] * receives
            if port in (each, ANY_PORT) and self._channels.keys().isdisjoint(numbers):
                self._channels |= {number: Channel(is_master, buffers, frames) for number in numbers}
                return each
        return -1

    def close(self, number: int) -> int:
        if error := self._unless_stopped(number):
            return error
        del self._channels[number]
        self.boot.api(Pads).release_all(_owner(number))
        return OK

    def take_pin(self, number: int, pin: Signed, as_output: bool) -> bool:
        return pin < 0 or self.boot.api(Pads).claim(pin, _owner(number), as_output=as_output) is not None

    def set_rate(self, number: int, rate_hz: int) -> int:
        if error := self._unless_stopped(number) or (OK if rate_hz else INVALID_ARG):
            return error
        self._channels[number].rate_hz = rate_hz
        return OK

    def set_frame(self, number: int, bits: int, slots: int) -> int:
        if error := self._unless_stopped(number) or (OK if bits and slots else INVALID_ARG):
            return error
        # The first ESP32 keeps samples in whole 16-bit words.
        sample_bytes = (bits + 15) // 16 * 2 if self.engine.board.mcu == "esp32" else (bits + 7) // 8
        self._channels[number].frame_bytes = sample_bytes * slots
        return OK

    def start(self, number: int) -> int:
        if error := self._unless_stopped(number):
            return error
        channel = self._channels[number]
        if not (channel.rate_hz and channel.frame_bytes):
            return INVALID_STATE
        self.boot.warn(
            "Sound over I2S is not simulated: reading gives silence, writing only takes its time, "
            "and the pins carry no signal."
        )
        channel.started_at_ns, channel.buffers_taken, channel.bytes_left = self.time.now_ns, 0, 0
        return OK

    def stop(self, number: int) -> int:
        error = self._unless_stopped(number)
        if error != INVALID_STATE:
            return error or INVALID_STATE
        self._channels[number].started_at_ns = None
        return OK

    def transfer(self, number: int, size: int, moved_at: int, timeout_ms: int) -> int:
        """Waits for `size` bytes to move, and stores how many did. The timeout is for each buffer."""
        self.memory.pack("<I", moved_at, 0)
        channel = self._channels.get(number)
        if channel is None:
            return INVALID_ARG
        if channel.started_at_ns is None:
            self.boot.wait_for(bool, timeout_ms * 10**6)
            return INVALID_STATE
        moved = 0
        while moved < size and (channel.bytes_left or self._take_buffer(channel, timeout_ms * 10**6)):
            step = min(size - moved, channel.bytes_left)
            channel.bytes_left -= step
            moved += step
        self.memory.pack("<I", moved_at, moved)
        return OK if moved == size else TIMEOUT

    def _take_buffer(self, channel: Channel, timeout_ns: int) -> bool:
        if channel.started_at_ns is None:
            return False
        frames = min(channel.buffer_frames, MOST_BUFFER_BYTES // channel.frame_bytes)
        period_ns = frames * 1e9 / channel.rate_hz
        elapsed_ns = self.time.now_ns - channel.started_at_ns
        # The driver's queue holds all buffers but one, and drops the oldest.
        taken = 1 + max(channel.buffers_taken, int(elapsed_ns / period_ns) - (channel.buffers - 1))
        wait_ns = round(taken * period_ns) - elapsed_ns
        # Nothing gives a slave its clock.
        if wait_ns > timeout_ns or not channel.is_master:
            self.boot.wait_for(bool, timeout_ns)
            return False
        if wait_ns > 0:
            self.boot.sleep(wait_ns)
        channel.buffers_taken, channel.bytes_left = taken, frames * channel.frame_bytes
        return True

    def _unless_stopped(self, number: int) -> int:
        if number not in self._channels:
            return INVALID_ARG
        return OK if self._channels[number].started_at_ns is None else INVALID_STATE


def _owner(number: int) -> str:
    return f"I2S{(number - 1) // 2} {'TX' if number % 2 else 'RX'}"
