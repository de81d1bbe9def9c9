"""The results of the direct calls. A `text` is what a command or a tool would show."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from device_tools.blocks.problems import BlockPlace, Problem
from device_tools.build.result import Diagnostic
from host_agent.core.messages import Image


class Report(BaseModel):
    model_config = ConfigDict(
        defer_build=True, json_schema_serialization_defaults_required=True, use_attribute_docstrings=True
    )


class Generated(Report):
    code: str
    macros: list[str]
    warnings: list[Problem]
    blocks: dict[int, BlockPlace]
    """The statement that wrote each line, by its number."""


class Built(Report):
    ok: bool
    text: str
    fqbn: str
    firmware: str | None
    elf: str | None
    diagnostics: list[Diagnostic]
    flash_bytes: int | None
    flash_limit_bytes: int | None
    ram_bytes: int | None
    ram_limit_bytes: int | None
    missing_libraries: list[str]


class PinReport(Report):
    drive: str
    toggles: int
    text: str


class Simulated(Report):
    ok: bool
    text: str
    firmware: str
    """Which firmware ran, and on what."""
    board: str
    simulated_s: float
    serial: str
    pins: dict[str, PinReport]
    parts: dict[str, dict[str, Any]]
    findings: list[str]
    fault: str | None
    out_of_wall_time: bool
    images: list[Image]


class FailedStep(Report):
    step: int
    line: int
    title: str
    expected: str
    seen: str
    timed_out: bool


class ScenarioReport(Report):
    file: str
    name: str
    status: Literal["passed", "failed", "error", "interrupted"]
    message: str
    failure: FailedStep | None
    firmware: str
    ran_s: float
    serial: str
    findings: list[str]
    parts: dict[str, dict[str, Any]]


class Tested(Report):
    ok: bool
    text: str
    counts: dict[str, int]
    scenarios: list[ScenarioReport]


class Flashed(Report):
    text: str
    port: str
    board: str
    tool: str
    verified: bool
    written_bytes: int | None
    build: Built | None


class Monitored(Report):
    ok: bool
    """False if `until` did not come in time."""
    port: str
    baud: int


class Viewed(Report):
    html: str | None = None
    """The live view's page, which is an MCP App."""
    reply: dict[str, Any] | None = None
    """What the page is to be given for its request."""
