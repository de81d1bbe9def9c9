"""Loads what a test runs: firmware for the simulator, or a program for a bench."""

from collections.abc import Sequence

from device_tools.build.result import BuildTarget
from device_tools.hardware.program import Program, load_program
from device_tools.project import PathLike, Target
from device_tools.simulate.prepare import Prepared, prepare
from simulator.errors import InputError
from simulator.support.job import Job


def load_subject(
    target: Target,
    *,
    on_bench: bool,
    board: str | None,
    libraries: Sequence[PathLike],
    prebuilt: bool = False,
    build_target: BuildTarget | None = None,
    firmware: PathLike | None = None,
    job: Job | None = None,
) -> Prepared | Program:
    if not on_bench:
        return prepare(
            target,
            board=board,
            libraries=libraries,
            prebuilt=prebuilt,
            build_target=build_target,
            firmware=firmware,
            job=job,
        )
    if build_target or firmware:
        raise InputError(
            "A target and a firmware file are for the simulator, so they take no port or bench. "
            "To flash an image, give it as the project."
        )
    return load_program(target, board=board, libraries=libraries, prebuilt=prebuilt, job=job)
