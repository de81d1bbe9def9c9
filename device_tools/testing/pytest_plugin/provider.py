"""Gives each test its board: builds a project once, and shares benches out among xdist's workers."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from device_tools.errors import PortError
from device_tools.hardware.program import Program
from device_tools.hardware.settings import Bench, benches_of
from device_tools.scenarios.discovery import project_of
from device_tools.simulate.prepare import Prepared
from device_tools.testing.case import outcome_of_error
from device_tools.testing.pytest_plugin.board import BoardUnderTest
from device_tools.testing.subject import load_subject
from simulator.errors import AilyLexError, FirmwareCrash, InputError

if TYPE_CHECKING:
    from device_tools.hardware.session import BenchSession

_MARKER_KEYS = ("project", "board", "libraries", "target", "firmware", "simulator_only")


def benches_in(config: pytest.Config) -> list[Bench]:
    files = [config.invocation_params.dir / each for each in config.getoption("aily_bench") or ()]
    try:
        return benches_of(
            config.getoption("aily_port") or (),
            files,
            config.getoption("aily_baud"),
            accept_unverified=config.getoption("aily_accept_unverified"),
        )
    except InputError as error:
        raise pytest.UsageError(str(error)) from None


class BoardProvider:
    """Starts a board for each test. `shared_folder` is the same for all the workers of a run."""

    def __init__(self, config: pytest.Config, shared_folder: Path) -> None:
        self._config = config
        self._built: dict[tuple[object, ...], Prepared | Program | Exception] = {}
        self._session: BenchSession | None = None
        self._lock_file: Path | None = None
        """The lock by which workers take turns, if this one's bench is another's too."""
        if benches := benches_in(config):
            from device_tools.hardware import session

            worker = getattr(config, "workerinput", {"workerid": "gw0", "workercount": 1})
            index = int(worker["workerid"].removeprefix("gw")) % len(benches)
            self._session = session.BenchSession(benches[index])
            if index + len(benches) < worker["workercount"]:
                self._lock_file = shared_folder / f"aily-bench-{index}.lock"

    @contextmanager
    def board_for(self, test: pytest.Item) -> Iterator[BoardUnderTest]:
        with ExitStack() as held:
            try:
                started: BoardUnderTest | str = self._start(test, held)
            except AilyLexError as error:
                started = outcome_of_error(test.path, test.name, error).message
                self.close()
            if isinstance(started, str):
                pytest.fail(started, pytrace=False)
            yield started

    def close(self) -> None:
        if self._session:
            self._session.close()

    def _start(self, test: pytest.Item, held: ExitStack) -> BoardUnderTest:
        marked = _marked(test)
        if self._session and marked.get("simulator_only"):
            pytest.skip("It is marked simulator_only.")
        built = self._build(test.path, marked)
        if isinstance(built, Prepared):
            simulated = held.enter_context(closing(built.start()))
            return BoardUnderTest(simulated, f"a simulated {built.board.title}", built)
        assert self._session
        if self._lock_file:
            from filelock import FileLock

            held.enter_context(FileLock(self._lock_file))
            held.callback(self.close)
        device = self._session.device_for(built)

        @held.callback
        def release() -> None:
            try:
                with suppress(FirmwareCrash):
                    device.wait(0)
                device.release()
            except PortError:
                # The test has reported it. The next one opens the ports again.
                self.close()

        device.start()
        return BoardUnderTest(device, self._session.bench.port, built)

    def _build(self, test_file: Path, marked: dict[str, Any]) -> Prepared | Program:
        config, folder = self._config, test_file.parent
        if "project" in marked:
            target = folder / marked["project"]
        elif given := config.getoption("aily_project"):
            target = config.invocation_params.dir / given
        else:
            target = project_of(test_file, advice="--aily-project or @pytest.mark.aily(project=...)")
        board = config.getoption("aily_board") or marked.get("board")
        named = marked.get("libraries", ())
        libraries = tuple(folder / each for each in ([named] if isinstance(named, str | Path) else named))
        build_target = config.getoption("aily_target") or marked.get("target")
        firmware = folder / marked["firmware"] if "firmware" in marked else None
        if given := config.getoption("aily_firmware"):
            firmware = config.invocation_params.dir / given
        key = (target.resolve(), board, libraries, build_target, firmware)
        if key not in self._built:
            try:
                self._built[key] = load_subject(
                    target,
                    on_bench=bool(self._session),
                    board=board,
                    libraries=libraries,
                    build_target=build_target,
                    firmware=firmware,
                )
            except AilyLexError as error:
                self._built[key] = error
        if isinstance(built := self._built[key], Exception):
            raise built
        return built


def _marked(test: pytest.Item) -> dict[str, Any]:
    """The nearest marker wins."""
    marked: dict[str, Any] = {}
    for marker in test.iter_markers("aily"):
        if marker.args or marker.kwargs.keys() - _MARKER_KEYS:
            raise InputError(f"The aily marker takes only these keywords: {', '.join(_MARKER_KEYS)}.")
        marked = {**marker.kwargs, **marked}
    return marked
