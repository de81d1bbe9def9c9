"""The Xtensa core beside the RV32 core, on the same C programs. Run as `python -m tests.bench.xtensa`.

It needs Debian's clang-22, llvm-22 and binutils-xtensa-lx106.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from time import process_time
from unittest.mock import patch

from simulator.cpu32.machine import Machine
from simulator.cpu32.memory_map import EXECUTE, READ, WRITE
from simulator.cpu32.timeline import NEVER, TICKS_PER_SECOND
from simulator.cpu32.xtensa.config import ESP32
from tests.bench import cpu32
from tests.oracles.qemu import Virt
from tests.simulator.cpu32.xtensa.rig import Rig

HEADING = ("Workload", "RV32", "Xtensa", "Against RV32", "Real time at 240 MHz", "Checksum")
_CODE, _RAM_BYTES = 0x20_0000, 0x10_0000
_SCRIPT = """SECTIONS {{ . = {code:#x}; .text : {{ LONG({work}) *(.literal) *(.text*) *(.rodata*) }}
. = ALIGN(4096); . += 4096; .data : {{ *(.data*) }} .bss : {{ *(.bss*) }} }}"""
_START = f"""li a2,{_CODE + _RAM_BYTES}; addi a3,a2,-64; s32e a2,a3,-12; mov.n a1,a3
    li a8,{_CODE}; l32i a8,a8,0; callx8 a8"""


def build(work: str, folder: Path) -> bytes:
    """Starts with the address of the workload's function."""

    def run(command: str, text: str = "") -> str:
        return subprocess.check_output(command.split(), input=text, text=True, cwd=folder)

    source = (Path(__file__).with_name("bare") / "workloads.c").read_text()
    portable = re.sub(r".*void _start.*", "", source)
    options = f"-Os -w -ffreestanding -DWORK={work} -DSCALE={cpu32.SCALE}"
    bitcode = run(f"clang-22 --target=xtensa {options} -S -emit-llvm -x c - -o -", portable)
    assembly = run("llc-22 -mcpu=esp32", bitcode)
    # LLVM misaligns literals unless they are plain words in a section of their own.
    words = r'.pushsection .literal,"ax"; .p2align 2; \1: .long \2; .popsection'
    assembly = re.sub(r"\.literal (\S+), (.*)", words, assembly.replace(".literal_position", ""))
    run("llvm-mc-22 -triple=xtensa -mcpu=esp32 -filetype=obj -o work.o", assembly)
    (folder / "link.ld").write_text(_SCRIPT.format(code=_CODE, work=work))
    run("xtensa-lx106-elf-ld --no-relax --no-warn-rwx-segments -T link.ld work.o -o work.elf")
    run("xtensa-lx106-elf-objcopy -O binary work.elf work.bin")
    return (folder / "work.bin").read_bytes()


def _timed(machine: Machine) -> tuple[float, float]:
    """CPU seconds, with translating, and simulated seconds."""
    machine.run_until(0)
    began_s = process_time()
    simulated_s = machine.run_until(NEVER) / TICKS_PER_SECOND
    return process_time() - began_s, simulated_s


def compare(work: str, folder: Path) -> tuple[str, ...]:
    images = cpu32.build(work, folder), build(work, folder)
    with tempfile.TemporaryDirectory() as cache, patch.dict(os.environ, AILY_LEX_CACHE=cache):
        board = Virt(images[0])
        rv32_s, _ = _timed(board.machine)
        rig = Rig(_START, ESP32)
        machine = rig.machine
        ram = machine.bus.storage(_RAM_BYTES)
        ram.write(0, images[1])
        machine.bus.map(_CODE, ram, READ | WRITE | EXECUTE)
        machine.on_reach(rig.labels["done"], lambda core: machine.stop(machine.now()))
        xtensa_s, simulated_s = _timed(machine)
    return (
        *(
            work,
            f"{rv32_s:.2f} s",
            f"{xtensa_s:.2f} s",
            f"{rv32_s / xtensa_s:.2f}x",
            f"{simulated_s / xtensa_s:.1f}x",
        ),
        "same" if rig.core.a(10) == int(board.sent, 16) else "DIFFERENT",
    )


def main() -> None:
    print(*HEADING, sep=" | ")
    with tempfile.TemporaryDirectory() as folder:
        for work in sys.argv[1:] or cpu32.WORKLOADS:
            print(*compare(work, Path(folder)), sep=" | ", flush=True)


if __name__ == "__main__":
    main()
