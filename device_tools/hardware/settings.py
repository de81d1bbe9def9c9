"""A test bench's settings: the board's port and, from a bench file, the fixture and its wires."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from device_tools.scenarios.values import Value, parse_yaml, read_text
from device_tools.serial.names import canonical_name
from device_tools.support.durations import NS_PER_S
from simulator.boards.catalog import find_known_board
from simulator.errors import InputError

MOST_BYTES = 2**16
MOST_BAUD = 20_000_000


@dataclass(frozen=True)
class Fixture:
    port: str
    board: str
    wires: Mapping[str, Value]
    """The fixture's pin for each pin of the board under test."""
    may_install: bool = False
    """Whether its program may be replaced by the probe."""


@dataclass(frozen=True)
class Bench:
    """A real board on a port, and the fixture that is wired to it, if any."""

    port: str
    baud: int = 115_200
    startup_ns: int = 2 * NS_PER_S
    """How long a program that prints nothing is given to start."""
    fixture: Fixture | None = field(default=None, hash=False)
    accept_unverified: bool = False


def benches_of(
    ports: Sequence[str], files: Sequence[Path], baud: int | None = None, *, accept_unverified: bool = False
) -> list[Bench]:
    """A bench for each port and each file. `baud` overrides the files'."""
    if not all(port.strip() for port in ports):
        raise InputError("The port's name is empty. `aily-lex ports` lists them.")
    benches = [*map(Bench, ports), *map(read_bench, files)]
    if baud is not None and not benches:
        raise InputError("A baud rate is for a real board. Give its port too.")
    used = [each.port for each in benches] + [each.fixture.port for each in benches if each.fixture]
    names = list(map(canonical_name, used))
    for port, name in zip(used, names, strict=True):
        if names.count(name) > 1:
            raise InputError(f"The port {port} is given twice. A bench file names its own ports.")
    return [
        replace(each, baud=each.baud if baud is None else baud, accept_unverified=accept_unverified)
        for each in benches
    ]


def read_bench(path: str | Path) -> Bench:
    """Reads the bench that a YAML file describes."""
    root = parse_yaml(read_text(path, "bench file", MOST_BYTES), str(path), "a bench")
    root.allow(("version", "port", "baud", "startup", "fixture"))
    version, baud, startup, fixture = map(root.get, ("version", "baud", "startup", "fixture"))
    if version and version.number() != 1:
        raise version.error("only version 1 of the format is known.")
    return Bench(
        _port(root),
        baud.whole(MOST_BAUD) if baud else Bench.baud,
        startup.duration_ns() if startup else Bench.startup_ns,
        _fixture(fixture) if fixture else None,
    )


def _port(owner: Value) -> str:
    value = owner.need("port")
    if not value.text().isprintable():
        raise value.error("the port's name has a control character. Write a backslash outside double quotes.")
    return value.text()


def _fixture(value: Value) -> Fixture:
    value.allow(("port", "board", "install-probe", "wires"))
    install, wires = value.get("install-probe"), value.need("wires").mapping()
    for wire in wires.values():
        wire.text()
    board = value.need("board")
    if ":" not in (name := board.text()):
        with board.blamed():
            find_known_board(name)
    return Fixture(_port(value), name, wires, bool(install and install.whole(1)))
