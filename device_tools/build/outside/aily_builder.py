"""Builds and uploads through aily-builder, with the cores that aily-blockly has installed."""

import shutil
from pathlib import Path

from device_tools.build.locations import find_locations, newest_first
from device_tools.build.outside.program import run_program
from device_tools.build.outside.request import SILENCE_S, CoreMissing, Outcome, Request, find_firmware, usage
from device_tools.build.outside.staging import stage
from device_tools.build.result import UploadRecipe
from device_tools.toolchain.properties import read_properties

NAME = "aily-builder"


def find() -> str | None:
    return shutil.which(NAME)


def can_build(request: Request) -> bool:
    return request.project.environment is None


def build(program: str, request: Request) -> Outcome:
    vendor, architecture, board_id, *options = request.board.split(":")
    fqbn = f"{vendor}:{architecture}:{board_id}"
    sdk, tools = _find_sdk(architecture, board_id), find_locations().aily / "tools"
    main, originals = stage(request, join_tabs=True)
    command = [program, "compile", str(main), "--board", fqbn, "--build-path", str(request.output)]
    command += ["--sdk-path", str(sdk), "--tools-path", str(tools), "--no-fetch-archive-cloud-cache"]
    for option in filter(None, "".join(options).split(",")):
        command += ["--board-options", option]
    for macro in request.macros:
        command += ["--build-macros", macro]
    for library in request.libraries:
        command += ["--libraries-path", str(library)]
    ran = run_program(command, request.folder, request.job, silence_s=SILENCE_S)
    firmware = find_firmware(request.output, main.stem)
    recipe = UploadRecipe(
        NAME,
        (program, "upload", "--verbose", "--board", fqbn, "--file", str(firmware), "--port"),
        {"SDK_PATH": str(sdk), "TOOLS_PATH": str(tools)},
        needs_touch=read_properties(sdk / "boards.txt").get(f"{board_id}.upload.use_1200bps_touch") == "true",
    )
    return Outcome(
        ran,
        firmware,
        usage(r"Sketch uses (\d+) bytes.*Maximum is (\d+)", ran.output),
        usage(r"Global variables use (\d+) bytes.*Maximum is (\d+)", ran.output),
        None if architecture == "esp32" else recipe,
        originals,
    )


def _find_sdk(architecture: str, board_id: str) -> Path:
    for sdk in newest_first((find_locations().aily / "sdk").glob(f"*{architecture}_*")):
        if f"{board_id}.name" in read_properties(sdk / "boards.txt"):
            return sdk
    raise CoreMissing(f"aily-builder has no core with the board {board_id}. Install it in aily-blockly.")
