"""A command that is killed leaves no compiler running."""

import signal
import time
from contextlib import suppress

import psutil
import pytest

from tests.host_agent.cli.outcome import finish

ENDLESS = """
constexpr long f(long n, long k) {
  return n < 2 ? k : f(n - 1, k * 3 % 1000003) + f(n - 2, (k * 5 + 1) % 1000003) % 7;
}
static_assert(f(60, 1) > 0, "");
void setup() {}
void loop() {}
"""


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != "zombie"
    return False


@pytest.fixture
def compiling(start, workspace):
    (workspace / "slow").mkdir()
    (workspace / "slow/slow.ino").write_text(ENDLESS)
    command = start("build", "slow", "--board", "uno")
    busy = []
    while not busy:
        assert command.poll() is None
        time.sleep(0.02)
        with suppress(psutil.NoSuchProcess):
            family = psutil.Process(command.pid).children(recursive=True)
            busy = [each for each in family if each.name() == "cc1plus" and each.cpu_times().user > 0.8]
    yield command, busy[0]
    with suppress(psutil.NoSuchProcess):
        busy[0].kill()


@pytest.mark.parametrize(("sent", "code"), [(signal.SIGTERM, 130), (signal.SIGKILL, -signal.SIGKILL)])
def test_a_build_that_is_ended_ends_its_compiler(compiling, sent, code):
    command, compiler = compiling
    command.send_signal(sent)
    assert finish(command).code == code
    for _ in range(500):
        if is_alive(compiler):
            time.sleep(0.01)
    assert not is_alive(compiler)


@pytest.mark.parametrize("sent", [signal.SIGKILL, signal.SIGTERM])
def test_a_compiler_that_is_killed_is_no_fault_of_the_sketch(compiling, sent):
    command, compiler = compiling
    compiler.send_signal(sent)
    outcome = finish(command)
    assert outcome.code == 4
    assert "The project is not at fault" in outcome.stderr
