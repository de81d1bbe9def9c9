"""The plugin's entry point: its options, the `aily` marker and the `board` fixture."""

from collections.abc import Generator, Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from device_tools.testing.pytest_plugin.board import BoardUnderTest
    from device_tools.testing.pytest_plugin.provider import BoardProvider

_BOARD = pytest.StashKey["BoardUnderTest"]()
_NOTES = "aily-lex"


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("aily-lex", "firmware tests with the `board` fixture").addoption
    add("--aily-port", metavar="PORT", action="append", help="Flash and test this board. May be repeated.")
    add("--aily-bench", metavar="FILE", action="append", help="As --aily-port, for a board with a fixture.")
    add("--aily-baud", metavar="N", type=int, help="The speed of the firmware's serial port. Default: 115200")
    add("--aily-accept-unverified", action="store_true", help="Accept an upload that is not read back.")
    add("--aily-board", metavar="NAME", help="The board, or an FQBN. Default: the project's")
    add("--aily-project", metavar="PATH", help="The project or firmware. Default: the test file's project")
    add("--aily-target", choices=("sim", "chip"), help="Build an ESP32's sources for this engine.")
    add("--aily-firmware", metavar="FILE", help="Run this image in the project's circuit.")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "aily(project, board, libraries, target, firmware, simulator_only): what the `board` fixture runs.",
    )
    if any(config.getoption(f"aily_{name}") is not None for name in ("port", "bench", "baud")):
        from device_tools.testing.pytest_plugin.provider import benches_in

        benches_in(config)


@pytest.fixture(scope="session")
def _aily_provider(
    pytestconfig: pytest.Config, tmp_path_factory: pytest.TempPathFactory
) -> Iterator["BoardProvider"]:
    from device_tools.testing.pytest_plugin.provider import BoardProvider

    provider = BoardProvider(pytestconfig, tmp_path_factory.getbasetemp().parent)
    yield provider
    provider.close()


@pytest.fixture
def board(request: pytest.FixtureRequest, _aily_provider: "BoardProvider") -> Iterator["BoardUnderTest"]:
    """The project's firmware, just started: on the simulator, or with --aily-port on a real board."""
    with _aily_provider.board_for(request.node) as started:
        request.node.stash[_BOARD] = started
        yield started
        del request.node.stash[_BOARD]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    __tracebackhide__ = True
    yield
    if started := item.stash.get(_BOARD, None):
        verdict = started.finish(item.name)
        if not verdict.ok:
            pytest.fail("\n".join(verdict.reasons), pytrace=False)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if started := item.stash.get(_BOARD, None):
        if report.failed:
            report.sections += started.logs()
        elif report.when == "call":
            report.sections.append((_NOTES, "\n".join(started.notes())))
    return report


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    """Says once which firmware passed, with which findings. Reports carry them from xdist's workers."""
    passed = terminalreporter.stats.get("passed", ())
    notes = (text for report in passed for title, text in report.sections if title == _NOTES)
    if lines := dict.fromkeys(line for text in notes for line in text.split("\n")):
        terminalreporter.section(_NOTES)
        for line in lines:
            terminalreporter.line(line)
