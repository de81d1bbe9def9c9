"""The pins whose levels at reset can keep an ESP32 from booting. From esptool's "Boot Mode Selection"."""

from collections.abc import Mapping

from simulator.boards.board import Board
from simulator.engine import Outside
from simulator.errors import FirmwareCrash

# The shares of the supply below and above which an input's level is certain: VIL and VIH.
LOW_SHARE, HIGH_SHARE = 0.25, 0.75
_BOOT_MODE_PINS = {"esp32": 0, "esp32s2": 0, "esp32s3": 0, "esp32c3": 9}
# The S3's GPIO45 is left out, since many of its modules fix the voltage with an eFuse.
_FLASH_VOLTAGE_PINS = {"esp32": 12, "esp32s2": 45}


def check_strapping_pins(board: Board, outsides: Mapping[int, Outside]) -> None:
    """Raises FirmwareCrash if the circuit overcomes the weak pull of such a pin, by GPIO number."""
    for number, outside in outsides.items():
        if number == _BOOT_MODE_PINS.get(board.mcu) and outside.pulled_up_volts < LOW_SHARE * board.volts:
            level, effect = "low", "waits for an upload"
        elif (
            number == _FLASH_VOLTAGE_PINS.get(board.mcu)
            and outside.pulled_down_volts > HIGH_SHARE * board.volts
        ):
            level, effect = "high", "gives its 3.3 V flash only 1.8 V"
        else:
            continue
        crash = FirmwareCrash(
            f"The board does not boot: the circuit holds the strapping pin GPIO{number} {level} at reset, "
            f"so the chip {effect}. Move what is wired there to another pin."
        )
        crash.pin = f"GPIO{number}"
        raise crash
