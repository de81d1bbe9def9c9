"""Under `ulimit -v`, each engine works, or else says that the PC is at fault."""

import subprocess
import sys

import pytest

from tests.engine_samples import SAMPLES, junit_results
from tests.host_agent.cli.outcome import finish


def run_tests(sample, folder, limit_kib):
    command = [sys.executable, "-m", "host_agent", "test", "--board", sample.board, "--junit", "results.xml"]
    limited = ["sh", "-c", f'ulimit -v {limit_kib} && exec "$@"', "sh", *command]
    with subprocess.Popen(limited, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        return finish(process)


@pytest.mark.parametrize("engine", SAMPLES)
def test_4_gb_are_enough_and_too_little_is_an_error_of_the_machine(engine, tmp_path, monkeypatch):
    sample = SAMPLES[engine]
    folder = sample.write(tmp_path / "问候")
    for name, value in sample.environment(folder).items():
        monkeypatch.setenv(name, value)
    sample.assert_judged_rightly(run_tests(sample, folder, 4_000_000), folder / "results.xml")

    assert run_tests(sample, folder, 300_000).code == 4
    results = junit_results(folder / "results.xml")
    assert [(kind, "ulimit -v" in message) for kind, message in results.values()] == [("error", True)] * 2
