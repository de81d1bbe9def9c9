"""Finds scenarios, builds each project once, and runs them all."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from device_tools.build.result import BuildTarget
from device_tools.hardware.program import Program
from device_tools.hardware.settings import Bench
from device_tools.project import PathLike, Project, Target
from device_tools.reports.outcome import Outcome
from device_tools.scenarios.discovery import distinct_tests, find_scenarios, project_of
from device_tools.scenarios.reader import read_scenario
from device_tools.simulate.prepare import Prepared
from device_tools.support.durations import time_argument_ns
from device_tools.support.project_files import require_inside
from device_tools.testing.case import Case, RunOptions, outcome_of_error, run_case
from device_tools.testing.subject import load_subject
from simulator.errors import AilyLexError, Cancelled, InputError
from simulator.support.job import Job


def run_suite(
    paths: Target | Sequence[Target],
    options: RunOptions | None = None,
    *,
    timeout: str | None = None,
    project: Target | None = None,
    board: str | None = None,
    libraries: Sequence[PathLike] = (),
    prebuilt: bool = False,
    build_target: BuildTarget | None = None,
    firmware: PathLike | None = None,
    workers: int | None = None,
    benches: Sequence[Bench] = (),
    on_outcome: Callable[[Outcome, int, int], None] | None = None,
    job: Job | None = None,
) -> list[Outcome]:
    """Runs the scenarios under `paths`. Gives an outcome for each, and a failed one for a path with none.

    `timeout`, such as "10s", limits each scenario. `build_target` and `firmware` are as for `prepare`.
    With `benches` they are shared out among those real boards, and nothing is simulated.
    `on_outcome` is also told how many have ended, and of how many. A cancel leaves the rest interrupted.
    """
    given = [paths] if isinstance(paths, str | os.PathLike | Project) else list(paths)
    if not given:
        raise InputError("No folder or scenario was given, so nothing would be tested.")
    loaded = {each.folder: each for each in given if isinstance(each, Project)}
    job = job or next((each.job for each in (project, *given) if isinstance(each, Project)), Job())
    options = options or RunOptions()
    options = replace(options, timeout_ns=time_argument_ns("timeout", timeout, options.timeout_ns))
    found = {path: find_scenarios(path, job) for path in map(_folder_or_file, given)}
    project_path = None if project is None else _folder_or_file(project)
    files = distinct_tests((file for path in found for file in found[path]), project_path)
    empty = [path for path in found if not found[path]]
    outcomes: dict[Path, Outcome] = {}
    projects: dict[Path, Prepared | Program | Exception] = {}

    def note(outcome: Outcome) -> None:
        outcomes[outcome.file] = outcome
        if on_outcome:
            on_outcome(outcome, len(outcomes), len(files) + len(empty))

    def built(target: Path) -> Prepared | Program | Exception:
        if target not in projects:
            job.progress(f"Building {target}")
            try:
                projects[target] = load_subject(
                    project or loaded.get(target.resolve(), target),
                    board=board,
                    libraries=libraries,
                    prebuilt=prebuilt,
                    build_target=build_target,
                    firmware=firmware,
                    on_bench=bool(benches),
                    job=job,
                )
            except AilyLexError as error:
                projects[target] = error
            # Ctrl-C reaches the compiler too, and its death is not the project's fault.
            job.raise_if_cancelled()
        return projects[target]

    with suppress(Cancelled):
        for path in empty:
            message = f"No scenario was found in {path.absolute()}. Write one as NAME.test.yaml."
            note(Outcome(path, "No scenario", "failed", message))
        cases, on_benches = [], []
        for file, vcd in zip(files, _vcd_files(files, options.vcd_folder), strict=True):
            try:
                scenario, target = read_scenario(require_inside(file, job)), project_path or project_of(file)
            except AilyLexError as error:
                note(outcome_of_error(file, file.name, error))
                continue
            if isinstance(prepared := built(target), Exception):
                note(outcome_of_error(file, scenario.name, prepared))
            elif isinstance(prepared, Program):
                on_benches.append((scenario, prepared))
            else:
                cases.append(Case(scenario, prepared, options, vcd))
        _run_all(_with_named_vcd_files(cases), workers or _cores(), note, job)
        if on_benches:
            from device_tools.testing.on_benches import run_on_benches

            run_on_benches(on_benches, benches, options, note, job)
    return [
        outcomes.get(file) or Outcome(file, file.name, "interrupted", "The run was interrupted first.")
        for file in (*empty, *files)
    ]


def _folder_or_file(target: Target) -> Path:
    return target.folder if isinstance(target, Project) else Path(target)


def _run_all(cases: list[Case], workers: int, note: Callable[[Outcome], None], job: Job) -> None:
    # A job's limits on folders cannot be sent to another process.
    if len(cases) <= 1 or job.folders is not None:
        for case in cases:
            note(run_case(case, job))
        return

    from device_tools.testing.pool import Died, run_in_workers

    with closing(run_in_workers(run_case, cases, workers, job)) as results:
        for case, result in results:
            if isinstance(result, Died):
                message = f"The process that ran it ended unexpectedly, with exit code {result.exit_code}."
                result = Outcome(Path(case.scenario.file), case.scenario.name, "error", message)
            note(result)


def _cores() -> int:
    # Windows can wait for at most 63 pipes at once.
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(usable or 1, 60)


def _vcd_files(files: list[Path], folder: Path | None) -> Iterator[Path | None]:
    taken: set[str] = set()
    for file in files:
        yield _unused(folder / f"{file.absolute().parent.name}-{file.stem}.vcd", taken) if folder else None


def _with_named_vcd_files(cases: list[Case]) -> list[Case]:
    """Gives those without a VCD file the one of wokwi.toml, with the scenario's name if several share it."""
    users = Counter(case.prepared.vcd_file for case in cases)
    taken: set[str] = set()

    def with_file(case: Case) -> Case:
        named = case.prepared.vcd_file
        if case.vcd or not named:
            return case
        if users[named] > 1:
            named = named.with_stem(f"{named.stem}-{Path(case.scenario.file).stem}")
        return replace(case, vcd=_unused(named, taken))

    return list(map(with_file, cases))


def _unused(wanted: Path, taken: set[str]) -> Path:
    """`wanted`, with a number if it is taken in any letter case. It is then taken too."""
    path, number = wanted, 1
    while str(path).casefold() in taken:
        number += 1
        path = wanted.with_stem(f"{wanted.stem}-{number}")
    taken.add(str(path).casefold())
    return path
