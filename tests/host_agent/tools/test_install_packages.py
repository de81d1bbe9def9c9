"""MicroPython packages and block libraries, from folders and from mirrors on loopback."""

import base64
import hashlib
import io
import json
import shutil
import tarfile
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from click.testing import CliRunner

from device_tools.libs import install
from device_tools.libs.block_libraries import REGISTRY_VARIABLE
from device_tools.libs.index import INDEX_VARIABLE as ARDUINO_VARIABLE
from device_tools.libs.mip import INDEX_VARIABLE
from device_tools.project import load_project, starter
from host_agent import SimulatorHost
from host_agent.cli.libs import libs
from tests.host_agent.conftest import ToolCaller

pytestmark = pytest.mark.anyio
BELL = "@aily-project/lib-bell"
BELL_FILES = {
    "package.json": json.dumps({"name": BELL, "version": "1.2.0", "nickname": "铃铛"}),
    "block.json": json.dumps(
        [{"type": "bell_ring", "message0": "ring", "previousStatement": None, "nextStatement": None}]
    ),
    "generator.js": "Arduino.forBlock.bell_ring = (block, g) => "
    "{ g.addLibrary('Bell', '#include <Bell.h>'); return 'ring();\\n'; };",
    "src/Bell/Bell.h": "#include <Arduino.h>\n"
    'inline void ring() { Serial.begin(9600); Serial.println("dong"); }',
}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


class Mirror:
    def __init__(self, folder, url):
        self.folder, self.url = folder, url

    def add_package(self, name, version, files):
        hashes = [[path, hashlib.sha256(text.encode()).hexdigest()[:8]] for path, text in files.items()]
        manifest = json.dumps({"v": 1, "hashes": hashes, "version": version})
        write(self.folder, {f"file/{short[:2]}/{short}": files[path] for path, short in hashes})
        write(self.folder, {f"package/py/{name}/{each}.json": manifest for each in (version, "latest")})

    def add_bell(self, files=BELL_FILES):
        with tarfile.open(self.folder / "bell.tgz", "w:gz") as archive:
            for name, text in files.items():
                member = tarfile.TarInfo(f"package/{name}")
                member.size = len(text.encode())
                archive.addfile(member, io.BytesIO(text.encode()))
        digest = base64.b64encode(hashlib.sha512((self.folder / "bell.tgz").read_bytes()).digest()).decode()
        dist = {"tarball": f"{self.url}/bell.tgz", "integrity": f"sha512-{digest}"}
        write(self.folder, {BELL: json.dumps({"versions": {"1.2.0": {"dist": dist}}})})


@pytest.fixture(autouse=True)
def mirror(tmp_path_factory, monkeypatch, home, mocker):
    mocker.patch("pathlib.Path.home", return_value=home)
    folder = tmp_path_factory.mktemp("mirror")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        mirror = Mirror(folder, f"http://127.0.0.1:{server.server_port}")
        for variable in (INDEX_VARIABLE, REGISTRY_VARIABLE, ARDUINO_VARIABLE):
            monkeypatch.setenv(variable, mirror.url)
        mirror.add_package("gauge", "0.1.0", {"gauge/__init__.py": "LEVEL = 41\n"})
        mirror.add_bell()
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield mirror
        server.shutdown()


@pytest.fixture
def script(workspace):
    return write(workspace / "表", {"main.py": "import gauge\nprint('level', gauge.LEVEL)\n"})


@pytest.fixture
def blocks(workspace):
    starter.init(workspace / "铃", blocks=True)
    return workspace / "铃"


async def test_a_package_needs_approval_and_reaches_a_flashed_board(call_tool, script):
    assert (await call_tool("install_library", project="表", names=["gauge"])).failure == "refused"
    call_tool.decide("once")
    assert "gauge 0.1.0" in (await call_tool("install_library", project="表", names=["gauge"])).text
    assert call_tool.asked == [("web", "127.0.0.1")]
    assert (await call_tool("flash", project="表")).failure is None
    assert "level 41" in (await call_tool("serial_read", until="level 41")).text
    assert set(load_project(script).micropython.files) == {"main.py", "lib/gauge/__init__.py"}


def test_the_lock_restores_a_package_until_it_is_updated(script, mirror):
    command = ["install", "--project", str(script), "--mip-index", mirror.url]
    assert CliRunner().invoke(libs, [*command, "gauge"]).exit_code == 0
    mirror.add_package("gauge", "0.2.0", {"gauge.py": "LEVEL = 42\n"})
    shutil.rmtree(script / "lib")
    assert CliRunner().invoke(libs, command).exit_code == 0
    assert [each.read_text() for each in script.glob("lib/**/*.py")] == ["LEVEL = 41\n"]
    assert install(script, update=True).ok
    assert [each.read_text() for each in script.glob("lib/**/*.py")] == ["LEVEL = 42\n"]
    assert not (script / "lib" / "gauge").exists(), "an empty folder would be imported instead of gauge.py"


@pytest.mark.parametrize(
    ("name", "own", "problem"),
    [
        ("nothing", {}, "no such package"),
        ("github:me/gauge", {}, "NAME@VERSION"),
        ("outside", {}, "no plain path"),
        ("damaged", {}, "checksum"),
        ("gauge", {"lib/gauge/__init__.py": "mine"}, "your own"),
        ("gauge", {"gauge/__init__.py": "mine"}, "imported instead"),
    ],
)
def test_a_package_that_cannot_be_had_changes_nothing(script, mirror, name, own, problem):
    mirror.add_package("outside", "1", {"../x.py": "x"})
    mirror.add_package("damaged", "1", {"a.py": "a", "b.py": "b"})
    short = hashlib.sha256(b"b").hexdigest()[:8]
    write(mirror.folder, {f"file/{short[:2]}/{short}": "c"})
    before = sorted(write(script, own).rglob("*"))
    assert problem in install(script, [name]).problems[0]
    assert sorted(script.rglob("*")) == before


def test_a_lock_from_before_packages_keeps_its_entries(script):
    entry = {"name": "Servo", "version": "1.2.2", "source": "index", "digest": "ab" * 32, "asked": "Servo"}
    write(script, {"libraries.lock": json.dumps({"version": 1, "libraries": [entry]})})
    assert install(script, ["gauge"]).ok
    assert entry in json.loads((script / "libraries.lock").read_bytes())["libraries"]


def test_blocks_for_micropython_take_their_packages_along(blockly, blocks):
    manifest = json.loads((blocks / "package.json").read_bytes()) | {"devmode": "micropython"}
    write(blocks, {"package.json": json.dumps(manifest), "project.abi": "{}"})
    assert install(blocks, ["gauge"]).ok
    assert "lib/gauge/__init__.py" in load_project(blocks).micropython.files


async def test_a_block_library_from_the_registry_reaches_a_flashed_board(blockly, call_tool, blocks):
    assert (await call_tool("install_library", project="铃", names=["lib-bell"])).failure == "refused"
    call_tool.allow("web")
    assert "lib-bell 1.2.0" in (await call_tool("install_library", project="铃", names=["lib-bell"])).text
    assert json.loads((blocks / "package.json").read_bytes())["dependencies"][BELL] == "^1.2.0"
    await call_tool("write_blocks", project="铃", abs="arduino_setup()\n    bell_ring()")
    assert "void ring()" in (await call_tool("read_file", path="Bell.h", library_of="铃")).text
    await call_tool("flash", project="铃")
    assert (await call_tool("serial_read", until="dong", baud=9600)).failure is None


async def test_a_checkout_is_suggested_and_copied_without_the_web(
    blockly, workspace, blocks, tmp_path_factory
):
    checkout = write(tmp_path_factory.mktemp("checkout") / "any", BELL_FILES).parent
    call_tool = ToolCaller(SimulatorHost(workspace, libraries=[checkout]))
    assert "can add: lib-bell" in (await call_tool("search_blocks", project="铃", query="铃铛")).text
    assert (await call_tool("install_library", project="铃", names=["lib-bell"])).failure is None
    assert BELL in [each.name for each in load_project(blocks).aily.packages.libraries]


def test_a_package_of_the_ide_is_used(blocks, home, monkeypatch):
    monkeypatch.delenv(REGISTRY_VARIABLE)
    assert REGISTRY_VARIABLE in install(blocks, ["lib-bell"]).problems[0]
    write(home / ".config/aily-project/node_modules" / BELL, BELL_FILES)
    assert install(blocks, ["lib-bell"]).ok


def test_a_block_library_must_match_the_registry_and_the_lock(blockly, blocks, mirror):
    assert install(blocks, ["lib-bell"]).ok
    shutil.rmtree(blocks / "node_modules")
    mirror.add_bell(BELL_FILES | {"generator.js": "changed"})
    assert "libraries.lock has" in install(blocks).problems[0]
    write(mirror.folder, {"bell.tgz": "damaged"})
    assert "checksum that the registry gives" in install(blocks).problems[0]
    mirror.add_bell(BELL_FILES | {"../../x": ""})
    assert "no plain path" in install(blocks).problems[0]
    assert not (blocks / "node_modules" / BELL).exists()
    mirror.add_bell()
    assert [each.name for each in install(blocks).libraries if each.is_new] == [BELL]
