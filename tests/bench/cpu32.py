"""The 32-bit core beside QEMU with `-icount`, on bare RV32 programs: `python -m tests.bench.cpu32`."""

import os
import subprocess
import sys
import tempfile
from itertools import chain
from pathlib import Path
from time import process_time
from unittest.mock import patch

from simulator.cpu32.timeline import NEVER, TICKS_PER_SECOND
from tests.bench.measure import cpu_s, print_rows
from tests.oracles.qemu import HZ, RAM, Virt, run_in_qemu

WORKLOADS = ("crc", "sort", "calls", "matrix", "text", "bytecode")
SCALE = 150
HEADING = ("Workload", "QEMU", "aily-lex", "Against QEMU", "Real time at 160 MHz", "At 240 MHz", "Checksum")
# QEMU is slow to write to a page that holds code, so the data is kept apart.
_SCRIPT = f"""SECTIONS {{ . = {RAM:#x}; .text : {{ *(.start) *(.text*) *(.rodata*) *(.srodata*) }}
. = ALIGN(4096); .data : {{ *(.data*) *(.sdata*) }} .bss : {{ *(.sbss*) *(.bss*) }} }}"""


def build(work: str, folder: Path, scale: int = SCALE) -> bytes:
    zig = [sys.executable, "-m", "ziglang"]
    source = Path(__file__).with_name("bare") / "workloads.c"
    options = [
        "--target=riscv32",
        "-march=rv32imc",
        "-Os",
        "-ffreestanding",
        f"-DWORK={work}",
        f"-DSCALE={scale}",
    ]
    (folder / "link.ld").write_text(_SCRIPT)
    subprocess.run([*zig, "clang", *options, "-w", "-c", source, "-o", "work.o"], cwd=folder, check=True)
    link = ["ld.lld", "-T", "link.ld", "--oformat=binary", "work.o", "-o", "work.bin"]
    subprocess.run([*zig, *link], cwd=folder, check=True)
    return (folder / "work.bin").read_bytes()


def _qemu(image: bytes, folder: Path) -> tuple[float, bytes]:
    return cpu_s(lambda: run_in_qemu(image, folder), repeats=1)


def compare(work: str, folder: Path) -> tuple[str, ...]:
    """In CPU time. Ours includes translating, with no translation cached. QEMU's start is taken off."""
    start_s, _ = _qemu(build(work, folder, 0), folder)
    image = build(work, folder)
    qemu_s, expected = _qemu(image, folder)
    qemu_s -= start_s
    with tempfile.TemporaryDirectory() as cache, patch.dict(os.environ, AILY_LEX_CACHE=cache):
        board = Virt(image)
        board.machine.run_until(0)
        began_s = process_time()
        simulated_s = board.machine.run_until(NEVER) / TICKS_PER_SECOND
        ours_s = process_time() - began_s
    speed = simulated_s / ours_s
    return (
        *(work, f"{qemu_s:.2f} s", f"{ours_s:.2f} s", f"{qemu_s / ours_s:.1f}x"),
        *(f"{speed:.1f}x", f"{speed * HZ / 240e6:.1f}x", "same" if board.sent == expected else "DIFFERENT"),
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        print_rows(chain([HEADING], (compare(work, Path(folder)) for work in sys.argv[1:] or WORKLOADS)))


if __name__ == "__main__":
    main()
