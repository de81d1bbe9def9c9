"""The AVR boards. Upload settings and USB ids are from the Arduino core's boards.txt."""

from simulator.boards.board import Board, BoardPin, OldBootloader
from simulator.boards.link import CH340, FT232R, RESET_BY_DTR, Upload, UsbId

_ARDUINO_CC, _ARDUINO_ORG = 0x2341, 0x2A03

_UNO_PINS = (
    BoardPin("D0", "PD0", ("Serial RX",)),
    BoardPin("D1", "PD1", ("Serial TX",)),
    BoardPin("D2", "PD2", ("interrupt",)),
    BoardPin("D3", "PD3", ("PWM", "interrupt")),
    BoardPin("D4", "PD4"),
    BoardPin("D5", "PD5", ("PWM",)),
    BoardPin("D6", "PD6", ("PWM",)),
    BoardPin("D7", "PD7"),
    BoardPin("D8", "PB0"),
    BoardPin("D9", "PB1", ("PWM",)),
    BoardPin("D10", "PB2", ("PWM", "SPI SS")),
    BoardPin("D11", "PB3", ("PWM", "SPI MOSI")),
    BoardPin("D12", "PB4", ("SPI MISO",)),
    BoardPin("D13", "PB5", ("LED_BUILTIN", "SPI SCK")),
    BoardPin("A0", "PC0", ("analog input",)),
    BoardPin("A1", "PC1", ("analog input",)),
    BoardPin("A2", "PC2", ("analog input",)),
    BoardPin("A3", "PC3", ("analog input",)),
    BoardPin("A4", "PC4", ("analog input", "I2C SDA")),
    BoardPin("A5", "PC5", ("analog input", "I2C SCL")),
    BoardPin("AREF", "AREF", ("analog reference only",)),
)
_UNO_ALIASES = {"SDA": "A4", "SCL": "A5", "RX": "D0", "TX": "D1", "3V3": "3.3V", "RST": "RESET"}

# D0 first.
_MEGA_DIGITAL = """
    PE0 PE1 PE4 PE5 PG5 PE3 PH3 PH4 PH5 PH6 PB4 PB5 PB6 PB7 PJ1 PJ0 PH1 PH0 PD3 PD2 PD1 PD0
    PA0 PA1 PA2 PA3 PA4 PA5 PA6 PA7 PC7 PC6 PC5 PC4 PC3 PC2 PC1 PC0 PD7 PG2 PG1 PG0
    PL7 PL6 PL5 PL4 PL3 PL2 PL1 PL0 PB3 PB2 PB1 PB0
"""
_MEGA_ROLES = {
    "LED_BUILTIN": (13,),
    "PWM": (*range(2, 14), 44, 45, 46),
    "interrupt": (2, 3, 18, 19, 20, 21),
    "Serial RX": (0,),
    "Serial TX": (1,),
    "Serial1 RX": (19,),
    "Serial1 TX": (18,),
    "Serial2 RX": (17,),
    "Serial2 TX": (16,),
    "Serial3 RX": (15,),
    "Serial3 TX": (14,),
    "I2C SDA": (20,),
    "I2C SCL": (21,),
    "SPI MISO": (50,),
    "SPI MOSI": (51,),
    "SPI SCK": (52,),
    "SPI SS": (53,),
}
_MEGA_PINS = (
    *(
        BoardPin(f"D{number}", pin, tuple(role for role, numbers in _MEGA_ROLES.items() if number in numbers))
        for number, pin in enumerate(_MEGA_DIGITAL.split())
    ),
    *(BoardPin(f"A{number}", f"P{'FK'[number // 8]}{number % 8}", ("analog input",)) for number in range(16)),
    _UNO_PINS[-1],
)

# VIN is taken as fed from USB.
_ARDUINO_RAILS = {"GND": 0, "5V": 5, "3.3V": 3.3, "VIN": 5, "IOREF": 5}

AVR_BOARDS = (
    Board(
        name="uno",
        title="Arduino Uno",
        fqbn="arduino:avr:uno",
        mcu="atmega328p",
        clock_hz=16_000_000,
        volts=5.0,
        flash_bytes=32_256,
        ram_bytes=2048,
        eeprom_bytes=1024,
        pins=_UNO_PINS,
        part_types=("wokwi-arduino-uno",),
        upload=Upload("arduino", (115_200,)),
        usb_ids=(
            *(UsbId(_ARDUINO_CC, product) for product in (0x0043, 0x0001, 0x0243, 0x006A)),
            UsbId(_ARDUINO_ORG, 0x0043),
            CH340,
        ),
        platformio_ids=("uno",),
        lines=RESET_BY_DTR,
        engines=("avr",),
        rails=_ARDUINO_RAILS,
        aliases=_UNO_ALIASES,
    ),
    Board(
        name="nano",
        title="Arduino Nano",
        fqbn="arduino:avr:nano",
        mcu="atmega328p",
        clock_hz=16_000_000,
        volts=5.0,
        flash_bytes=30_720,
        ram_bytes=2048,
        eeprom_bytes=1024,
        pins=(
            *_UNO_PINS,
            BoardPin("A6", "ADC6", ("analog input only",)),
            BoardPin("A7", "ADC7", ("analog input only",)),
        ),
        part_types=("wokwi-arduino-nano",),
        upload=Upload("arduino", (115_200, 57_600)),  # Many clones have the old bootloader.
        usb_ids=(FT232R, CH340),
        # ATmegaBOOT's Makefile builds this one without WATCHDOG_MODS.
        old_bootloader=OldBootloader("cpu=atmega328old", 57_600),
        platformio_ids=("nanoatmega328", "nanoatmega328new"),
        lines=RESET_BY_DTR,
        engines=("avr",),
        rails=_ARDUINO_RAILS,
        aliases=_UNO_ALIASES,
    ),
    Board(
        name="mega",
        title="Arduino Mega 2560",
        fqbn="arduino:avr:mega",
        mcu="atmega2560",
        clock_hz=16_000_000,
        volts=5.0,
        flash_bytes=253_952,
        ram_bytes=8192,
        eeprom_bytes=4096,
        pins=_MEGA_PINS,
        part_types=("wokwi-arduino-mega",),
        upload=Upload("wiring", (115_200,)),
        usb_ids=(
            *(UsbId(_ARDUINO_CC, product) for product in (0x0010, 0x0042, 0x0210, 0x0242)),
            *(UsbId(_ARDUINO_ORG, product) for product in (0x0010, 0x0042)),
            CH340,
        ),
        platformio_ids=("megaatmega2560",),
        lines=RESET_BY_DTR,
        engines=("avr",),
        rails=_ARDUINO_RAILS,
        aliases={**_UNO_ALIASES, "SDA": "D20", "SCL": "D21"},
    ),
)
