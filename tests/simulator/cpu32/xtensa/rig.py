"""Runs a bare Xtensa program on our core, and on QEMU's."""

import subprocess
from dataclasses import replace
from pathlib import Path

from simulator.cpu32.machine import Machine
from simulator.cpu32.memory_map import EXECUTE, READ, WRITE
from simulator.cpu32.timeline import TICKS_PER_SECOND
from simulator.cpu32.xtensa import state
from simulator.cpu32.xtensa.config import ESP32_S3, Config
from simulator.cpu32.xtensa.core import Xtensa
from tests.simulator.cpu32.xtensa.assembler import assemble
from tests.simulator.cpu32.xtensa.programs import DATA, DATA_BYTES, LOG, ORIGIN, program

HZ = 240_000_000
CYCLE = TICKS_PER_SECOND // HZ
LIKE_QEMU = replace(
    ESP32_S3,
    name="de233_fpu",
    windows=8,
    software=0x880,
    levels=(0xFF, 0x100, 0xE00, 0, 0, 0, 0),
    timers=(6, 10, 13),
)
"""QEMU's nearest core. It has 32 address registers and other interrupts, and lacks MULUH and MULSH."""
_EXIT = f"movi a2,4; movi a3,1; li a4,{DATA}; li a5,{DATA_BYTES}; simcall; movi a2,1; movi a3,0; simcall"


class Rig:
    def __init__(self, body: str, config: Config = ESP32_S3, **options: int) -> None:
        code, self.labels = assemble(program(body), ORIGIN)
        self.machine = Machine("xtensa tests", HZ, **options)
        self.core = Xtensa(self.machine, config)
        bus = self.machine.bus
        bus.map(ORIGIN, bus.storage(DATA - ORIGIN), READ | EXECUTE)
        bus.map(DATA, bus.storage(DATA_BYTES), READ | WRITE)
        bus.write_bytes(ORIGIN, code)
        self.core.pc.value = self.labels["start"]
        self._cycles = 0

    def run(self, cycles: int = 1_000_000) -> list[int]:
        """Gives the log so far."""
        self._cycles += cycles
        self.machine.run_until(self._cycles * CYCLE)
        return _words(self.machine.bus.read_bytes(LOG, self.core.array(state.MISC)[0] - LOG))

    def finish(self) -> list[int]:
        """Gives all the words of data."""
        self.run(10_000_000)
        assert self.core.pc.value == self.labels["done"] + 3
        return _words(self.machine.bus.read_bytes(DATA, DATA_BYTES))


def _words(data: bytes) -> list[int]:
    return list(memoryview(data).cast("I"))


def on_qemu(body: str, folder: Path) -> list[int]:
    code, labels = assemble(program(body, _EXIT), ORIGIN)
    (folder / "code.bin").write_bytes(code)
    command = "qemu-system-xtensa -M sim -cpu de233_fpu -display none -monitor none -serial none -semihosting"
    loaders = f"-device loader,file=code.bin,addr={ORIGIN} -device loader,addr={labels['start']},cpu-num=0"
    done = subprocess.run(
        f"{command} {loaders}".split(), cwd=folder, capture_output=True, check=True, timeout=60
    )
    return _words(done.stdout)
