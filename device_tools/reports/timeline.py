"""Reduces a pin's edges, however many, to a few hundred spans that can be drawn."""

from bisect import bisect_left, bisect_right
from itertools import pairwise
from typing import NamedTuple

from device_tools.simulate.recording import Trace

CELLS = 300
_BUSY_EDGES = 3


class Span(NamedTuple):
    start_ns: int
    end_ns: int
    level: float
    """The share of the time that it is high."""
    is_busy: bool
    """Whether it has more edges than could be told apart."""


def spans_of(trace: Trace, ran_ns: int) -> list[Span]:
    times_ns = trace.times_ns
    end_ns = min(ran_ns, trace.cut_at_ns or ran_ns)
    cell_ns = ran_ns // CELLS + 1
    spans: list[Span] = []
    for start_ns, stop_ns in pairwise([*range(0, end_ns, cell_ns), end_ns]):
        first, last = bisect_right(times_ns, start_ns), bisect_left(times_ns, stop_ns)
        # The neighbours count too, or a signal near the limit would be drawn now one way and now the other.
        before, after = bisect_left(times_ns, start_ns - cell_ns), bisect_left(times_ns, stop_ns + cell_ns)
        is_amid_edges = first - before >= _BUSY_EDGES - 1 and after - last >= _BUSY_EDGES - 1
        if last - first >= _BUSY_EDGES or is_amid_edges:
            low, high = (before, after) if is_amid_edges else (first, last)
            _extend(spans, Span(start_ns, stop_ns, _duty(trace, low, high), True))
        else:
            for count, (from_ns, to_ns) in enumerate(pairwise([start_ns, *times_ns[first:last], stop_ns])):
                _extend(spans, Span(from_ns, to_ns, trace.level_after(first + count), False))
    return spans


def _duty(trace: Trace, first: int, last: int) -> float:
    """Over the whole periods between two edges."""
    edges_ns = trace.times_ns[first : last - (last - first + 1) % 2]
    share = (sum(edges_ns[1::2]) - sum(edges_ns[:-1:2])) / max(1, edges_ns[-1] - edges_ns[0])
    return round(share if trace.level_after(first + 1) else 1 - share, 2)


def _extend(spans: list[Span], span: Span) -> None:
    if spans and (spans[-1].level, spans[-1].is_busy) == (span.level, span.is_busy):
        spans[-1] = spans[-1]._replace(end_ns=span.end_ns)
    else:
        spans.append(span)
