"""A chip with no ROM in a real circuit, and the addresses that the tests of its buses need."""

from typing import NamedTuple

from simulator.engine import Drive
from tests.circuits import wire
from tests.simulator.esp32.rig import Esp32Rig

OPEN_DRAIN = 1 << 2


class Facts(NamedTuple):
    gpio: int
    io_mux: int
    ram: int


FACTS = {
    "esp32": Facts(0x3FF44000, 0x3FF49000, 0x3FFB0000),
    "esp32-c3": Facts(0x60004000, 0x60009000, 0x3FC90000),
    "esp32-s3": Facts(0x60004000, 0x60009000, 0x3FC90000),
}


class BusRig(Esp32Rig):
    """In `wires`, as `tests.circuits.wire` takes them, the board is `b`. Each of `powered` gets 3.3 V."""

    def __init__(self, board, parts=None, wires="", program=None, powered=""):
        wires += "".join(f" b:3V3={each}:VCC b:GND={each}:GND" for each in powered.split())
        chains = [
            "=".join(board + end[1:] if end.startswith("b:") else end for end in chain.split("="))
            for chain in wires.split()
        ]
        self.board, self.facts = board, FACTS[board]
        self.circuit = wire(parts or {}, " ".join(chains), board)

        def make_engine(listener):
            Esp32Rig.__init__(self, board, program, listener=listener)
            return self.engine

        self.circuit.boards[0].install(make_engine)
        self.circuit.boards[0].on_serial.append(self.serial_sent)

    def run_until(self, at_ns):
        self.circuit.run_until(at_ns)
        return self

    def write(self, address, value):
        """The circuit hears of it at once, as it would from a running chip."""
        super().write(address, value)
        self.soc.report(self.machine.now())

    def state(self, part):
        return self.circuit.part(part).state()

    def route(self, pad, output=None, source=None, *, is_open_drain=False):
        """Joins a pad to an output signal, an input signal or both, through the matrix."""
        spec, gpio = self.soc.pads.spec, self.facts.gpio
        self.write(gpio + spec.PIN + 4 * pad, OPEN_DRAIN * is_open_drain)
        if output is not None:
            self.write(gpio + spec.FUNC_OUT_SEL_CFG + 4 * pad, output)
        if source is not None:
            self.write(gpio + spec.FUNC_IN_SEL_CFG + 4 * source, 2 << spec.count.bit_length() | pad)
        pull_up, input_enable = is_open_drain << 8, 1 << 9
        self.write(
            self.facts.io_mux + spec.mux_offsets[pad], spec.gpio_function << 12 | pull_up | input_enable
        )

    def watch(self, pad):
        """A list that gets the time and level of each edge that the chip makes on the pad from now on."""
        edges, pin = [], self.circuit.boards[0].chip_pins[f"GPIO{pad}"]
        take = pin.changed

        def record(changes):
            edges.extend((at_ns, int(drive != Drive.LOW)) for at_ns, drive in zip(*changes, strict=True))
            take(changes)

        pin.changed = record
        return edges

    def wait_until(self, condition, step_us=1, most_us=20_000):
        """Gives the microseconds that it took."""
        for passed in range(0, most_us, step_us):
            if condition():
                return passed
            self.run_us(step_us)
        raise AssertionError("It never happened.")
