"""What importing `host_agent` offers, and what it leaves alone."""

import subprocess
import sys

import pytest

import host_agent


def test_every_exported_name_exists_and_the_errors_have_one_root():
    exported = {name: getattr(host_agent, name) for name in host_agent.__all__}
    assert issubclass(exported["ToolError"], exported["AilyLexError"])


@pytest.mark.parametrize("module", ["", ".endpoints.transport", ".hosts.web.download"])
def test_the_command_of_httpx_is_not_loaded_and_still_works(module):
    code = f"import sys, host_agent{module}; assert 'rich' not in sys.modules; import httpx; httpx.main()"
    shown = subprocess.check_output([sys.executable, "-X", "utf8", "-c", code, "--help"], encoding="utf-8")
    assert "A next generation HTTP client" in shown
