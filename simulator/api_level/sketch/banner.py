"""What a chip's ROM prints as it starts."""

from simulator.api_level.sketch.host import ResetReason
from simulator.boards.esp32_chips import ESP_CHIPS

# The first chip's name for each cause, and that of the later ones.
_CAUSES = {
    ResetReason.POWERON: ("0x1 (POWERON_RESET)", "0x1 (POWERON)"),
    ResetReason.SW: ("0xc (SW_CPU_RESET)", "0xc (RTC_SW_CPU_RST)"),
    ResetReason.DEEPSLEEP: ("0x5 (DEEPSLEEP_RESET)", "0x5 (DSLEEP)"),
}


def boot_banner(mcu: str, reason: ResetReason) -> bytes:
    version, build, straps, entry = ESP_CHIPS[mcu].rom
    is_first_chip = mcu == "esp32"
    lines = [
        version,
        build,
        f"rst:{_CAUSES[reason][not is_first_chip]},boot:{straps:#x} (SPI_FAST_FLASH_BOOT)",
    ]
    if is_first_chip:
        lines += ["configsip: 0, SPIWP:0xee", "mode:DIO, clock div:2"]
    else:
        lines += ["SPIWP:0xee", "mode:DIO, clock div:1"]
    return "\r\n".join([*lines, f"entry {entry:#x}", ""]).encode()
