"""What a project chooses for an ESP32 board: in its FQBN's options, or in platformio.ini."""

from dataclasses import dataclass

from device_tools.build.esp32.variant import SketchBoard
from device_tools.project.platformio import Environment

_MIB = 2**20
_DEBUG_LEVELS = ("none", "error", "warn", "info", "debug", "verbose")
# PlatformIO's own definitions of these boards turn it on, though Arduino's menus start with it off.
_PSRAM_IN_PLATFORMIO = ("seeed_xiao_esp32s3", "freenove_esp32_s3_wroom", "rymcu-esp32-s3-devkitc-1")


@dataclass(frozen=True)
class BoardOptions:
    psram_bytes: int
    partition_scheme: str | None
    debug_level: int | None


def read_options(board: SketchBoard, name: str, environment: Environment | None) -> BoardOptions:
    """`name` is the user's for the board, and may be an FQBN with options."""
    options = dict(each.partition("=")[::2] for each in "".join(name.split(":")[3:]).split(","))
    psram = options.get("PSRAM", "enabled" if board.has_psram else "disabled")
    scheme = options.get("PartitionScheme")
    if environment:

        def setting(option: str) -> str:
            return " ".join(each.text.strip() for each in environment.values(option))

        scheme = setting("board_build.partitions") or scheme
        if setting("board") in _PSRAM_IN_PLATFORMIO:
            psram = "opi"
        elif "BOARD_HAS_PSRAM" in setting("build_flags") + setting("board_build.extra_flags"):
            psram = "opi" if setting("board_build.arduino.memory_type").endswith("opi") else "enabled"
    level = options.get("DebugLevel")
    return BoardOptions(
        _psram_bytes(board, psram), scheme, _DEBUG_LEVELS.index(level) if level in _DEBUG_LEVELS else None
    )


def _psram_bytes(board: SketchBoard, choice: str) -> int:
    """The usual size: 4 MiB is all that an ESP32 can map, and the S3's octal modules have 8."""
    mcu = board.devkit.mcu
    if choice == "disabled" or mcu == "esp32c3":
        return 0
    if mcu == "esp32":
        return 4 * _MIB
    return 8 * _MIB if mcu == "esp32s3" and (choice == "opi" or board.has_psram) else 2 * _MIB
