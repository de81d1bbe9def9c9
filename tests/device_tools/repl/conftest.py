"""A served MicroPython board, and a port to it."""

from contextlib import ExitStack

import pytest

from device_tools.serial.port import SerialPort
from device_tools.serving.board import ServedBoard
from device_tools.simulate.prepare import prepare
from tests.circuits import diagram_text


@pytest.fixture
def project(tmp_path):
    def write(files, parts=None, wires="", board="esp32", name="项目"):
        folder = tmp_path / name
        for path, text in {"diagram.json": diagram_text(parts or {}, wires, board), **files}.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(text if isinstance(text, bytes) else text.encode())
        return folder

    return write


@pytest.fixture
def stack():
    with ExitStack() as made:
        yield made


@pytest.fixture
def serve(project, stack):
    def start(main="", *circuit, board="esp32", **options):
        folder = project({"main.py": main}, *circuit, board=board, name="served")
        return stack.enter_context(ServedBoard(prepare(folder), **options))

    return start


@pytest.fixture
def connect(stack):
    return lambda served: stack.enter_context(SerialPort(served.url, baud=115200, board=served.board))
