"""The Engine's main serial port, which is UART0 and the USB serial port together.

The ROM and ESP-IDF print the same text on both, and it is shown once. Input goes to the port that firmware
listens on.
"""

from collections.abc import Callable
from typing import Protocol

from simulator.cpu32.machine import Machine
from simulator.cpu32.timeline import NEVER, TICKS_PER_SECOND

_ECHO_TICKS = TICKS_PER_SECOND // 50
"""Text that comes after so long a silence on both ports repeats nothing."""
_MOST_UNMATCHED = 4096
_LONGEST_LINE = 400
_SETTLING_TICKS = TICKS_PER_SECOND // 500
"""A driver empties the FIFO just after it has enabled its interrupt. So input waits for this long."""
_NEWLINE = ord("\n")


class Port(Protocol):
    def unsent(self) -> bytes:
        """What firmware has written that has yet to leave."""

    def is_listening(self) -> bool:
        """Whether its receive interrupt is enabled."""

    def take_input(self, backlog: bytearray, now: int) -> int:
        """Receives from the start of the backlog, and gives the time when it can take more."""

    def input_ticks(self) -> int:
        """How long the first input takes to arrive."""


class _Stream:
    """One port's output."""

    def __init__(self, port: Port) -> None:
        self.port = port
        self.unmatched = bytearray()
        """What was shown from it, and has not come from the other port."""
        self.held = bytearray()
        """What is so far the start of a line that the other port has shown."""
        self.has_printed = False


class Console:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self.on_line: list[Callable[[str, int], None]] = []
        self.had_input = False
        self._streams: dict[Port, _Stream] = {}
        self._shown, self._line, self._backlog = bytearray(), bytearray(), bytearray()
        self._endings, self._alerts_when_idle = b"", False
        self._last_at = 0
        self._may_poll = False
        self._receiver: Port | None = None
        self._silence = machine.event(self._forget, lasting=True)
        self._input = machine.event(self._feed, lasting=True)

    def attach(self, port: Port) -> None:
        """UART0 comes first."""
        self._streams[port] = _Stream(port)

    # Output

    def sent(self, port: Port, data: bytes, now: int) -> None:
        if now - self._last_at > _ECHO_TICKS:
            self._forget(now)
        self._last_at = now
        own = self._streams[port]
        own.has_printed = True
        other = next((each for each in self._streams.values() if each is not own and each.unmatched), None)
        if other:
            for byte in data:
                self._match(own, other, byte, now)
            self._silence.schedule(now + _ECHO_TICKS if own.held else NEVER)
        else:
            self._show(own, bytes(own.held) + data, now)
        if self._alerts_when_idle and not self.unsent():
            self._machine.stop(now)

    def _match(self, own: _Stream, other: _Stream, byte: int, now: int) -> None:
        own.held.append(byte)
        start = (b"\n" + other.unmatched).find(b"\n" + own.held)
        if start < 0:
            self._show(own, bytes(own.held), now)
        elif byte == _NEWLINE or start + len(own.held) == len(other.unmatched):
            del other.unmatched[: start + len(own.held)]
            own.held.clear()
            own.unmatched.clear()

    def _forget(self, now: int) -> None:
        for each in self._streams.values():
            self._show(each, bytes(each.held), now)
            each.unmatched.clear()

    def _show(self, stream: _Stream, data: bytes, now: int) -> None:
        stream.held.clear()
        stream.unmatched += data
        del stream.unmatched[:-_MOST_UNMATCHED]
        self._shown += data
        for byte in data:
            if byte in self._endings:
                self._machine.stop(now)
            if byte == _NEWLINE:
                line, self._line = self._line.decode(errors="replace").strip(), bytearray()
                for each in self.on_line:
                    each(line, now)
            elif len(self._line) < _LONGEST_LINE:
                self._line.append(byte)

    def unsent(self) -> bytes:
        """About what is yet to be shown, of all that firmware has written."""
        waiting = b""
        for stream in self._streams.values():
            text = bytes(stream.held) + stream.port.unsent()
            others = (bytes(each.unmatched) for each in self._streams.values() if each is not stream)
            if not any(text in each for each in (waiting, *others)):
                waiting += text
        return waiting

    def unsent_lines(self) -> list[str]:
        return (self._line + self.unsent()).decode(errors="replace").splitlines()

    def take_shown(self) -> bytes:
        data, self._shown = bytes(self._shown), bytearray()
        return data

    def set_alerts(self, endings: bytes, idle: bool) -> None:
        self._endings, self._alerts_when_idle = endings, idle

    # Input

    def restart(self) -> None:
        """The chip boots. Input waits for the program."""
        self._may_poll = self.had_input = False
        self._receiver = None

    def program_began(self, *, may_poll: bool) -> None:
        """A program that may poll gets input although it has enabled no interrupt."""
        self._may_poll = may_poll
        for each in self._streams.values():
            each.has_printed = False

    def queue_input(self, data: bytes, now: int) -> None:
        if data and not self._backlog:
            self._receiver = self._choose_receiver()
            delay = self._receiver.input_ticks() if self._receiver else _SETTLING_TICKS
            self._input.schedule(now + delay)
        self._backlog += data

    def _choose_receiver(self) -> Port | None:
        streams = list(self._streams.values())
        listening = [each for each in reversed(streams) if each.port.is_listening()]
        polled = [*(each for each in streams if each.has_printed), *streams] if self._may_poll else []
        return next((each.port for each in (*listening, *polled)), None)

    def _feed(self, now: int) -> None:
        if self._receiver:
            self.had_input = True
            following = self._receiver.take_input(self._backlog, now)
        else:
            self._receiver, following = self._choose_receiver(), now + _SETTLING_TICKS
        self._input.schedule(following if self._backlog else NEVER)
