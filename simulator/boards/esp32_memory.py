"""How much RAM each ESP32 chip leaves to an Arduino sketch.

The segments are those of ESP-IDF's memory.ld.in and memory_layout.c. What the system itself takes of them is
rounded from the memory reports that core 3 prints on real boards, and is an estimate for the S2.
"""

from typing import NamedTuple

RTC_BYTES = 8192
"""The room for variables that outlast deep sleep."""
MOST_PSRAM_BYTES = 8 * 2**20
"""What the simulator has addresses for."""


class EspMemory(NamedTuple):
    variables_bytes: int
    """What is left of the linker's dram0_0_seg for the sketch's global variables."""
    heap_regions: tuple[int, ...]
    """Their sizes before loop() has its stack, if the sketch has no variables. No block spans two."""

    def regions_beside(self, variables_bytes: int) -> list[int]:
        """The heap's regions, once the variables have taken the start of them."""
        left = []
        for size in self.heap_regions:
            left.append(max(0, size - variables_bytes))
            variables_bytes = max(0, variables_bytes - size)
        return left


ESP_MEMORY = {
    # The segment has 124,580 bytes beside Bluetooth's, and the core's own variables take about 20,000.
    "esp32": EspMemory(104_580, (119_000, 52_000, 110_592)),
    "esp32s2": EspMemory(112_000, (215_000, 14_000, 7_900)),
    "esp32s3": EspMemory(265_000, (305_000, 32_000, 22_000, 7_900)),
    "esp32c3": EspMemory(252_000, (174_000, 116_000, 10_500, 7_900)),
}
"""By `Board.mcu`."""
