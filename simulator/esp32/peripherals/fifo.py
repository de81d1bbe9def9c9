"""A queue of bytes in a peripheral."""

from simulator.esp32.peripheral import Peripheral
from simulator.wasm.marking import compiled


class Fifo:
    def __init__(self, owner: Peripheral, size: int) -> None:
        self._size, self._bytes = size, owner.machine.memory.array(size, 1)
        self.first, self.count = owner.state(), owner.state()

    @compiled
    def push(self, byte: int) -> None:
        """It is lost if the queue is full."""
        if self.count.value < self._size:
            self._bytes[(self.first.value + self.count.value) % self._size] = byte
            self.count.value += 1

    @compiled
    def pop(self) -> int:
        """0 if the queue is empty."""
        if not self.count.value:
            return 0
        byte = self._bytes[self.first.value]
        self.first.value = (self.first.value + 1) % self._size
        self.count.value -= 1
        return byte

    def clear(self) -> None:
        self.count.value = 0

    def contents(self) -> bytes:
        return (2 * bytes(self._bytes.view))[self.first.value :][: self.count.value]
