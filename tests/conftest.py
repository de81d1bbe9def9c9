"""Fixtures for every test."""

import os

import pytest

from host_agent.settings import OPTIONS


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session", autouse=True)
def shared_cache(tmp_path_factory):
    """A new cache for each run of the suite, which its parallel workers share.

    AILY_LEX_TEST_CACHE names a lasting one, which spares a few ESP32 tests the build of the C library.
    """
    base = tmp_path_factory.getbasetemp()
    with pytest.MonkeyPatch.context() as patch:
        root = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
        patch.setenv("AILY_LEX_CACHE", os.environ.get("AILY_LEX_TEST_CACHE") or str(root / "cache"))
        # Nothing listens on this port, so no test can download Espressif's files from their real address.
        patch.setenv("AILY_LEX_GITHUB_MIRROR", "http://127.0.0.1:1")
        # Nor does a test find the ROM of an installed toolchain.
        if "AILY_LEX_ESP_ROMS" not in os.environ:
            patch.setenv("AILY_LEX_ESP_ROMS", str(tmp_path_factory.mktemp("no-roms")))
        yield


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """No test may touch a developer's settings, skills or conversations."""
    folder = tmp_path_factory.mktemp("home") / "用户"
    folder.mkdir()
    monkeypatch.setenv("AILY_LEX_HOME", str(folder))
    for name in {f"AILY_LEX_{option.upper()}" for option in OPTIONS} & set(os.environ):
        monkeypatch.delenv(name)
    return folder


@pytest.fixture(scope="session")
def blockly(shared_cache, tmp_path_factory):
    """Fetches it into the cache, for tests in which the agent would have to ask first."""
    from device_tools.project import load_project, starter

    folder = tmp_path_factory.mktemp("blockly")
    starter.init(folder, blocks=True)
    assert load_project(folder).generated


@pytest.fixture
def lab(tmp_path):
    from tests.circuits import Lab

    with Lab(tmp_path) as made:
        yield made


@pytest.fixture
def micropython():
    from tests.micropython import Boards

    with Boards() as made:
        yield made
