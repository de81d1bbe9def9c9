"""An ESP32 rig with the steps that ESP-IDF's drivers take on pins, and a bare C3 program in a circuit."""

from itertools import pairwise
from typing import NamedTuple

from simulator.boards.catalog import find_board
from simulator.circuit.diagram import Diagram, PartEntry
from simulator.engine import Drive, Outside
from simulator.esp32.engine import Esp32Engine
from simulator.parts.assemble import assemble
from tests.simulator.esp32.rig import Esp32Rig, c3_program

OPEN = Outside(0, 3.3, 0, floats=True)
PULL_DOWN, PULL_UP, INPUT = 1 << 7, 1 << 8, 1 << 9


class Addresses(NamedTuple):
    gpio: int
    io_mux: int
    pin: int
    in_sel: int
    out_sel: int
    gpio_function: int
    through_matrix: int
    gpio_signal: int


ADDRESSES = {
    "esp32": Addresses(0x3FF44000, 0x3FF49000, 0x88, 0x130, 0x530, 2, 0x80, 256),
    "esp32-c3": Addresses(0x60004000, 0x60009000, 0x74, 0x154, 0x554, 1, 0x40, 128),
    "esp32-s3": Addresses(0x60004000, 0x60009000, 0x74, 0x154, 0x554, 1, 0x80, 256),
}
ESP32_MUX = {2: 0x40, 4: 0x48, 5: 0x6C, 6: 0x60, 17: 0x50, 18: 0x70, 19: 0x74, 33: 0x20, 34: 0x14}


class PinRig(Esp32Rig):
    def __init__(self, board, program=None):
        super().__init__(board, program)
        self.board, self.at = board, ADDRESSES[board]

    def gpio(self, offset, value):
        self.write(self.at.gpio + offset, value)

    def mux(self, pad, flags=0, function=None):
        offset = ESP32_MUX[pad] if self.board == "esp32" else 4 + 4 * pad
        function = self.at.gpio_function if function is None else function
        self.write(self.at.io_mux + offset, function << 12 | flags)

    def set_pin(self, pad, value):
        self.gpio(self.at.pin + 4 * pad, value)

    def route_out(self, pad, signal, flags=0):
        self.gpio(self.at.out_sel + 4 * pad, signal | flags * 2 * self.at.gpio_signal)
        self.mux(pad, INPUT)

    def route_in(self, pad, signal, inverted=False):
        self.mux(pad, INPUT)
        self.gpio(
            self.at.in_sel + 4 * signal, pad | self.at.through_matrix | inverted * self.at.through_matrix // 2
        )

    def drive(self, pad) -> Drive:
        self.run_us(1)
        changes = self.trace[f"GPIO{pad}"]
        return Drive(changes[-1][1]) if changes else Drive.FLOATING

    def level(self, pad) -> int:
        return self.read(self.at.gpio + 0x3C + 4 * (pad // 32)) >> pad % 32 & 1

    def put(self, pad, level, lasting_us=1):
        self.hold(f"GPIO{pad}", 3.3 * level)
        self.run_us(lasting_us)

    def pulses(self, pad) -> list[tuple[int, int]]:
        """Each whole pulse since the pin first went high: its level, and its nanoseconds."""
        changes = self.trace[f"GPIO{pad}"]
        first = [drive for _, drive in changes].index(Drive.HIGH)
        return [(drive & 1, end - start) for (start, drive), (end, _) in pairwise(changes[first:])]


PIN_PRELUDE = r"""
#define GPIO(offset) REG(0x60004000 + (offset))
#define RESULT(n) REG(0x3FCA0000 + 4 * (n))
static void as_gpio(u32 pad, u32 flags) { REG(0x60009004 + 4 * pad) = 1 << 12 | flags; }
static void route_out(u32 pad, u32 signal) { GPIO(0x554 + 4 * pad) = signal; as_gpio(pad, 0x200); }
__attribute__((noinline)) static u32 level(u32 pad) { return GPIO(0x3C) >> pad & 1; }
"""


def pin_program(main, declarations=""):
    return c3_program(main, PIN_PRELUDE + declarations)


def results(engine, count) -> list[int]:
    data = engine.soc.machine.bus.read_bytes(0x3FCA0000, 4 * count)
    return memoryview(data).cast("I").tolist()


def c3_circuit(part_type, attributes, wires, program):
    """The part is `p`. Each wire is the board's pin and the part's."""
    board = find_board("esp32-c3")
    parts = (PartEntry("esp", board.part_types[0]), PartEntry("p", part_type, attributes))
    circuit = assemble(Diagram(parts, tuple((f"esp:{own}", f"p:{other}") for own, other in wires)), board)
    circuit.boards[0].install(lambda listener: Esp32Engine(board, listener, rom=program, flash=b""))
    return circuit
