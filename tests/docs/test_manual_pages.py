"""The manual's links lead somewhere, and it leaves nothing out."""

import re
import shlex
from contextlib import suppress
from urllib.parse import unquote, urlsplit

import click
import pytest

from device_tools.scenarios.steps import STEPS
from host_agent import get_all_tools, get_builtin_skills
from host_agent.cli.main import app
from host_agent.servers.protocol import METHODS
from host_agent.settings import OPTIONS
from simulator.boards.catalog import BOARDS
from simulator.parts.catalog import PART_TYPES
from tests.docs import commands
from tests.docs.manual import PAGES, README, ROOT, anchors, inline, links

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())


def targets(page):
    for link in map(urlsplit, links(page)):
        if not link.scheme:
            yield (page.parent / unquote(link.path)).resolve() if link.path else page, unquote(link.fragment)


def spans(page):
    return [each.content for each in inline(page, "code_inline")]


def unmentioned(names, *pages):
    text = "\n".join(span for page in pages for span in spans(ROOT / "docs" / f"{page}.md"))
    return [name for name in names if not re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", text)]


def all_commands(group=app, prefix=""):
    for name, command in group.commands.items():
        if isinstance(command, click.Group):
            yield from all_commands(command, f"{name} ")
        else:
            yield prefix + name, command


@each_page
def test_links_and_anchors_resolve(page):
    for path, anchor in targets(page):
        assert path.exists()
        assert not anchor or anchor in anchors(path), f"{path.name} has no #{anchor}"


@each_page
def test_source_files_that_are_named_exist(page):
    named = r"(?:host_agent|device_tools|simulator|firmware_stubs|clients|scripts|tests)/[a-z0-9_./]*"
    assert [span for span in spans(page) if re.fullmatch(named, span) and not (ROOT / span).exists()] == []


@each_page
def test_commands_within_sentences_parse(page):
    for span in spans(page):
        if re.match(r"aily-lex [a-z-]", span):
            # A sentence may name a command without its arguments.
            with suppress(click.MissingParameter):
                assert commands.parse(shlex.split(span)[1:])


def test_the_readme_links_to_every_page():
    assert set(PAGES) - {path for path, _ in targets(README)} <= {README}


@pytest.mark.parametrize(
    ("name", "command"), list(all_commands()), ids=lambda each: getattr(each, "name", each)
)
def test_a_command_and_its_options_are_described(name, command):
    options = [each for each in command.params if isinstance(each, click.Option) and not each.hidden]
    flags = [flag for option in options for flag in (*option.opts, *option.secondary_opts)]
    assert unmentioned([name], "commands") == []
    assert unmentioned(flags, "serial" if name in ("monitor", "ports") else "commands") == []


def test_every_tool_has_a_row_with_its_arguments():
    lines = (ROOT / "docs" / "tools.md").read_text("utf-8").splitlines()
    for tool in get_all_tools():
        row = next((line for line in lines if line.startswith(f"| `{tool.name}` |")), "")
        assert row, tool.name
        listed = set(re.findall(r"`(\w+)`", "".join(row.split("|")[2:4])))
        assert listed == set(tool.arguments.model_json_schema().get("properties", ())), tool.name


def test_every_setting_step_method_skill_and_board_is_described():
    assert unmentioned(OPTIONS, "settings") == []
    assert unmentioned(STEPS, "scenarios") == []
    assert unmentioned(METHODS, "embedding") == []
    assert unmentioned([skill.name for skill in get_builtin_skills()], "tools") == []
    assert unmentioned([kind for board in BOARDS for kind in board.part_types], "circuits") == []


def test_every_part_is_described():
    names = [kind.removeprefix("wokwi-") for kind in PART_TYPES]
    assert unmentioned(names, "parts-inputs", "parts-outputs") == []
