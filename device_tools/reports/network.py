"""Puts what happened on a circuit's network into a few lines, for a person or a model."""

from collections.abc import Mapping

from device_tools.support.durations import NS_PER_S
from simulator.circuit.circuit import Circuit

MOST_LINES = 12


def network_counts(circuit: Circuit) -> dict[str, int]:
    kinds = circuit.network.tally.kinds if circuit.has_network else {}
    return {what: each.count for what, each in kinds.items()}


def network_lines(circuit: Circuit, told: Mapping[str, int] | None = None) -> list[str]:
    """Without what was `told`, which is an earlier `network_counts`. Problems are the last to be left out."""
    counts = {what: count - (told or {}).get(what, 0) for what, count in network_counts(circuit).items()}
    kinds = [circuit.network.tally.kinds[what] for what, count in counts.items() if count]
    shown = sorted(kinds, key=lambda each: not each.is_problem)[:MOST_LINES]
    lines = []
    for kind in (each for each in kinds if each in shown):
        times = f"{counts[kind.what]} times, last " * (counts[kind.what] > 1)
        detail = kind.detail and f": {kind.detail}"
        lines.append(f"{kind.what} ({times}at {kind.last_ns / NS_PER_S:.3f} s){detail}")
    return lines + [f"[And {len(kinds) - MOST_LINES} more.]"] * (len(kinds) > MOST_LINES)


def describe_network(circuit: Circuit, told: Mapping[str, int] | None = None) -> list[str]:
    lines = network_lines(circuit, told)
    return ["Network:", *lines] if lines else []
