"""What a sketch knows of its outputs, so that `core/sim/pin_log.c` can write them without a host call."""

from collections.abc import Iterator

from simulator.api_level.sketch.memory import NULL_BYTES

# SimState's `pins_with_edges`, and the logs: for each pin a count, then the times.
_WITH_EDGES_AT = (NULL_BYTES + 64) // 8
_LOGS_AT, _LOG_WORDS = 0xA00000 // 8, 4096


def pins_in(mask: int) -> Iterator[int]:
    while mask:
        yield (mask & -mask).bit_length() - 1
        mask &= mask - 1


class PinLog:
    """The pin writes that the sketch logs without a host call.

    Each mask has a bit for each pin.
    """

    def __init__(self, view: memoryview) -> None:
        self.known = 0
        """Writing the same level again would change nothing."""
        self.logged = 0
        """Nothing answers their edges. Any other host call, or a turn of the circuit, could change that."""
        self.levels = 0
        self._words = view.cast("Q")

    def wrote(self, pin: int, level: int, *, may_log: bool) -> None:
        bit = 1 << pin
        self.known |= bit
        self.logged = self.logged & ~bit | bit * may_log
        self.levels = self.levels & ~bit | bit * level

    def forget(self, pin: int) -> None:
        self.known &= ~(1 << pin)
        self.logged &= ~(1 << pin)

    @property
    def has_edges(self) -> bool:
        return self._words[_WITH_EDGES_AT] != 0

    def take(self) -> Iterator[tuple[int, list[int]]]:
        """Each pin that has changed, with the times of its edges."""
        words = self._words
        pins, words[_WITH_EDGES_AT] = words[_WITH_EDGES_AT] & self.logged, 0
        for pin in pins_in(pins):
            at = _LOGS_AT + pin * _LOG_WORDS
            count, words[at] = min(words[at], _LOG_WORDS - 1), 0
            self.levels ^= count % 2 << pin
            yield pin, words[at + 1 : at + 1 + count].tolist()
