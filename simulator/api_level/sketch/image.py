"""Reads the WebAssembly file that a build for the simulator makes."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from simulator.boards.board import Board
from simulator.errors import InputError
from simulator.images.firmware import SOURCES_NEEDED, read_limited

SUFFIX = ".wasm"
DATA_ADDRESS = 0x20000
"""Below it lie the null pointer's page and the runtime's state."""
MEMORY_PAGES = 1024
"""The tasks' stacks and PSRAM lie in the upper part. Only what is used takes real memory."""

_MAGIC = b"\0asm\1\0\0\0"
_LABEL, _FORMAT = "aily-lex", "3"
_CUSTOM, _TYPES, _IMPORTS, _FUNCTIONS, _START, _CODE, _DATA = 0, 1, 2, 3, 8, 10, 11
_FUNCTION, _MEMORY = 0, 2
_SHARED_WITH_MAXIMUM = 3
_MOST_SECTIONS = 200
_FUNCTION_NAMES, _SEGMENT_NAMES = 1, 9


class Sizes(NamedTuple):
    """What the board's options and the project's partition table give to a sketch."""

    psram_bytes: int
    app_bytes: int
    file_system_bytes: int
    named_pins: int = 0
    """A bit for each GPIO that the board has a name for, and so has not given to its flash chip."""


def compact(value: int) -> bytes:
    """LEB128."""
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + compact(value >> 7)


def sized(data: bytes) -> bytes:
    return compact(len(data)) + data


class _Reader:
    def __init__(self, data: bytes, at: int = 0) -> None:
        self._data, self.at = data, at

    def number(self) -> int:
        value = 0
        for shift in range(0, 35, 7):
            byte = self._data[self.at]
            self.at += 1
            value |= (byte & 0x7F) << shift
            if byte < 0x80:
                return value
        raise ValueError

    def sized(self) -> bytes:
        size = self.number()
        self.at += size
        if self.at > len(self._data):
            raise ValueError
        return self._data[self.at - size : self.at]

    def sections(self) -> Iterator[tuple[int, bytes]]:
        for _ in range(_MOST_SECTIONS):
            if self.at >= len(self._data):
                return
            yield self.number(), self.sized()
        raise ValueError


def labelled(content: bytes, mcu: str, sizes: Sizes) -> bytes:
    """The linker's output, with the version of this format, and the chip and the sizes that it is for."""
    label = " ".join(map(str, (_FORMAT, mcu, *sizes)))
    return content + bytes([_CUSTOM]) + sized(sized(_LABEL.encode()) + label.encode())


class Image:
    """A built sketch's WebAssembly file.

    Raises ValueError or IndexError if the file is damaged.
    """

    def __init__(self, content: bytes) -> None:
        self.custom: dict[str, bytes] = {}
        self.imports: list[tuple[str, str]] = []
        self.code = _MAGIC
        """A module that has no data, imports a shared memory, and ends with its functions."""
        self.code_section_at = 0
        self.code_offset = 0
        """Addresses in the debug information count from here."""
        self.parameters: list[bytes] = []
        """The types of those of each function."""
        self._segments: list[tuple[int, bytes]] = []
        types: list[bytes] = []
        for kind, body in _Reader(content, len(_MAGIC)).sections():
            reader = _Reader(body)
            if kind == _CUSTOM:
                name = reader.sized().decode()
                self.custom[name] = body[reader.at :]
            elif kind == _DATA:
                self._segments = [self._read_segment(reader) for _ in range(reader.number())]
            elif kind != _START:
                body = self._with_shared_memory(reader) if kind == _IMPORTS else body
                start = len(self.code)
                self.code += bytes([kind]) + sized(body)
                if kind == _TYPES:
                    types = [
                        (reader.number(), reader.sized(), reader.sized())[1] for _ in range(reader.number())
                    ]
                elif kind == _FUNCTIONS:
                    self.parameters = [types[reader.number()] for _ in range(reader.number())]
                elif kind == _CODE:
                    self.code_section_at, self.code_offset = start, len(self.code) - len(body)
        self.functions = {name: index for index, name in self._names(_FUNCTION_NAMES).items()}
        names = self._names(_SEGMENT_NAMES)
        self.segments = {names[index]: segment for index, segment in enumerate(self._segments)}
        """The address and first contents of each, by its name."""
        variables = [segment for name, segment in self.segments.items() if name != ".rodata"]
        self.variables_start = min(address for address, _ in variables)
        self.ram_bytes = sum(len(data) for _, data in variables)
        stored = (data for name, (_, data) in self.segments.items() if name != ".bss")
        self.flash_bytes = len(self.code) + sum(map(len, stored))

    @property
    def sizes(self) -> Sizes:
        return Sizes._make(map(int, self.custom[_LABEL].split()[2:]))

    @property
    def constants(self) -> range:
        """The addresses that lie in flash on the chip."""
        return range(DATA_ADDRESS, self.variables_start)

    @property
    def rtc_bytes(self) -> int:
        """The part of `ram_bytes` that lies in RTC memory."""
        return sum(len(data) for name, (_, data) in self.segments.items() if name.startswith("rtc_"))

    @property
    def foreign_imports(self) -> list[str]:
        return [name for module, name in self.imports if module != "sim"]

    def _names(self, kind: int) -> dict[int, str]:
        reader = _Reader(dict(_Reader(self.custom.get("name", b"")).sections()).get(kind, b"\0"))
        return {reader.number(): reader.sized().decode() for _ in range(reader.number())}

    def _read_segment(self, reader: _Reader) -> tuple[int, bytes]:
        """Its flags, then `i32.const address`, `end` and the data."""
        _, _, address, _ = (reader.number() for _ in range(4))
        return address, reader.sized()

    def _with_shared_memory(self, reader: _Reader) -> bytes:
        # With the true maximum, an access past it would be compiled to a trap that has lost its place.
        limits = bytes([_MEMORY, _SHARED_WITH_MAXIMUM]) + compact(MEMORY_PAGES) + compact(2**16)
        entries = [sized(b"env") + sized(b"memory") + limits]
        for _ in range(reader.number()):
            module, name, kind, detail = reader.sized(), reader.sized(), reader.number(), reader.number()
            if kind == _FUNCTION:
                self.imports.append((module.decode(), name.decode()))
                entries.append(sized(module) + sized(name) + bytes([kind]) + compact(detail))
            elif kind == _MEMORY and not detail:
                reader.number()
            else:
                raise ValueError
        return compact(len(entries)) + b"".join(entries)


def read_image(path: Path, board: Board) -> Image:
    image, mcu = _read_labelled(path)
    if mcu != board.mcu:
        raise InputError(f"{path} was built for an {mcu}, not for the {board.title}.")
    return image


def board_of_image(path: Path) -> str:
    """The name of the board that it was built for."""
    return _read_labelled(path)[1].replace("esp32", "esp32-").removesuffix("-")


def _read_labelled(path: Path) -> tuple[Image, str]:
    content = read_limited(path)
    if not content.startswith(_MAGIC):
        raise InputError(f"{path} cannot run on a simulated ESP32. {SOURCES_NEEDED}")
    try:
        image = Image(content)
        version, mcu, *sizes = image.custom[_LABEL].decode().split()
        Sizes._make(map(int, sizes))
    except (ValueError, LookupError, TypeError):
        version = mcu = ""
    if version != _FORMAT:
        raise InputError(f"{path} is damaged, or was not built by this version of aily-lex. Build it again.")
    return image, mcu
