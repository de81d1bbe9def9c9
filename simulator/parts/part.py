"""What a part is, and all that it can use: pins, elements, attributes, controls, buses and time."""

import math
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from simulator.circuit.diagram import Diagram, PartEntry
from simulator.circuit.i2c import I2cDevice, I2cPort
from simulator.circuit.nets import OUTPUT_OHMS, Diode, EdgeListener, Pin, Resistor, Source, Watcher
from simulator.circuit.spi import SpiDevice, SpiPort
from simulator.errors import InputError, nearest
from simulator.parts.power import Output, Power

if TYPE_CHECKING:
    from PIL.Image import Image

    from simulator.circuit.circuit import Circuit

State = dict[str, Any]
"""Plain JSON values, by name."""

_USUAL_ALIASES = {"VDD": "VCC", "VCC": "VDD", "VSS": "GND", "GND": "VSS"}
_NUMBER = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?) *([kKM]?) *(?:Ω|Ω|ohms?)?")
_PREFIXES = {"": 1, "k": 1e3, "K": 1e3, "M": 1e6}


@dataclass(frozen=True)
class Control:
    """A number that a test may set. The attribute of the same name gives its first value."""

    least: float
    most: float
    default: float = 0
    unit: str = ""
    whole: bool = False


SWITCH = Control(0, 1, whole=True)


class Part:
    """A subclass names its pins and controls, and connects itself in `setup`. Its docstring is its manual."""

    pins: Sequence[str] = ()
    aliases: ClassVar[Mapping[str, str]] = {}
    """Other names for its pins. `GND.2` for `GND`, VDD for VCC and any letter case need no entry."""
    controls: ClassVar[Mapping[str, Control]] = {}
    only_joins: ClassVar[bool] = False

    def __init__(self, circuit: "Circuit", entry: PartEntry, diagram: Diagram) -> None:
        self.circuit = circuit
        self.id, self.type = entry.id, entry.type
        self.power: Power | None = None
        self.is_started = self.is_powered = False
        self.is_active = False
        """Whether it watches or drives any pin."""
        self.attribute_names: dict[str, None] = {}
        """Those that it has asked for, in order."""
        self._attrs = entry.attrs
        self._diagram = diagram
        self._pins: dict[str, Pin] = {}
        self._outputs: list[Output] = []
        self.replace_controls(self.controls)

    # What a subclass defines

    def setup(self) -> None:
        """Makes its elements and watchers. The wires are in place, but no voltage is known yet."""

    def start(self) -> None:
        """Sets its state as at power-on: once the voltages are known, and whenever its supply comes
        or goes."""

    def apply_controls(self) -> None:
        """Called after `start`, and whenever a control has been set."""

    def state(self) -> State:
        """What a test can check, beside its controls."""
        return {}

    def check_after_run(self) -> None:
        """Warns of misuse that only the past of its pins shows."""

    def picture(self) -> "Image | None":
        return None

    # Attributes and controls

    def _attribute(self, name: str) -> str:
        self.attribute_names[name] = None
        return self._attrs.get(name, "").strip()

    def text(self, name: str, default: str, choices: Collection[str] = ()) -> str:
        value = self._attribute(name) or default
        if choices and value.lower() not in choices:
            raise self.bad_attribute(name, f"one of {', '.join(choices)}")
        return value.lower() if choices else value

    def flag(self, name: str, default: bool = False) -> bool:
        return self.text(name, str(int(default)), ("0", "1", "false", "true")) in ("1", "true")

    def number(self, name: str, default: float, least: float = -math.inf, most: float = math.inf) -> float:
        """Also written as 4.7k, 0x27 or true."""
        text = self._attribute(name)
        if not text:
            return default
        value = {"true": 1, "false": 0}.get(text.lower(), math.nan)
        if re.fullmatch(r"0[xX][0-9a-fA-F]{1,16}", text):
            value = int(text, 16)
        elif match := _NUMBER.fullmatch(text[:100]):
            value = float(match[1]) * _PREFIXES[match[2]]
        if not (least <= value <= most and math.isfinite(value)):
            raise self.bad_attribute(name, f"a number from {least:g} to {most:g}")
        return value

    def bad_attribute(self, name: str, wanted: str) -> InputError:
        given = self._attrs.get(name, "")[:40]
        return InputError(
            f"{self._diagram.place(self.id)}: {name} of {self.id} is '{given}'. It must be {wanted}."
        )

    def replace_controls(self, controls: Mapping[str, Control]) -> None:
        """For a part whose attributes decide which controls it has."""
        vars(self)["controls"] = controls
        self._values = {name: self._first_value(name, each) for name, each in controls.items()}

    def _first_value(self, name: str, control: Control) -> float:
        value = self.number(name, control.default, control.least, control.most)
        if control.whole and value != int(value):
            raise self.bad_attribute(name, "a whole number")
        return value

    def control(self, name: str) -> float:
        return self._values[name]

    def check_control(self, name: str, value: float) -> None:
        if name not in self.controls:
            raise InputError(f"{self.id} has no control '{name}'. {nearest(name, self.controls)}")
        control = self.controls[name]
        if not control.least <= value <= control.most or (control.whole and value != int(value)):
            kind = "a whole number " if control.whole else ""
            raise InputError(
                f"{name} of {self.id} must be {kind}from {control.least:.10g} to {control.most:.10g}."
            )

    def set_control(self, name: str, value: float) -> None:
        self.check_control(name, value)
        self._values[name] = value
        self.apply_controls()
        self.circuit.clock.react()

    def read_state(self) -> State:
        return {**self._values, **self.state()}

    # Pins

    @property
    def used_pins(self) -> list[Pin]:
        return list(self._pins.values())

    def pin(self, name: str) -> Pin:
        own_name = name if name in self._pins else self.own_name(name)
        if own_name is None:
            raise InputError(f"{self.id} has no pin '{name}'. {self.hint_for(name)}")
        if own_name not in self._pins:
            self._pins[own_name] = Pin(self, own_name)
        return self._pins[own_name]

    def hint_for(self, wrong_pin: str) -> str:
        return nearest(wrong_pin, self.pins)

    def own_name(self, name: str) -> str | None:
        names = {each.upper(): each for each in self.pins}
        names |= {alias.upper(): each for alias, each in self.aliases.items() if each in self.pins}
        stem = re.sub(r"\.\d+$", "", name.upper())
        return names.get(name.upper()) or names.get(stem) or names.get(_USUAL_ALIASES.get(stem, ""))

    def watch(self, pin: str, watcher: Watcher) -> None:
        """Calls `watcher` with each new level, while the part is powered.

        It may read any of the part's pins.
        """
        self.is_active = True
        self.pin(pin).watchers.append(lambda level: watcher(level) if self.is_powered else None)

    def listen(self, pin: str, listener: EdgeListener) -> None:
        """Far quicker than `watch`, for a part that only follows one pin and needs no other's level."""
        self.pin(pin).listeners.append(
            lambda times, levels: listener(times, levels) if self.is_powered else None
        )

    # Elements

    def take_power(self, plus: str = "VCC", minus: str = "GND", *, reversible: bool = False) -> None:
        """Without enough voltage here, its outputs float and it hears nothing."""
        self.power = Power(self, self.pin(plus), self.pin(minus), reversible)

    @property
    def supply_volts(self) -> float:
        return self.power.volts if self.power else self.circuit.logic_volts

    def source(self, pin: str) -> Source:
        source = Source((self.pin(pin),), None, is_variable=True)
        self.circuit.elements.append(source)
        return source

    def output(self, pin: str, ohms: float = OUTPUT_OHMS) -> Output:
        """It floats at first. With high `ohms`, it is a pull-up or pull-down."""
        self.is_active = True
        self._outputs.append(Output(self, self.source(pin), ohms))
        return self._outputs[-1]

    def resistor(self, one: str, other: str, ohms: float | None = None) -> Resistor:
        """Without `ohms`, it is an open contact or a variable resistor, for the part to set."""
        resistor = Resistor((self.pin(one), self.pin(other)), None, is_variable=ohms is None)
        resistor.set(ohms)
        self.circuit.elements.append(resistor)
        return resistor

    def diode(self, anode: str, cathode: str, forward_volts: float = 1.8) -> Diode:
        diode = Diode(self.pin(anode), self.pin(cathode), forward_volts)
        self.circuit.elements.append(diode)
        return diode

    def i2c(self, device: I2cDevice, address: int, sda: str = "SDA", scl: str = "SCL") -> I2cPort:
        self.circuit.i2c_ports.append(I2cPort(self, device, address, sda, scl))
        return self.circuit.i2c_ports[-1]

    def spi(self, device: SpiDevice, clock: str, data_in: str, data_out: str | None = None) -> SpiPort:
        self.circuit.spi_ports.append(SpiPort(self, device, clock, data_in, data_out))
        return self.circuit.spi_ports[-1]

    # Time

    @property
    def now_ns(self) -> int:
        return self.circuit.clock.now_ns

    def after(self, delay_ns: int, action: Callable[..., None], *arguments: Any) -> None:
        """The engine stops there, so work out what merely passes with time from `now_ns` instead."""
        self.circuit.clock.at(self.now_ns + delay_ns, action, *arguments)

    def warn(self, finding: str) -> None:
        """Reports a misuse that a real part would not forgive."""
        self.circuit.warn(f"{self.id}: {finding}")

    def switch_on(self) -> None:
        """For the circuit: the supply may have changed."""
        self.is_started = True
        self.is_powered = self.power is None or self.power.is_enough
        self.start()
        self.apply_controls()
        for output in self._outputs:
            output.refresh()
