"""What a chip's ROM prints as it starts."""

from simulator.api_level.sketch.host import ResetReason

_ROMS = {
    "esp32": ("ets Jul 29 2019 12:21:46", ""),
    "esp32s2": ("ESP-ROM:esp32s2-rc4-20191025", "Build:Oct 25 2019"),
    "esp32s3": ("ESP-ROM:esp32s3-20210327", "Build:Mar 27 2021"),
    "esp32c3": ("ESP-ROM:esp32c3-api1-20210207", "Build:Feb  7 2021"),
}
# The first chip's name for each cause, and that of the later ones.
_CAUSES = {
    ResetReason.POWERON: ("0x1 (POWERON_RESET)", "0x1 (POWERON)"),
    ResetReason.SW: ("0xc (SW_CPU_RESET)", "0xc (RTC_SW_CPU_RST)"),
    ResetReason.DEEPSLEEP: ("0x5 (DEEPSLEEP_RESET)", "0x5 (DSLEEP)"),
}
_STRAPS_AND_ENTRIES = {
    "esp32": (0x13, 0x400805DC),
    "esp32s2": (0x8, 0x4004C110),
    "esp32s3": (0x8, 0x403C98D4),
    "esp32c3": (0xC, 0x403CC710),
}


def boot_banner(mcu: str, reason: ResetReason) -> bytes:
    straps, entry = _STRAPS_AND_ENTRIES[mcu]
    is_first_chip = mcu == "esp32"
    lines = [*_ROMS[mcu], f"rst:{_CAUSES[reason][not is_first_chip]},boot:{straps:#x} (SPI_FAST_FLASH_BOOT)"]
    if is_first_chip:
        lines += ["configsip: 0, SPIWP:0xee", "mode:DIO, clock div:2"]
    else:
        lines += ["SPIWP:0xee", "mode:DIO, clock div:1"]
    return "\r\n".join([*lines, f"entry {entry:#x}", ""]).encode()
