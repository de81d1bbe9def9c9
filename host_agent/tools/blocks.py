"""The Blocks tools: `read_blocks`, `write_blocks`, `search_blocks` and `generate_code`."""

from typing import TYPE_CHECKING

from anyio import to_thread
from pydantic import Field

from host_agent.core.errors import ToolError
from host_agent.core.secrets import PLACEHOLDER, redact
from host_agent.core.tools import READ_ONLY, Arguments, Tool, ToolContext
from host_agent.hosts.host import Host
from host_agent.hosts.results import Access, BlocksProject
from host_agent.tools.advice import advising
from host_agent.tools.diff import unified_diff
from host_agent.tools.read import FOOTER_BYTES, MOST_LINES, page_bytes, page_of
from host_agent.tools.text_file import TextFile

if TYPE_CHECKING:
    from device_tools.blocks.listing import Listing

PAGE_LINES = 400
_MOST_MATCHES = 60
_MOST_MATCH_CHARS = 160


class _Project(Arguments):
    project: str


class ReadBlocksArguments(_Project):
    offset: int = Field(1, ge=1)
    find: str = Field("", description="Show only lines with this text or block id.")
    page: str = ""


class WriteBlocksArguments(_Project):
    abs: str
    old: str = ""
    lines: str = Field("", description='"7-9", or "after 7" to insert.')
    page: str = ""
    despite_ide: bool = False


class SearchBlocksArguments(_Project):
    query: str = Field("", max_length=200)


class GenerateArguments(_Project):
    offset: int = Field(1, ge=1)


async def _open(path: str, context: ToolContext[Host], access: Access) -> tuple[BlocksProject, TextFile]:
    """The project and its `project.abi`."""
    project = await context.host.blocks.find(path, progress=context.progress)
    return project, await TextFile.load(context, await context.host.files.locate(project.file), access)


def _shown(lines: list[str], offset: int, limit: int, room_bytes: int) -> str:
    if offset > len(lines):
        raise ToolError(f"The text ends at line {len(lines)}, before line {offset}.")
    return page_of(lines, offset, limit, room_bytes)


def _brief(listing: "Listing", numbers: list[int]) -> list[str]:
    shown = [f"{n}\t{listing.lines[n - 1][:_MOST_MATCH_CHARS]}" for n in numbers[:_MOST_MATCHES]]
    return shown + [f"[And {len(numbers) - _MOST_MATCHES} more.]"] * (len(numbers) > _MOST_MATCHES)


async def _read(arguments: ReadBlocksArguments, context: ToolContext[Host]) -> str:
    project, file = await _open(arguments.project, context, "read")
    listing = await context.host.blocks.read(
        project, file.content or b"", arguments.page or None, progress=context.progress
    )
    notes = ["[aily-blockly has this project open. What it has not saved is not here.]"] * bool(
        project.ide_pid
    )
    if others := listing.page.other_titles:
        notes.append(f"[This is the page {listing.page.title}. The others: {', '.join(others)}.]")
    if arguments.find:
        shown = _brief(listing, listing.find(arguments.find, arguments.offset)) or ["No line has that."]
    elif listing.lines:
        if arguments.offset == 1 and len(listing.lines) > PAGE_LINES:
            notes += ["[Its stacks start at these lines:", *_brief(listing, listing.top_lines), "]"]
        room_bytes = page_bytes(context) - len("\n".join(notes).encode())
        shown = [_shown(listing.lines, arguments.offset, PAGE_LINES, max(room_bytes, FOOTER_BYTES))]
    else:
        shown = ["[There are no blocks yet.]"]
    file.mark_read()
    return "\n".join([*shown, *notes])


def _line_range(text: str) -> range | None:
    match text.replace("-", " - ").split():
        case []:
            return None
        case ["after", line] if _is_number(line):
            return range(int(line) + 1, int(line) + 1)
        case [line] if _is_number(line):
            return range(int(line), int(line) + 1)
        case [first, "-", last] if _is_number(first) and _is_number(last) and int(first) <= int(last):
            return range(int(first), int(last) + 1)
    raise ToolError('Write lines as "7", "7-9" or "after 7".')


def _is_number(text: str) -> bool:
    return text.isdecimal() and len(text) < 10


async def _write(arguments: WriteBlocksArguments, context: ToolContext[Host]) -> str:
    lines = _line_range(arguments.lines)
    if arguments.old and lines is not None:
        raise ToolError("Give old or lines, not both.")
    project, file = await _open(arguments.project, context, "write")
    ide = project.ide_pid
    file.refuse_if_stale()
    if ide and not arguments.despite_ide:
        raise ToolError(
            f"Nothing was changed: aily-blockly (process {ide}) has this project open, and its next save "
            "would undo the edit. Ask the user to save and close the project. If they would rather reopen "
            "it afterwards, call again with despite_ide.",
            "refused",
        )
    try:
        written = await context.host.blocks.edit(
            project,
            file.content or b"",
            arguments.abs,
            old=arguments.old or None,
            lines=lines,
            page=arguments.page or None,
            progress=context.progress,
        )
    except ToolError as error:
        raise ToolError(f"Nothing was changed. {error}", error.failure) from None
    if PLACEHOLDER in arguments.abs and redact(written.before) != written.before:
        raise ToolError(
            f"This would overwrite a key that you could only see as {PLACEHOLDER}. Edit around it."
        )
    if written.content != file.content:
        if await context.host.read_bytes(file.path) != file.content:
            raise ToolError(f"{file.path} changed during the edit. Read it again, then make the change.")
        await file.save(written.content.decode(), "utf-8")
        # One more statement indents all the JSON after it, so the diff of the ABS is the one to read.
        before, after = written.before.encode(), written.after.encode()
        context.diffs[-1] = await to_thread.run_sync(unified_diff, f"{file.location} (as ABS)", before, after)
    return written.summary + "\nTell the user to reopen the project in the IDE without saving." * bool(ide)


async def _search(arguments: SearchBlocksArguments, context: ToolContext[Host]) -> str:
    return await context.host.blocks.search(arguments.project, arguments.query, progress=context.progress)


async def _generate(arguments: GenerateArguments, context: ToolContext[Host]) -> str:
    code, notes = await context.host.blocks.code(arguments.project, progress=context.progress)
    room_bytes = page_bytes(context) - len("\n".join(notes).encode())
    lines = code.removesuffix("\n").split("\n")
    return "\n".join([_shown(lines, arguments.offset, MOST_LINES, room_bytes), *notes])


READ_BLOCKS = Tool(
    name="read_blocks",
    description="Read the blocks of an aily project (a folder with project.abi) as numbered lines of ABS.",
    arguments=ReadBlocksArguments,
    run=advising(_read, only_errors=True),
    annotations=READ_ONLY,
)

WRITE_BLOCKS = Tool(
    name="write_blocks",
    description="Put abs in place of the ABS text old, or of lines, or else of all the blocks.",
    prompt="Never edit project.abi as a file.",
    arguments=WriteBlocksArguments,
    run=advising(_write, only_errors=True),
)

SEARCH_BLOCKS = Tool(
    name="search_blocks",
    description="Find installed blocks and their arguments, by English or Chinese words.",
    arguments=SearchBlocksArguments,
    run=advising(_search, only_errors=True),
    annotations=READ_ONLY,
)

GENERATE_CODE = Tool(
    name="generate_code",
    description="Show the code that a project's blocks give.",
    arguments=GenerateArguments,
    run=advising(_generate, only_errors=True),
    annotations=READ_ONLY,
)
