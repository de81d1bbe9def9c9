"""Workers and the programs that they start end with the process that started them."""

import subprocess
import sys

import pytest

PARENT = """
import subprocess, sys, time

from device_tools.support.child_processes import child_process
from device_tools.testing.pool import run_in_workers
from simulator.support.job import Job

SLEEPER = "import time; print('started', flush=True); time.sleep(100); print('survived')"
STARTER = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {SLEEPER!r}], stdout=sys.stdout)"


def start_program(task):
    with child_process([sys.executable, "-c", STARTER], stdout=sys.stdout) as process:
        process.wait()


if __name__ == "__main__":
    if sys.argv[1] == "worker":
        list(run_in_workers(start_program, [None], 1, Job()))
    else:
        start_program(None)
"""


@pytest.mark.parametrize("through", ["itself", "worker"])
def test_a_killed_process_leaves_no_descendant(tmp_path, through):
    (tmp_path / "parent.py").write_text(PARENT)
    with subprocess.Popen(
        [sys.executable, tmp_path / "parent.py", through], stdout=subprocess.PIPE
    ) as parent:
        assert parent.stdout.readline().strip() == b"started"
        parent.kill()
        # The pipe ends when the last process that holds it has.
        assert parent.stdout.read() == b""
