"""QEMU's `virt` board with an RV32 core, as a second opinion and a yardstick, and ours like it."""

import subprocess
from pathlib import Path

from simulator.cpu32.machine import Machine
from simulator.cpu32.memory_map import EXECUTE, READ, WRITE
from simulator.cpu32.riscv.core import RiscV

RAM, RAM_BYTES = 0x80000000, 0x100000
UART = 0x10000000
FINISHER, PASSED = 0x100000, 0x5555
"""A program ends by writing the one to the other."""
HZ = 160_000_000
_IMC = (
    "rv32,a=false,f=false,d=false,h=false,s=false,u=false,mmu=false,zba=false,zbb=false,zbc=false,zbs=false"
)


def run_in_qemu(image: bytes, folder: Path) -> bytes:
    """Runs code that starts at the bottom of the RAM, and gives what it sent to the UART."""
    file = folder / "image.bin"
    file.write_bytes(image)
    command = ["qemu-system-riscv32", "-M", "virt", "-cpu", _IMC, "-m", "16M", "-icount", "shift=0"]
    command += ["-nodefaults", "-display", "none", "-serial", f"file:{folder / 'uart'}", "-bios", str(file)]
    subprocess.run(command, check=True, timeout=120, stdin=subprocess.DEVNULL)
    return (folder / "uart").read_bytes()


class Virt:
    def __init__(self, image: bytes, *, cores: int = 1, **options: int):
        self.machine = machine = Machine("virt", HZ, **options)
        self.cores = [RiscV(machine, RAM, cycle_csrs=(0xB00,)) for _ in range(cores)]
        self.core = self.cores[0]
        self.ram = machine.bus.storage(RAM_BYTES)
        self.ram.write(0, image)
        machine.bus.map(RAM, self.ram, READ | WRITE | EXECUTE)
        self.sent = bytearray()
        self.finished_at: int | None = None
        machine.bus.block("UART", UART, 8).register(
            0, write=lambda value, now: self.sent.append(value & 0xFF)
        )
        machine.bus.block("finisher", FINISHER, 4).register(0, write=self._finish)

    def _finish(self, value: int, now: int) -> None:
        self.finished_at = now
        self.machine.stop(now)
