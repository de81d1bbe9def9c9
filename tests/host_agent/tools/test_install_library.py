"""install_library, against an index on loopback."""

import hashlib
import json
import os
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from zipfile import ZipFile

import pytest

from device_tools.libs.index import INDEX_VARIABLE
from host_agent.assembly import create_host
from host_agent.hosts.jobs import no_progress
from host_agent.settings import Settings
from simulator.support.job import Job
from tests.host_agent.sketches import HELLO, write_sketch

pytestmark = pytest.mark.anyio


@pytest.fixture(autouse=True)
def index(tmp_path, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        with ZipFile(tmp_path / "a.zip", "w") as archive:
            archive.writestr("Answer/library.properties", "name=Answer\nversion=1.0.0\n")
            archive.writestr("Answer/Answer.h", "#define ANSWER 77\n")
        checksum = "SHA-256:" + hashlib.sha256((tmp_path / "a.zip").read_bytes()).hexdigest()
        entry = {"name": "Answer", "version": "1.0.0", "url": f"{url}/a.zip", "checksum": checksum}
        (tmp_path / "index.json").write_text(json.dumps({"libraries": [entry]}))
        monkeypatch.setenv(INDEX_VARIABLE, f"{url}/index.json")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield
        server.shutdown()


async def test_a_missing_library_is_installed_once_the_web_is_approved(call_tool, workspace):
    write_sketch(workspace, "#include <Answer.h>\n" + HELLO.replace("6 * 7", "ANSWER"))
    assert (await call_tool("install_library", project="sketch")).failure == "refused"
    assert (await call_tool("sim_run", project="sketch")).failure == "did_not_compile"
    call_tool.decide("once")
    assert "Answer 1.0.0" in (await call_tool("install_library", project="sketch")).text
    assert call_tool.asked == [("web", "127.0.0.1")]
    assert "77" in (await call_tool("sim_run", project="sketch")).text


async def test_an_unknown_library_fails_the_call_and_plan_mode_refuses_it(call_tool, workspace):
    write_sketch(workspace, HELLO)
    for mode, failure in (("default", "failed"), ("plan", "refused")):
        call_tool.allow("web", mode=mode)
        assert (await call_tool("install_library", project="sketch", names=["Nothing"])).failure == failure


async def test_the_library_index_setting_names_the_mirror(workspace, monkeypatch):
    write_sketch(workspace, HELLO)
    url = os.environ[INDEX_VARIABLE]
    monkeypatch.setenv(INDEX_VARIABLE, f"{url}.gone")
    monkeypatch.setattr("host_agent.hosts.project_jobs.run_job", _run_unasked)
    host = create_host(Settings(library_index=url), workspace)
    assert (await host.projects.install_libraries("sketch", ["Answer"], progress=no_progress)).ok
    assert (workspace / "sketch/libraries/Answer/Answer.h").is_file()


async def _run_unasked(work, bounds, progress):
    return work(Job())
