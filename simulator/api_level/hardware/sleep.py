"""What wakes an ESP32 from sleep."""

from collections.abc import Mapping
from enum import IntEnum

from simulator.api_level.hardware.engine import ApiLevelEngine
from simulator.boards.esp32_chips import ESP_CHIPS


class Source(IntEnum):
    """esp_sleep_source_t."""

    UNDEFINED = 0
    ALL = 1
    EXT0 = 2
    EXT1 = 3
    TIMER = 4
    TOUCHPAD = 5
    GPIO = 7


WakeLevels = Mapping[int, Mapping[int, int]]
"""For each enabled source, its GPIOs with the levels that wake."""


def woken_by_pins(engine: ApiLevelEngine, sources: WakeLevels) -> tuple[int, list[int]] | None:
    """The source that wakes the chip now, and those of its pins that are at their level."""
    for source, levels in sorted(sources.items()):
        awake = [number for number, level in levels.items() if engine.gpios[number].read() == level]
        is_ext1_low = source == Source.EXT1 and not any(levels.values())
        needs_all = is_ext1_low and ESP_CHIPS[engine.board.mcu].ext1_needs_all_low
        if awake and (len(awake) == len(levels) or not needs_all):
            return source, awake
    return None
