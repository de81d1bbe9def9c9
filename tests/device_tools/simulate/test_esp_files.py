"""The ROM and the spare bootloader are found in an installation, or come once from a mirror."""

import hashlib
import io
import tarfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from device_tools.errors import DownloadError, ToolchainError
from device_tools.simulate import esp_files
from device_tools.simulate.esp_files import find_bootloader, find_rom, installed_rom
from simulator.support.job import Job
from tests.esp_images import write


@pytest.fixture(autouse=True)
def nothing_installed(tmp_path, monkeypatch):
    for name in ("AILY_LEX_ESP_ROMS", "ESP_ROM_ELF_DIR", "IDF_TOOLS_PATH", "PLATFORMIO_CORE_DIR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("AILY_LEX_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def archive(monkeypatch):
    """One of our own, whose digest is pinned in place of Espressif's."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as opened:
        for name in ("./esp32c3_rev3_rom.elf", "esp32_rev300_rom.elf", "../other.elf"):
            member = tarfile.TarInfo(name)
            member.size = len(name)
            opened.addfile(member, io.BytesIO(name.encode()))
    pin = esp_files.ROM_ARCHIVE._replace(sha256=hashlib.sha256(buffer.getvalue()).hexdigest())
    monkeypatch.setattr(esp_files, "ROM_ARCHIVE", pin)
    return buffer.getvalue()


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """The folder that it serves."""
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "mirror")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        monkeypatch.setenv("AILY_LEX_GITHUB_MIRROR", f"http://127.0.0.1:{server.server_port}/assets/")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield tmp_path / "mirror" / "assets"
        server.shutdown()


@pytest.mark.parametrize(
    "folder", [".espressif/tools/esp-rom-elfs/20241011", ".platformio/packages/tool-esp-rom-elfs"]
)
def test_an_installed_rom_is_used(tmp_path, folder):
    write(tmp_path / folder, {"esp32s3_rev0_rom.elf": "rom"})
    assert find_rom("esp32s3", Job()).parent == tmp_path / folder


def test_arduinos_bootloader_is_used(tmp_path):
    name = ".arduino15/packages/esp32/tools/esp32c3-libs/3.3.7/bin/bootloader_dio_80m.elf"
    write(tmp_path, {name: "x"})
    assert find_bootloader("esp32c3", Job()) == tmp_path / name


def test_the_roms_are_downloaded_once_after_asking(archive, mirror, tmp_path):
    write(mirror, {esp_files.ROM_ARCHIVE.path: archive})
    asked = []
    job = Job(permit_web=asked.append)
    assert find_rom("esp32c3", job).read_text() == "./esp32c3_rev3_rom.elf"
    assert find_rom("esp32", job).read_text() == "esp32_rev300_rom.elf"
    assert (asked, list(tmp_path.rglob("other.elf"))) == (["127.0.0.1"], [])


def test_a_refused_download_is_not_made(archive, mirror):
    def refuse(host):
        raise PermissionError(host)

    write(mirror, {esp_files.ROM_ARCHIVE.path: archive})
    with pytest.raises(PermissionError):
        find_rom("esp32", Job(permit_web=refuse))
    assert installed_rom("esp32") is None


def test_a_download_with_another_digest_is_not_kept(mirror, tmp_path):
    write(mirror, {esp_files.BOOTLOADERS["esp32"].path: "a page that asks to log in"})
    with pytest.raises(DownloadError, match=r"needs a bootloader.*SHA-256"):
        find_bootloader("esp32", Job())
    assert not list(tmp_path.glob("cache/espressif/*/*"))


def test_a_mirror_without_the_file_is_named_with_the_other_ways(mirror):
    with pytest.raises(DownloadError, match=r"ESP32-C3's mask ROM.*404.*AILY_LEX_ESP_ROMS"):
        find_rom("esp32c3", Job())


def test_a_named_folder_may_hold_the_archive_and_nothing_is_downloaded_then(archive, tmp_path, monkeypatch):
    monkeypatch.setenv("AILY_LEX_ESP_ROMS", str(tmp_path / "固件"))
    with pytest.raises(ToolchainError, match="not a folder"):
        find_rom("esp32", Job())
    (tmp_path / "固件").mkdir()
    job = Job(permit_web=pytest.fail)
    with pytest.raises(ToolchainError, match=r"esp32_rev300_rom\.elf.*not in .*固件"):
        find_rom("esp32", job)
    write(tmp_path / "固件", {esp_files.ROM_ARCHIVE.name: archive})
    assert find_rom("esp32", job).read_text() == "esp32_rev300_rom.elf"
