"""Works out from the diagram what the fixture must do, or measure, to stand in for a part.

The parts' own models do that, in a circuit without firmware, so the bench and the simulator agree.
"""

from collections.abc import Callable, Iterable
from typing import Any, NoReturn

from device_tools.hardware.program import Program
from device_tools.hardware.settings import Fixture
from device_tools.project.board_names import board_of_diagram
from simulator.circuit.board import BoardPart
from simulator.circuit.chip_pin import ChipPin
from simulator.circuit.circuit import Circuit
from simulator.circuit.component import Component
from simulator.circuit.diagram import Diagram
from simulator.circuit.island import Island
from simulator.circuit.nets import Pin
from simulator.circuit.waveform import Pulses
from simulator.errors import InputError
from simulator.parts.assemble import assemble
from simulator.parts.bar_graph import BarGraph
from simulator.parts.buzzer import Buzzer
from simulator.parts.dip_switch import DipSwitch
from simulator.parts.led import Led
from simulator.parts.pushbutton import Pushbutton
from simulator.parts.relay import RelayModule
from simulator.parts.resistor import FixedResistor
from simulator.parts.rgb_led import RgbLed
from simulator.parts.servo import Servo
from simulator.parts.slide_switch import SlideSwitch

Signal = Pulses | int | None
"""What is on a wire: pulses, a level, or nothing."""

_SWITCHES = (Pushbutton, SlideSwitch, DipSwitch)
_SEEN = (Led, RgbLed, BarGraph, Servo, Buzzer, RelayModule)
"""Parts whose state follows from the signal on each pin, whatever came before."""
_PASSIVE = (*_SWITCHES, Led, RgbLed, BarGraph, Buzzer, FixedResistor, BoardPart)
_DRIVEN = (*_SEEN, FixedResistor, BoardPart)
_HISTORY = ("switches",)
_BOUNCING_NS = 5_000_000
_REPLAYED_NS = 100_000_000


class UnobservableState(dict[str, Any]):
    """The state of a part that is there, but that the bench cannot see. Asking for any of it is an error."""

    def __init__(self, reason: str) -> None:
        self._reason = reason

    def __missing__(self, key: object) -> NoReturn:
        raise InputError(self._reason)

    def __contains__(self, key: object) -> NoReturn:
        raise InputError(self._reason)

    def get(self, key: object, default: object = None) -> NoReturn:
        raise InputError(self._reason)


class Wiring:
    """Maps the diagram's parts to the fixture's pins.

    A wire is named by the fixture's pin. What the bench cannot do raises InputError.
    """

    def __init__(self, program: Program, fixture: Fixture | None) -> None:
        self._program, self._has_fixture = program, fixture is not None
        self._controls: dict[tuple[str, str], float] = {}
        self._model = self._assemble() if program.board and program.board.engines else None
        self.wires: dict[str, str] = {}
        """By the board's own name for its pin."""
        for name, wire in fixture.wires.items() if fixture else ():
            with wire.blamed():
                pin, end = self._board_pin(name, None), _plain(wire.text())
                if pin in self.wires or end in self.wires.values():
                    raise InputError("a pin can have only one wire.")
                self.wires[pin] = end

    def wire_to(self, pin: str, part: str | None = None) -> str:
        return self._wire(self._board_pin(pin, part))

    def first_levels(self) -> dict[str, int | None]:
        """What the wires of the diagram's switches carry at the start."""
        levels: dict[str, int | None] = {}
        for part in self._model.parts.values() if self._model else ():
            if isinstance(part, _SWITCHES):
                # Whoever tries to work such a switch gets the error.
                pins = _chip_pins(part) if _is_alone(part) else []
                wired = [each for each in pins if each.pin.name in self.wires]
                levels |= {self.wires[each.pin.name]: _level(each) for each in wired}
        return levels

    def gpios(self) -> list[int]:
        """The numbers of the board's pins that have a wire, but for those that carry its console."""
        if (board := self._program.board) is None:
            return []
        console = (board.default_pins["TX"], board.default_pins["RX"]) if board.upload.esp else ()
        wired = (pin.gpio for pin in board.pins if pin.name in self.wires)
        return [gpio for gpio in wired if gpio is not None and gpio not in console]

    def inputs(self) -> set[str]:
        """The wires to pins that have more on them than parts that the board drives."""
        pins = self._model.boards[0].chip_pins.values() if self._model else ()
        return {
            self.wires[each.pin.name]
            for each in pins
            if each.pin.name in self.wires
            and not all(isinstance(part, _DRIVEN) for part in _parts_on([each.island]))
        }

    def levels_for(self, part_id: str, control: str, value: float) -> dict[str, int | None]:
        """What the wires must carry with the control at that value. It changes nothing."""
        part = self._part(part_id)
        part.check_control(control, value)
        if not isinstance(part, _SWITCHES) or not _is_alone(part):
            raise InputError(
                f"The bench cannot set {control} of {part_id}. A fixture stands in only for buttons and "
                "switches that are wired straight to a pin."
            )
        model = self._assemble({(part_id, control): value})
        pins = _chip_pins(model.part(part_id))
        before = {each.pin.name: _level(each) for each in _chip_pins(self._assemble().part(part_id))}
        # Of a row of switches, only the one that moves needs a wire.
        needed = [each for each in pins if not pins[1:] or _level(each) != before[each.pin.name]]
        return {self._wire(each.pin.name, part_id): _level(each) for each in needed}

    def note_control(self, part_id: str, control: str, value: float) -> None:
        self._controls[part_id, control] = value

    def state_of(self, part_id: str, observe: Callable[[str], Signal]) -> dict[str, Any]:
        if self._is_board(part_id):
            return {}
        part = self._part(part_id)
        if not isinstance(part, _SEEN) or not _is_alone(part):
            return UnobservableState(
                f"The bench cannot see the state of {part_id}. A fixture sees only LEDs, servos, buzzers and "
                "relay modules that are wired straight to a pin."
            )
        try:
            wires = {each.pin.name: self._wire(each.pin.name, part_id) for each in _chip_pins(part)}
        except InputError as error:
            return UnobservableState(str(error))
        model = self._assemble()
        for pin, wire in wires.items():
            _replay(model, model.boards[0].chip_pin(pin), observe(wire))
        model.run_until(model.now_ns + _REPLAYED_NS)
        return {key: each for key, each in model.part(part_id).read_state().items() if key not in _HISTORY}

    def _assemble(self, controls: dict[tuple[str, str], float] | None = None) -> Circuit:
        program = self._program
        assert program.board
        model = assemble(program.diagram, program.board, own_parts=program.own_parts.classes())
        for (part, control), value in (self._controls | (controls or {})).items():
            model.part(part).set_control(control, value)
        model.run_until(_BOUNCING_NS)
        return model

    def _part(self, part_id: str) -> Component:
        if self._model is None:
            raise InputError(
                f"This board is not simulated, so the bench knows its pins but no part {part_id}."
            )
        return self._model.part(part_id)

    def _is_board(self, part_id: str | None) -> bool:
        if part_id is None:
            return True
        if self._model:
            return self._model.part(part_id) is self._model.boards[0]
        if diagram := self._program.diagram:
            return any(each.id == part_id and board_of_diagram(Diagram((each,))) for each in diagram.parts)
        return part_id == (self._program.board.name if self._program.board else self._program.board_name)

    def _board_pin(self, name: str, part_id: str | None) -> str:
        if self._is_board(part_id):
            return self._model.boards[0].chip_pin(name).pin.name if self._model else _plain(name)
        assert part_id
        pin = self._part(part_id).pin(name)
        for each in pin.net.pins:
            if _is_on_chip(each):
                return each.name
        raise InputError(f"The bench cannot reach {pin}, which is not wired straight to a pin of the board.")

    def _wire(self, pin: str, part_id: str | None = None) -> str:
        if pin in self.wires:
            return self.wires[pin]
        what = f"{pin}, which {part_id} is on" if part_id else pin
        advice = (
            "Add one to the bench file." if self._has_fixture else "That takes a fixture and a bench file."
        )
        raise InputError(f"The bench has no wire to {what}. {advice}")


def _plain(pin: str) -> str:
    number = pin.strip().upper().removeprefix("GPIO").removeprefix("GP").removeprefix("IO").removeprefix("D")
    return number if number.isdecimal() else pin.strip().upper()


def _is_on_chip(pin: Pin) -> bool:
    board = pin.part.circuit.boards[0]
    return any(each.pin is pin for each in board.chip_pins.values())


def _chip_pins(part: Component) -> list[ChipPin]:
    islands = dict.fromkeys(pin.net.island for pin in part.used_pins)
    return [each for island in islands if island for each in island.chip_pins if _is_on_chip(each.pin)]


def _is_alone(part: Component) -> bool:
    """Whether it depends on the board, and each of its signals on one pin and nothing else."""
    islands = {pin.net.island for pin in part.used_pins if pin.net.island}
    return (
        bool(_chip_pins(part))
        and all(len(island.chip_pins) <= 1 for island in islands)
        and all(each is part or isinstance(each, _PASSIVE) for each in _parts_on(islands))
    )


def _parts_on(islands: Iterable[Island]) -> set[Component]:
    return {pin.part for island in islands for net in island.nets for pin in net.pins if pin.is_electrical}


def _level(pin: ChipPin) -> int | None:
    return None if pin.pin.volts is None else pin.pin.level


def _replay(model: Circuit, pin: ChipPin, signal: Signal) -> None:
    high = model.logic_volts
    if not isinstance(signal, Pulses):
        model.clock.at(model.now_ns, pin.hold, None if signal is None else signal * high)
        return
    for start_ns in range(model.now_ns, model.now_ns + _REPLAYED_NS + 1, round(signal.period_ns)):
        model.clock.at(start_ns, pin.hold, high)
        model.clock.at(start_ns + round(signal.period_ns * signal.duty), pin.hold, 0)
