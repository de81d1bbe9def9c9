"""The pin names that Arduino-ESP32 gives each board. The numbers are from the core's `variants` folder."""

from typing import NamedTuple


class Variant(NamedTuple):
    """A board that runs as its chip's DevKit, with pin names of its own."""

    board_id: str
    """The last part of its FQBN."""
    mcu: str
    macro: str
    """What follows ARDUINO_ in the macro that names the board."""
    pins: str = ""
    """Where it differs from the DevKit. `D=3,,5` is D0 and D2, and `G=4+5` is G4 and G5."""
    platformio_ids: tuple[str, ...] = ()
    has_psram: bool = False
    """Whether it is on unless an option turns it off."""

    @property
    def fqbn(self) -> str:
        return f"esp32:esp32:{self.board_id}"

    def named_pins(self) -> dict[str, int]:
        named: dict[str, int] = {}
        for name, _, numbers in (entry.partition("=") for entry in self.pins.split()):
            if "+" in numbers:
                named |= {f"{name}{gpio}": int(gpio) for gpio in numbers.split("+")}
            elif "," in numbers:
                named |= {f"{name}{at}": int(gpio) for at, gpio in enumerate(numbers.split(",")) if gpio}
            else:
                named[name] = int(numbers)
        return named


_XIAO_S3 = "LED=21 SDA=5 SCL=6 SS=44 MOSI=9 MISO=8 SCK=7 A=1,2,3,4,5,6,,,7,8,9 D=1,2,3,4,5,6,43,44,7,8,9"

DOIT_DEVKIT = Variant("esp32doit-devkit-v1", "esp32", "ESP32_DEV", "LED=2", ("esp32doit-devkit-v1",))
VARIANTS = (
    DOIT_DEVKIT,
    Variant("nodemcu-32s", "esp32", "NODEMCU_32S", "LED=2 KEY_BUILTIN=0", ("nodemcu-32s",)),
    Variant("uPesy_wroom", "esp32", "UPESY_WROOM", "LED=2", ("upesy_wroom",)),
    Variant("esp32cam", "esp32", "ESP32_DEV", "", ("esp32cam",), has_psram=True),
    Variant("esp32wrover", "esp32", "ESP32_DEV", "", ("freenove_esp32_wrover",), has_psram=True),
    Variant(
        "wifiduino32",
        "esp32",
        "Wifiduino32",
        "LED=2 KEY_BUILTIN=0 SDA=5 SCL=16 A=27,14,12,35,13,4 D=3,1,17,15,32,33,25,26,23,22,21,19,18,2",
        ("wifiduino32",),
    ),
    Variant(
        "wifiduino32c3",
        "esp32c3",
        "WiFiduinoV2",
        "LED=13 SDA=4 SCL=5 SS=7 MOSI=3 MISO=10 SCK=2 D=20,21,9,13,12,11,6,18,19,8,7,3,10,2",
        ("wifiduino32c3",),
    ),
    Variant(
        "wifiduino32s3",
        "esp32s3",
        "WiFiduino32S3",
        "RGB_LED=48 SDA=4 SCL=5 A=0,1,2,3,4,5 D=44,43,45,46,47,48,18,17,21,42,41,40,38,39",
        ("wifiduino32s3",),
    ),
    Variant(
        "XIAO_ESP32C3",
        "esp32c3",
        "XIAO_ESP32C3",
        "SDA=6 SCL=7 SS=20 MOSI=10 MISO=9 SCK=8 A=2,3,4,5 D=2,3,4,5,6,7,21,20,8,9,10",
        ("seeed_xiao_esp32c3",),
    ),
    Variant("XIAO_ESP32S3", "esp32s3", "XIAO_ESP32S3", _XIAO_S3, ("seeed_xiao_esp32s3",)),
    Variant(
        "XIAO_ESP32S3_Plus",
        "esp32s3",
        "XIAO_ESP32S3_PLUS",
        f"{_XIAO_S3},38,39,40,41,42,10,13,12,11 MOSI1=11 MISO1=12 SCK1=13 ADC_BAT=10",
    ),
    Variant(
        "dfrobot_firebeetle2_esp32s3",
        "esp32s3",
        "DFROBOT_FIREBEETLE_2_ESP32S3",
        "LED=21 SDA=1 SCL=2 MOSI=15 MISO=16 SCK=17 A=4,5,6,8,10,11 D=,,3,38,,7,18,9,,0,14,13,12,21,47",
        ("dfrobot_firebeetle2_esp32s3",),
    ),
    Variant(
        "heltec_wifi_lora_32_V3",
        "esp32s3",
        "HELTEC_WIFI_LORA_32_V3",
        "LED=35 SDA=41 SCL=42 SS=8 MOSI=10 MISO=11 SCK=9 Vext=36 RST_OLED=21 SCL_OLED=18 SDA_OLED=17 "
        "RST_LoRa=12 BUSY_LoRa=13 DIO0=14",
        ("heltec_wifi_lora_32_V3",),
    ),
    Variant(
        "lilygo_t_display_s3",
        "esp32s3",
        "LILYGO_T_DISPLAY_S3",
        "SDA=18 SCL=17 BUTTON_1=0 BUTTON_2=14 BAT_VOLT=4 LCD_BL=38 LCD_POWER_ON=15",
        ("lilygo-t-display-s3",),
        has_psram=True,
    ),
)


def find_variant(name: str) -> Variant | None:
    """The one with this FQBN, which may have options."""
    wanted = ":".join(name.strip().lower().split(":")[:3])
    return next((each for each in VARIANTS if each.fqbn.lower() == wanted), None)
