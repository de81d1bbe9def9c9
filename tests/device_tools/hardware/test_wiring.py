"""What a bench file and a diagram together let the fixture do."""

from pathlib import Path

import pytest

from device_tools.hardware.program import Program
from device_tools.hardware.settings import benches_of, read_bench
from device_tools.hardware.wiring import Wiring
from simulator.boards.catalog import known_board
from simulator.circuit.diagram import parse_diagram
from simulator.circuit.waveform import Pulses
from simulator.errors import InputError
from tests.circuits import diagram_text
from tests.served_benches import LAMP_PARTS, LAMP_WIRES

BENCH = "version: 1\nport: COM3\nfixture:\n  port: COM4\n  board: uno\n  wires: {2: 7, D9: d8}\n"


@pytest.fixture
def wiring(tmp_path):
    def made(parts=LAMP_PARTS, wires=LAMP_WIRES, bench=BENCH, board="uno"):
        file = tmp_path / "台架.yaml"
        file.write_bytes(b"\xef\xbb\xbf" + bench.replace("\n", "\r\n").encode())
        diagram = parse_diagram(diagram_text(parts, wires)) if parts else None
        return Wiring(Program(Path(), board, known_board(board), diagram), read_bench(file).fixture)

    return made


def test_a_button_is_stood_in_for_whichever_way_it_is_wired(wiring):
    to_ground = wiring()
    assert (to_ground.first_levels(), to_ground.levels_for("btn", "pressed", 1)) == ({"7": None}, {"7": 0})
    to_supply = wiring({"btn": "pushbutton", "r": "resistor"}, "uno:2=btn:1=r:1 btn:2=uno:5V r:2=uno:GND")
    assert (to_supply.first_levels(), to_supply.levels_for("btn", "pressed", 1)) == ({"7": 0}, {"7": 1})


def test_the_wire_to_a_button_is_an_input_and_that_to_an_led_is_not(wiring):
    assert wiring().inputs() == {"7"}


def test_a_parts_state_follows_from_the_signal_on_its_wire(wiring):
    lamp = wiring()
    assert [lamp.state_of("led", {"8": each}.get)["lit"] for each in (1, 0, None)] == [True, False, False]
    assert lamp.state_of("led", lambda _: Pulses(2e6, 0.25))["brightness"] == 0.25
    sinking = wiring({"r": "resistor", "led": "led"}, "uno:5V=r:1 r:2=led:A led:C=uno:9")
    assert [sinking.state_of("led", {"8": each}.get)["lit"] for each in (1, 0)] == [False, True]
    servo = wiring({"servo": "servo"}, "servo:PWM=uno:9 servo:V+=uno:5V servo:GND=uno:GND")
    assert servo.state_of("servo", lambda _: Pulses(20e6, 1.472 / 20))["angle"] == 90
    relay = wiring({"k": "relay-module"}, "k:IN=uno:9 k:VCC=uno:5V k:GND=uno:GND")
    assert relay.state_of("k", lambda _: 1) == {"energized": True}


@pytest.mark.parametrize(
    ("wires", "message"),
    [
        ("uno:8=r:1 r:2=led:A led:C=uno:GND", "no wire to D8, which led is on"),
        ("uno:9=r:1 r:2=led:A led:C=uno:2", "cannot see the state of led"),
        ("uno:5V=r:1 r:2=led:A led:C=uno:GND", "cannot see the state of led"),
    ],
)
def test_what_the_fixture_cannot_see_is_an_error(wiring, wires, message):
    state = wiring({"r": "resistor", "led": "led"}, wires).state_of("led", lambda _: 0)
    with pytest.raises(InputError, match=message):
        state["lit"]


def test_a_board_that_is_not_simulated_has_pins_but_no_parts(wiring):
    chip = wiring(None, board="esp8266:esp8266:d1")
    assert chip.wire_to("GPIO2", "esp8266:esp8266:d1") == "7"
    with pytest.raises(InputError, match="no part btn"):
        chip.levels_for("btn", "pressed", 1)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version: 1", "version: 2", ":1: only version 1"),
        ("port: COM3", "prot: COM3", ":2: .*Did you mean 'port'"),
        ("board: uno", "board: nuo", ":5: The board 'nuo' is not known"),
        ("D9: d8", "D9: D7", ":6: a pin can have only one wire"),
        ("D9: d8", "D2: 8", ":6: a pin can have only one wire"),
        ("D9: d8", "D14: 8", ":6: uno has no pin 'D14'"),
        ("D9: d8", "9: [1]", ":6: 9 must be text"),
    ],
)
def test_a_mistake_in_a_bench_file_is_placed(wiring, old, new, message):
    with pytest.raises(InputError, match=message):
        wiring(bench=BENCH.replace(old, new))


def test_one_port_cannot_be_two_boards():
    with pytest.raises(InputError, match="given twice"):
        benches_of(["COM3", "com3"], [])
