"""One direction of a DMA channel, which follows a linked list of descriptors.

A descriptor is three words: sizes and flags, the buffer's address, and the next descriptor's.
"""

import struct
from collections.abc import Callable, Sequence
from typing import NamedTuple

from simulator.cpu32.memory_map import WRITE
from simulator.esp32.peripheral import Peripheral
from simulator.esp32.peripherals.interrupt_flags import InterruptFlags
from simulator.wasm.marking import compiled

_DESCRIPTOR = struct.Struct("<3I")
SIZE_MASK, LENGTH_SHIFT, SUC_EOF, OWNED_BY_DMA = 0xFFF, 12, 1 << 30, 1 << 31
LINK_ADDR = 0xFFFFF
_MOST_EMPTY_DESCRIPTORS = 1024
"""More in a row are taken for a ring that holds nothing."""


class DmaMemory(NamedTuple):
    link_base: int
    """What a link register's 20 bits are added to."""
    ranges: Sequence[range]


class LinkBits(NamedTuple):
    stop: int
    """In the link register. START, RESTART and, on the later chips, PARK are the next bits."""
    done: int
    eof: int
    error: int
    ended: int
    """These four are interrupts. The last is for a list that has run out."""
    has_park: bool = False


class _Link:
    def __init__(
        self,
        owner: Peripheral,
        memory: DmaMemory,
        flags: InterruptFlags,
        bits: LinkBits,
        *,
        link: int,
        eof_descriptor: int,
    ) -> None:
        self._soc, self._bus, self._memory = owner.soc, owner.machine.bus, memory
        self._flags, self._bits = flags, bits
        self.descriptor = owner.state()
        """The address of the one in use, or 0 while the link is idle."""
        self._passed, self._last = owner.state(), owner.state()
        """The bytes of its buffer that are done, and the descriptor before."""
        self.checks_owner, self.writes_back = owner.state(), owner.state()
        """The owner may put bits of its registers here."""
        self.on_start: Callable[[], None] | None = None
        self.LINK = owner.block.register(link, read=self._read_link, write=self._write_link, steady=True)
        self._eof_descriptor = owner.block.register(eof_descriptor)

    @compiled
    def halt(self) -> None:
        self.descriptor.value = 0
        self._passed.value = 0

    @compiled
    def _read_link(self, now: int) -> int:
        is_parked = self._bits.has_park and not self.descriptor.value
        return self.LINK.value | (self._bits.stop << 3 if is_parked else 0)

    def _write_link(self, value: int, now: int) -> None:
        stop = self._bits.stop
        start, restart = stop << 1, stop << 2
        self.LINK.value = value & stop - 1
        if value & (stop | start):
            self.halt()
        if value & start and value & LINK_ADDR:
            self.descriptor.value = self._memory.link_base | value & LINK_ADDR
        elif value & restart and self._last.value and not self.descriptor.value:
            self.descriptor.value = int.from_bytes(self._bus.read_bytes(self._last.value + 8, 4), "little")
        else:
            return
        if self.on_start:
            self.on_start()

    def _reaches(self, address: int, size: int) -> bool:
        is_inside = any(address in each and address + size <= each.stop for each in self._memory.ranges)
        if is_inside and self._bus.linear(address, WRITE) and self._bus.linear(address + size - 1, WRITE):
            return True
        self._soc.listener.note(
            f"DMA was given the address {address:#x}, which it cannot reach, so the transfer has wrong data. "
            "Keep its buffers in RAM that is allocated with MALLOC_CAP_DMA."
        )
        return False

    def _current(self, size_shift: int) -> tuple[int, int, int] | None:
        """The descriptor's first word, and the address and size of what is left of its buffer."""
        address = self.descriptor.value
        if not address:
            return None
        if self._reaches(address, _DESCRIPTOR.size):
            word, buffer, _ = _DESCRIPTOR.unpack(self._bus.read_bytes(address, _DESCRIPTOR.size))
            size, passed = word >> size_shift & SIZE_MASK, self._passed.value
            is_owned = word & OWNED_BY_DMA or not self.checks_owner.value
            if is_owned and (not size or self._reaches(buffer, size)):
                return word, buffer + passed, max(0, size - passed)
        self.halt()
        self._flags.set(self._bits.error)
        return None

    def _close(self, word: int | None, is_eof: bool) -> None:
        """Goes on to the next descriptor, having written `word` back to this one."""
        address = self._last.value = self.descriptor.value
        if word is not None:
            self._bus.write_bytes(address, (word & ~OWNED_BY_DMA).to_bytes(4, "little"))
        if is_eof:
            self._eof_descriptor.value = address
        self.descriptor.value = int.from_bytes(self._bus.read_bytes(address + 8, 4), "little")
        self._passed.value = 0
        self._flags.set(self._bits.done | self._bits.eof * is_eof)


class OutLink(_Link):
    """From memory to a peripheral."""

    def read(self, count: int) -> bytes:
        """The result is short if the list runs out."""
        data, empty = b"", 0
        while len(data) < count and empty < _MOST_EMPTY_DESCRIPTORS:
            part = self.read_buffer(count - len(data))[0]
            data += part
            empty = 0 if part else empty + 1
            if not self.descriptor.value:
                break
        return data

    def read_buffer(self, most: int) -> tuple[bytes, bool]:
        """From one descriptor. With it, whether that ended a frame."""
        current = self._current(LENGTH_SHIFT)
        if not current:
            return b"", False
        word, address, left = current
        data = self._bus.read_bytes(address, min(left, most))
        self._passed.value += len(data)
        if left > most:
            return data, False
        self._close(word if self.writes_back.value else None, bool(word & SUC_EOF))
        if not self.descriptor.value:
            self._flags.set(self._bits.ended)
        return data, bool(word & SUC_EOF)


class InLink(_Link):
    """From a peripheral to memory."""

    def write(self, data: bytes) -> None:
        """What finds no room is lost. A full buffer stays open until more comes or the frame ends."""
        empty = 0
        while data and empty < _MOST_EMPTY_DESCRIPTORS and (current := self._current(0)):
            word, address, room = current
            self._bus.write_bytes(address, data[:room])
            self._passed.value += len(data[:room])
            data, empty = data[room:], 0 if room else empty + 1
            if data:
                self._close(self._with_length(word) & ~SUC_EOF, False)
                if not self.descriptor.value:
                    self._flags.set(self._bits.ended)

    def finish(self) -> None:
        """The frame has ended."""
        if self._passed.value and (current := self._current(0)):
            self._close(self._with_length(current[0]) | SUC_EOF, True)

    def _with_length(self, word: int) -> int:
        return word & ~(SIZE_MASK << LENGTH_SHIFT) | self._passed.value << LENGTH_SHIFT
