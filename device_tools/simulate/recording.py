"""Records the levels on a board's pins in bounded memory, and writes them as a VCD file."""

import heapq
import io
import re
from array import array
from collections.abc import Iterator, Sequence
from pathlib import Path

from device_tools.support.output_files import output_file
from simulator.circuit.circuit import Circuit
from simulator.circuit.nets import Pin

MOST_EDGES = 500_000
"""For each pin. It is 8 minutes of analogWrite."""


class Trace:
    """One pin's edges. They alternate, so only their times are kept."""

    def __init__(self, pin: Pin) -> None:
        self.pin = pin
        self.first_level = pin.level
        self.floated_at_first = pin.volts is None
        self.times_ns = array("q")
        self.cut_at_ns: int | None = None
        """The time of the first edge that found no room."""
        pin.net.listeners.append(self._take)

    def _take(self, times_ns: Sequence[int], levels: bytes) -> None:
        if self.cut_at_ns is None:
            room = MOST_EDGES - len(self.times_ns)
            self.times_ns.extend(times_ns[:room])
            if len(times_ns) > room:
                self.cut_at_ns = times_ns[room]

    def level_after(self, edges: int) -> int:
        return self.first_level ^ (edges & 1)


class Recording:
    """The edges on all of a board's pins during a run. Make it before the circuit runs."""

    def __init__(self, circuit: Circuit) -> None:
        self._circuit = circuit
        self._traces = [Trace(each.pin) for board in circuit.boards for each in board.chip_pins.values()]

    @property
    def traces(self) -> list[Trace]:
        """Without the pins that were never seen driven or pulled."""
        return [
            each
            for each in self._traces
            if each.times_ns or not each.floated_at_first or each.pin.volts is not None
        ]

    def write_vcd(self, path: Path) -> list[str]:
        """Gives a note for each pin that is not there in full."""
        from vcd import VCDWriter

        traces = self.traces
        with output_file(path, "vcd") as file, io.TextIOWrapper(file, "utf-8", newline="\n") as text:
            writer = VCDWriter(text, timescale="1 ns", date="", version="aily-lex")
            variables = [
                writer.register_var(
                    [re.sub(r"\W", "_", each.pin.part.id) or "_"], each.pin.name, "wire", 1, each.first_level
                )
                for each in traces
            ]
            at_ns = 0
            for at_ns, index, _, level in heapq.merge(*map(_changes, range(len(traces)), traces)):
                writer.change(variables[index], at_ns, level)
            writer.close(max(at_ns, self._circuit.now_ns))
        hidden = [
            f"{path} lacks the traffic of the bus that {each.pin} clocks. "
            "To see it, wire a wokwi-logic-analyzer to that pin."
            for each in self._traces
            if each.pin.net.hid_edges
        ]
        return hidden + [
            f"{path} has only the first {MOST_EDGES} edges of {each.pin}, and x after them."
            for each in traces
            if each.cut_at_ns is not None
        ]


def _changes(index: int, trace: Trace) -> Iterator[tuple[int, int, int, int | str]]:
    for count, at_ns in enumerate(trace.times_ns, start=1):
        yield at_ns, index, count, trace.level_after(count)
    if trace.cut_at_ns is not None:
        yield trace.cut_at_ns, index, MOST_EDGES + 1, "x"
