"""What is burnt into the chip."""

from simulator.api_level.sketch.host import Api


class Identity(Api):
    def mac(self, address: int, offset: int) -> None:
        """Each interface has the base address, with its own number added to the last byte."""
        *start, last = self.engine.station.mac
        self.memory.write(address, bytes([*start, last + offset & 0xFF]))
