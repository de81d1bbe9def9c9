"""An SPI master on its pins: whole bytes where the circuit takes them, and otherwise edges."""

from collections.abc import Sequence
from typing import NamedTuple

from simulator.cpu32.timeline import TICKS_PER_NS
from simulator.engine import SpiBus
from simulator.esp32.peripherals.gpio_matrix import matrix_of
from simulator.esp32.peripherals.sequenced import Sequenced, Steps
from simulator.wasm.marking import compiled

BUFFER_BYTES = 64
_MOST_QUEUED_BYTES = 512
"""The circuit takes written bytes only when the engine returns."""


class SpiSignals(NamedTuple):
    """Their numbers in the GPIO matrix."""

    clock: int
    miso: int
    mosi: int
    selects: Sequence[int]


class _Route(NamedTuple):
    bus: SpiBus | None
    needs_edges: bool


class SpiLines:
    def __init__(self, master: Sequenced, signals: SpiSignals) -> None:
        self._master, self._soc, self._signals = master, master.soc, signals
        self.mode = self.period = 0
        """0 to 3, and the ticks in one clock."""
        self._route: _Route | None = None
        self._shifter, self._queued = _Shifter(master, signals), 0
        matrix = self._matrix = matrix_of(master.soc)
        for signal in (signals.clock, signals.mosi):
            matrix.claim_output(signal)
        for signal in signals.selects:
            matrix.claim_output(signal, idle=1)
        for signal in (signals.miso, signals.mosi):
            matrix.claim_input(signal)
        matrix.on_routing.append(self._forget_route)

    def shift(self, data: bytes, bits: int) -> Steps[bytes]:
        """Sends the first `bits` of `data`, highest first, and gives as many from MISO."""
        bus, needs_edges = self._route = self._route or self._find_route()
        if needs_edges or (bus and bits % 8):
            return (yield from self._by_edges(data, bits, self._signals.miso))
        yield bits * self.period
        now, mode = self._master.now, self.mode
        at_ns = now // TICKS_PER_NS
        if bus and bus.answers:
            self._soc.report(now)
            self._soc.machine.stop(now)
            return bytes([bus.exchange(at_ns, byte, mode) for byte in data])
        if bus:
            for byte in data:
                bus.write(at_ns, byte, mode)
            self._queued += len(data)
            if self._queued >= _MOST_QUEUED_BYTES:
                self._queued = 0
                self._soc.machine.stop(now)
        return bytes([0xFF * self._matrix.level(self._signals.miso)]) * len(data)

    def listen(self, bits: int) -> Steps[bytes]:
        """Lets go of MOSI and reads from it, as a bus of three wires does."""
        mosi = self._signals.mosi
        self._matrix.enable_output(mosi, 0, self._master.now)
        data = yield from self._by_edges(bytes(-(-bits // 8)), bits, mosi)
        self._matrix.enable_output(mosi, 1, self._master.now)
        return data

    def _forget_route(self, now: int) -> None:
        self._route = None

    def _find_route(self) -> _Route:
        matrix, signals, listener = self._matrix, self._signals, self._soc.listener
        clocks, outputs = matrix.output_pins(signals.clock), matrix.output_pins(signals.mosi)
        miso = matrix.input_pin(signals.miso)
        if miso in outputs:
            return _Route(None, True)
        is_inverted = matrix.is_input_inverted(signals.miso) or any(
            map(matrix.is_output_inverted, (signals.clock, signals.mosi))
        )
        bus = None
        if len(clocks) == 1 and len(outputs) <= 1 and not is_inverted:
            bus = listener.spi_bus(clocks[0], outputs[0] if outputs else None, miso)
        return _Route(bus, not bus and any(map(listener.is_wired, (*clocks, *outputs))))

    def _by_edges(self, data: bytes, bits: int, source: int) -> Steps[bytes]:
        return self._shifter.shift(data, bits, source, self.mode, self.period)


class _Shifter:
    """Makes the edges of up to 64 bytes. Each bit that it samples replaces the one that it sent."""

    def __init__(self, master: Sequenced, signals: SpiSignals) -> None:
        self._master, self._signals, self._matrix = master, signals, matrix_of(master.soc)
        self._bytes = master.machine.memory.array(BUFFER_BYTES, 1)
        self._source, self._mode, self._half_period = master.state(), master.state(), master.state()
        self._halves, self._last_half = master.state(), master.state()
        self._timer = master.event(self._next_half)

    def shift(self, data: bytes, bits: int, source: int, mode: int, period: int) -> Steps[bytes]:
        self._bytes.view[: len(data)] = memoryview(data)
        self._source.value, self._mode.value, self._half_period.value = source, mode, period // 2
        self._halves.value, self._last_half.value = 0, 2 * bits
        self._next_half(self._master.now)
        yield from self._master.until(lambda: self._halves.value > self._last_half.value)
        # The rest of a last byte that is not whole was not received.
        self._bytes[len(data) - 1] &= 0xFF << -bits % 8
        return self._bytes.view[: len(data)].tobytes()

    @compiled
    def _next_half(self, now: int) -> None:
        half = self._halves.value
        self._halves.value = half + 1
        level = self._mode.value >> 1
        if half == self._last_half.value:
            self._matrix.drive(self._signals.clock, level, now)
            self._master.wake(now)
            return
        index = half >> 4
        place = 7 - (half >> 1 & 7)
        if half & 1:
            seen = self._matrix.level(self._source.value)
            self._bytes[index] = self._bytes[index] & ~(1 << place) | seen << place
        self._matrix.drive(self._signals.clock, level ^ (self._mode.value ^ half) & 1, now)
        if not half & 1:
            self._matrix.drive(self._signals.mosi, self._bytes[index] >> place & 1, now)
        self._timer.schedule(now + self._half_period.value)
