"""Uploads to an ESP32 with esptool, which runs as a program of its own."""

import re
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from device_tools.build.outside.program import Ran, run_program
from device_tools.flash.access import has_vanished
from device_tools.flash.esp_plan import EspPlan
from device_tools.flash.result import INCOMPLETE, FlashFailed, FlashResult, link_lost, mismatch
from device_tools.serial.failures import explain
from device_tools.serial.names import is_url
from device_tools.support.upload_progress import Progress
from simulator.images.esp_format import TABLE_BYTES, read_table

SILENCE_S = 60.0

_PERCENT = re.compile(r"Writing at (0x[0-9a-f]+)")
_WRITING = re.compile(r"Flash will be erased|Writing at")
_WRONG_CHIP = re.compile(r"This chip is ([\w-]+)")
_CANNOT_OPEN = re.compile(r"Could not open .*?doesn't exist\.\s*(.*)", re.DOTALL)
_LOST = re.compile(r"stopped responding|serial exception|stream stopped|No serial data|disconnected")
_NOISY = re.compile(r"MD5 of file|Invalid head|Invalid SLIP|noise|Failed to write|checksum", re.IGNORECASE)
_NO_TABLE = (
    "The board has no partition table, so this application cannot start yet. "
    "Flash the project or a merged image, which bring the bootloader and the table."
)


def upload(plan: EspPlan, title: str, speeds: Sequence[int], port: str, progress: Progress) -> FlashResult:
    notes: list[str] = []
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if plan.application:
            reading = ["read-flash", hex(plan.layout.partitions), hex(TABLE_BYTES), "table.bin"]
            ran = _run(plan, port, speeds[-1], reading, folder, progress)
            if ran.code != 0:
                raise _failure(ran, plan, port, is_written=False)
            table = read_table((folder / "table.bin").read_bytes())
            plan = plan.placed(table)
            notes += [] if table else [_NO_TABLE]
        writing = ["write-flash", *plan.write_options]
        for offset, data in sorted(plan.regions.items()):
            (folder / f"{offset:#x}.bin").write_bytes(data)
            writing += [hex(offset), f"{offset:#x}.bin"]
        for baud in speeds:
            ran = _run(plan, port, baud, writing, folder, progress)
            if ran.code == 0 and ran.output.count("Hash of data verified") == len(plan.regions):
                size = sum(map(len, plan.regions.values()))
                return FlashResult(port, title, "esptool", True, size, baud, tuple(notes))
            if not _may_be_too_fast(ran, port):
                break
            notes.append(f"The upload at {baud} baud failed, and was repeated more slowly.")
    raise _failure(ran, plan, port, is_written=progress.has_written)


def _may_be_too_fast(ran: Ran, port: str) -> bool:
    if port.lower().startswith("socket://") or has_vanished(port) or "serial exception" in ran.output:
        return False
    return "Changing baud" in ran.output and bool(_NOISY.search(ran.output) or _LOST.search(ran.output))


def _run(plan: EspPlan, port: str, baud: int, action: list[str], folder: Path, progress: Progress) -> Ran:
    total = sum(map(len, plan.regions.values())) or 1

    def watch(output: str) -> bool:
        if _WRITING.search(output):
            at = int((_PERCENT.findall(output) or ["0"])[-1], 16)
            done = sum(min(max(at - offset, 0), len(data)) for offset, data in plan.regions.items())
            progress.advance("Writing", 100 * done // total)
        # It would wait for the port to return, though another board may take that name.
        return "Lost connection" in output

    progress.job.progress(f"Connecting to {port} at {baud} baud")
    command = [
        *(sys.executable, "-P", str(Path(__file__).with_name("esptool_main.py"))),
        f"--chip={plan.layout.chip}",
        f"--port={port if is_url(port) or sys.platform == 'win32' else Path(port).absolute()}",
        f"--baud={baud}",
        "--before=default-reset",
        "--after=hard-reset",
        *([] if plan.use_stub else ["--no-stub"]),
        *action,
    ]
    return run_program(command, folder, progress.job, silence_s=SILENCE_S, watch=watch)


def _failure(ran: Ran, plan: EspPlan, port: str, *, is_written: bool) -> Exception:
    if refusal := _CANNOT_OPEN.search(ran.output):
        return explain(port, refusal[1])
    if found := _WRONG_CHIP.search(ran.output):
        return FlashFailed(
            f"The chip on {port} is an {found[1]}, but the firmware is for an {plan.layout.chip}. "
            "Nothing was written. Build for the right board with --board."
        )
    if "Failed to connect" in ran.output:
        return FlashFailed(
            f"No ESP32 in download mode answered on {port}. Nothing was written. "
            "Hold BOOT, press and release RESET (EN), release BOOT, and flash again."
        )
    if "MD5 of file" in ran.output:
        return mismatch(port)
    if ran.code is None or _LOST.search(ran.output):
        return link_lost(port, is_written=is_written)
    state = INCOMPLETE if is_written else "Nothing was written."
    return FlashFailed(f"esptool did not verify the upload. {state} It said: {ran.tail}")
