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
    vendor: str = "esp32"
    """The first part of its FQBN."""

    @property
    def fqbn(self) -> str:
        return f"{self.vendor}:esp32:{self.board_id}"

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
_M5_CORE = "ADC1=35 ADC2=36 G=0+1+2+3+5+12+13+15+16+17+18+19+21+22+23+25+26+34+35+36"
_M5_PORT_A = "ADC1=35 ADC2=36 SDA=32 SCL=33"
_M5_CORE2 = (
    f"{_M5_PORT_A} MISO=38 TX2=14 RX2=13 G=0+1+2+3+5+12+13+14+15+17+18+19+21+22+23+25+26+27+32+33+34+35+36+38"
)
_M5_STICK = f"{_M5_PORT_A} MOSI=15 MISO=36 SCK=13 G=0+9+10+26+32+33+36+37+39"
_M5_STAMP_S3 = "ADC1=7 ADC2=8 SDA=13 SCL=15 G=0+1+2+3+4+5+6+7+8+9+10+11+12+13+14+15+39+40+41+42+43+44+46"


def _m5stack(name: str, mcu: str, pins: str, *platformio_ids: str, has_psram: bool = False) -> Variant:
    return Variant(f"m5stack_{name}", mcu, f"M5STACK_{name.upper()}", pins, platformio_ids, has_psram)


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
    Variant(
        "adafruit_metro_esp32s2",
        "esp32s2",
        "METRO_ESP32S2",
        "LED=42 PIN_NEOPIXEL=45 TX=5 RX=6 TX1=5 RX1=6 SDA=33 SCL=34 SS=42 "
        "A=17,18,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,19,20",
        ("adafruit_metro_esp32s2",),
        has_psram=True,
    ),
    Variant(
        "adafruit_metro_esp32s3",
        "esp32s3",
        "METRO_ESP32S3",
        "LED=13 TX=40 RX=41 TX1=40 RX1=41 SDA=47 SCL=48 SS=45 MOSI=42 MISO=21 SCK=39 "
        "A=14,15,16,17,18,1,40,41,2,3,4,5,6,7,8,9,10,11,12,13",
        ("adafruit_metro_esp32s3",),
        has_psram=True,
    ),
    Variant(
        "k10",
        "esp32s3",
        "unihiker_k10",
        "RGB_LED=48 SDA=47 SCL=48 SS=40 MOSI=21 MISO=41 SCK=12 P=1,2,3,14,13,12,11,,8,9,10,2,3,4,5,6,7",
        has_psram=True,
        vendor="UNIHIKER",
    ),
    _m5stack("core", "esp32", _M5_CORE, "m5stack-core-esp32"),
    _m5stack("fire", "esp32", _M5_CORE, "m5stack-fire", has_psram=True),
    _m5stack("core2", "esp32", _M5_CORE2, "m5stack-core2", has_psram=True),
    _m5stack("tough", "esp32", _M5_CORE2, has_psram=True),
    _m5stack("stickc", "esp32", _M5_STICK, "m5stick-c"),
    _m5stack("stickc_plus", "esp32", _M5_STICK),
    _m5stack("stickc_plus2", "esp32", _M5_STICK, has_psram=True),
    _m5stack(
        "atom",
        "esp32",
        "SDA=26 SCL=32 SS=19 MOSI=33 MISO=23 SCK=22 G=0+9+10+12+19+21+22+23+25+26+27+32+33+36+37+39",
        "m5stack-atom",
    ),
    _m5stack(
        "coreink",
        "esp32",
        f"{_M5_PORT_A} SS=9 MISO=34 TX2=14 RX2=13 G=2+5+10+12+13+14+19+21+22+25+26+32+33+36+37+38+39",
        "m5stack-coreink",
    ),
    _m5stack(
        "paper",
        "esp32",
        "SDA=25 SCL=32 SS=15 MOSI=12 MISO=13 SCK=14 TX2=14 RX2=13 "
        "G=2+4+5+18+19+21+22+23+25+26+32+33+36+37+38+39",
        has_psram=True,
    ),
    _m5stack(
        "station",
        "esp32",
        f"{_M5_PORT_A} MISO=-1 G=1+3+4+5+13+14+16+17+18+19+23+25+26+32+33+35+36+37+38+39",
        "m5stack-station",
    ),
    _m5stack(
        "stamp_pico", "esp32", "SS=19 MOSI=26 MISO=36 G=0+1+3+18+19+21+22+25+26+32+33+36", "m5stamp-pico"
    ),
    _m5stack("stamp_c3", "esp32c3", ""),
    _m5stack("stamp_s3", "esp32s3", _M5_STAMP_S3, "m5stack-stamps3"),
    _m5stack("dial", "esp32s3", _M5_STAMP_S3),
    _m5stack("dinmeter", "esp32s3", _M5_STAMP_S3),
    _m5stack("capsule", "esp32s3", f"{_M5_STAMP_S3} SS=11 MOSI=12 MISO=39 SCK=14"),
    _m5stack("cardputer", "esp32s3", f"{_M5_STAMP_S3} SS=12 MOSI=14 MISO=39 SCK=40"),
    _m5stack(
        "atoms3",
        "esp32s3",
        "RGB_LED=48 SDA=38 SCL=39 SS=15 MOSI=21 MISO=-1 SCK=17 G=0+1+2+3+4+5+6+7+8+36+37+38+39+40+42",
        "m5stack-atoms3",
    ),
    _m5stack(
        "cores3",
        "esp32s3",
        "RGB_LED=48 SDA=12 SCL=11 SS=15 MOSI=37 MISO=35 SCK=36 "
        "G=0+1+2+3+4+5+6+7+8+9+11+12+13+14+17+18+19+20+21+33+34+35+36+37+38+45+46",
        "m5stack-cores3",
        has_psram=True,
    ),
)


def find_variant(name: str) -> Variant | None:
    """The one with this FQBN, which may have options."""
    wanted = ":".join(name.strip().lower().split(":")[:3])
    return next((each for each in VARIANTS if each.fqbn.lower() == wanted), None)
