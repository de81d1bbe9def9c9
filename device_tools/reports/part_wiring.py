"""A way to wire each type of part to each board."""

import re

from simulator.boards.catalog import Board, BoardPin
from simulator.circuit.diagram import Diagram, PartEntry
from simulator.parts.part import Part

PART_ID = "part1"
SERIES_OHMS = "220"
_FIVE_VOLTS = 5

_BUTTON = "1.l=2 2.l=GND"
_KNOB = "SIG=A0"
_PIXELS = "DIN=6"
_LCD = "RS=12 E=11 D4=5 D5=4 D6=3 D7=2 RW=GND A~5V K=GND"

_BOARD = "tp.1=VCC tn.1=GND 5t.a=2"

# PIN=TARGET is a wire, and PIN~TARGET one through a resistor. Power pins and I2C need no entry.
# A target is an Uno's pin, for which other boards have one of the same kind, or a bus line, or a supply.
_SIGNALS = {
    "breadboard": _BOARD,
    "breadboard-half": _BOARD,
    "breadboard-mini": "5t.a=2 7t.a=GND",
    "junction": "J=2",
    "vcc": "VCC=VCC",
    "gnd": "GND=GND",
    "resistor": "1=2 2=GND",
    "led": "A~9 C=GND",
    "rgb-led": "R~9 G~10 B~11 COM=VCC",
    "led-bar-graph": "A1~2 C1=GND A2~3 C2=GND",
    "pushbutton": _BUTTON,
    "pushbutton-6mm": _BUTTON,
    "slide-switch": "1=GND 2=2 3=VCC",
    "dip-switch-8": "1a=2 1b=GND 2a=3 2b=GND",
    "potentiometer": _KNOB,
    "slide-potentiometer": _KNOB,
    "analog-joystick": "HORZ=A0 VERT=A1 SEL=2",
    "membrane-keypad": "R1=9 R2=8 R3=7 R4=6 C1=5 C2=4 C3=3 C4=2",
    "ky-040": "CLK=2 DT=3 SW=4",
    "photoresistor-sensor": "AO=A0 DO=2",
    "ntc-temperature-sensor": "OUT=A0",
    "pir-motion-sensor": "OUT=2",
    "hc-sr04": "TRIG=3 ECHO=2",
    "dht22": "SDA=2",
    "dht11": "SDA=2",
    "ds18b20": "DQ=2",
    "hx711": "DT=2 SCK=3",
    "74hc165": "PL=9 CP=13 Q7=12 CE=GND",
    "74hc595": "DS=11 SHCP=13 STCP=10 OE=GND MR=VCC",
    "servo": "PWM=9",
    "buzzer": "1=GND 2=8",
    "relay-module": "IN=7",
    "ks2e-m-dc5": "COIL1=7 COIL2=GND",
    "a4988": "STEP=3 DIR=2 ENABLE=GND RESET=VCC SLEEP=VCC",
    "logic-analyzer": "D0=2 D1=3 GND=GND",
    "stepper-motor": "A+=8 A-=9 B+=10 B-=11",
    "7segment": "A~2 B~3 C~4 D~5 E~6 F~7 G~8 COM=VCC",
    "tm1637-7segment": "CLK=2 DIO=3",
    "max7219-matrix": "DIN=MOSI CLK=SCK CS=SS",
    "microsd-card": "DI=MOSI DO=MISO SCK=SCK CS=SS",
    "gas-sensor": "AO=A0 DO=2",
    "neopixel": _PIXELS,
    "led-ring": _PIXELS,
    "led-strip": _PIXELS,
    "led-matrix": _PIXELS,
    "neopixel-matrix": _PIXELS,
    "neopixel-canvas": _PIXELS,
    "lcd1602": _LCD,
    "lcd2004": _LCD,
}
_BUS_ROLES = {line: f"I2C {line}" for line in ("SDA", "SCL")} | {
    line: f"SPI {line}" for line in ("MOSI", "MISO", "SCK", "SS")
}
# These only listen to the board, so 5 V cannot come back to a pin of 3.3 V.
_ON_FIVE_VOLTS = {"servo", "relay-module", "max7219-matrix"} | {
    name for name, links in _SIGNALS.items() if links in (_PIXELS, _LCD)
}


def short_name(part_type: str) -> str:
    return part_type.removeprefix("wokwi-").removeprefix("board-")


def example_for(part: Part, board: Board, *, over_i2c: bool = False) -> Diagram:
    """`part` is alone in its circuit. The diagram leaves out the board, whose id is its name."""
    name = short_name(part.type)
    links = [] if over_i2c else _SIGNALS.get(name, "").split()
    supply = "5V" if links and name in _ON_FIVE_VOLTS else "VCC"
    for port in part.circuit.i2c_ports:
        links += [f"{port.sda.name}=SDA", f"{port.scl.name}=SCL"]
    if part.power:
        links += [f"{pin.name}={rail}" for pin, rail in zip(part.power.pins, (supply, "GND"), strict=True)]
    parts, wires = [PartEntry(PART_ID, part.type, {"pins": "i2c"} if over_i2c else {})], []
    taken: list[BoardPin] = []
    for link in links:
        pin, target = re.split("[=~]", link)
        near, far = f"{PART_ID}:{pin}", f"{board.name}:{_end(target, board, taken)}"
        if "~" in link:
            resistor = f"r{len(parts)}"
            parts.append(PartEntry(resistor, "wokwi-resistor", {"value": SERIES_OHMS}))
            wires += [(near, f"{resistor}:1"), (f"{resistor}:2", far)]
        else:
            wires.append((near, far))
    return Diagram(tuple(parts), tuple(wires))


def diagram_name(pin: BoardPin) -> str:
    """As Wokwi writes it: 13, A0 or GP15."""
    return re.sub("^(D|GPIO)", "", pin.name)


def _end(target: str, board: Board, taken: list[BoardPin]) -> str:
    if target == "GND":
        return "GND.1"
    if target in ("5V", "VCC"):
        wanted = _FIVE_VOLTS if target == "5V" else board.volts
        return next(rail for rail, volts in board.rails.items() if volts == wanted)
    if target in _BUS_ROLES:
        return diagram_name(next(pin for pin in board.pins if _BUS_ROLES[target] in pin.roles))
    if "avr" in board.engines:
        return target
    free = [pin for pin in board.pins if pin not in taken and _is_plain(pin, board)]
    if target.startswith("A"):
        # An ESP32's second ADC is of no use while WiFi is on.
        taken.append(min((pin for pin in free if pin.adc), key=lambda pin: pin.adc or ()))
    else:
        taken.append(next(pin for pin in free if not pin.is_input_only))
    return diagram_name(taken[-1])


def _is_plain(pin: BoardPin, board: Board) -> bool:
    """Whether it is free on every module and has no part in booting or in the console."""
    not_on_header = board.mcu == "esp32" and pin.gpio in (37, 38)
    is_console = pin.gpio in (board.default_pins["TX"], board.default_pins["RX"])
    return not (pin.is_flash or pin.is_strapping or is_console or not_on_header)
