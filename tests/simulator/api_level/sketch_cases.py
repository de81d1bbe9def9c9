"""The one ESP32 program that the sketch engine's tests share."""

from collections import defaultdict
from functools import cache
from pathlib import Path

from device_tools.build.pipeline import build
from device_tools.build.report import describe
from simulator.api_level.sketch.engine import SketchEngine
from simulator.api_level.sketch.image import read_image
from simulator.boards.catalog import find_board
from tests.simulator.rig import Rig

CASES = Path(__file__).with_name("sketch") / "cases"


@cache
def cases_firmware(board="esp32") -> Path:
    result = build(CASES, board=board)
    assert result.firmware, describe(result)
    return result.firmware


class SketchRig(Rig):
    def __init__(self, board="esp32"):
        facts = find_board(board)
        self.serial, self.notes, self.trace = b"", [], defaultdict(list)
        self.engine = SketchEngine(facts, self, read_image(cases_firmware(board), facts), project=CASES)

    def start(self, case: str) -> "SketchRig":
        """It forgets the banner, and sets off the case."""
        self.run_ms(30)
        assert self.serial.endswith(b"up")
        self.serial = b""
        self.engine.write_serial(f"!{case}\n".encode())
        return self

    def words(self, after_ms: float = 60) -> str:
        return self.run_ms(after_ms).serial.decode().strip()
