"""The tools and the verdict on an ESP32's image, with a ROM of our own."""

import pytest

from host_agent.hosts.jobs import no_progress
from host_agent.tools.check_project import describe_judgement
from tests.esp_images import c3_greeting, c3_late_crash, has_backtrace, write, write_c3_rom

pytestmark = pytest.mark.anyio


@pytest.fixture(autouse=True)
def rom(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("AILY_LEX_ESP_ROMS", str(write_c3_rom(tmp_path_factory.mktemp("roms"))))


async def test_a_panic_is_told_by_source_line(call_tool, workspace):
    write(workspace, {"app/a.elf": c3_late_crash()})
    for result in (
        await call_tool("sim_run", project="app/a.elf", duration="50ms"),
        await call_tool("run_scenario", project="app/a.elf", steps=[{"wait-serial": "ready"}]),
    ):
        assert (result.failure, has_backtrace(result.text)) == ("failed", True), result.text


async def test_the_verdict_names_the_engine(host, workspace):
    named = '[wokwi]\nversion = 1\nfirmware = "a.bin"\n'
    write(workspace, {"app/a.bin": c3_greeting("ready\n"), "app/wokwi.toml": named})
    text = describe_judgement(await host.checks.check("app", progress=no_progress))
    assert "on the chip engine): run passed" in text, text
