"""The `read_file` tool."""

from anyio import to_thread
from pydantic import Field

from host_agent.core.errors import ToolError
from host_agent.core.messages import Content
from host_agent.core.tokens import BYTES_PER_TOKEN
from host_agent.core.tools import READ_ONLY, Arguments, Tool, ToolContext
from host_agent.hosts.host import Host
from host_agent.hosts.pictures import SIGNATURES, show_picture
from host_agent.tools.advice import advising
from host_agent.tools.text_file import UNREADABLE, Encoding, TextFile, for_display, has_unreadable_bytes

MOST_LINES = 2000
MOST_LINE_CHARS = 2000
MOST_PAGE_BYTES = 40_000
FOOTER_BYTES = 200


class ReadArguments(Arguments):
    path: str
    offset: int = Field(1, ge=1, description="The first line to show.")
    limit: int = Field(MOST_LINES, ge=1, description="The most lines to show.")
    encoding: Encoding = "utf-8"
    library_of: str = Field("", description="A project. path is then Wire.h, or Wire for its examples.")


def _numbered(number: int, line: str) -> str:
    line = line.removesuffix("\r")
    cut = f" [{len(line) - MOST_LINE_CHARS} more characters]" if len(line) > MOST_LINE_CHARS else ""
    return f"{number}\t{line[:MOST_LINE_CHARS]}{cut}"


def page_of(lines: list[str], offset: int, limit: int, most_bytes: int) -> str:
    shown: list[str] = []
    size = 0
    for number, line in enumerate(lines[offset - 1 : offset - 1 + min(limit, MOST_LINES)], offset):
        numbered = _numbered(number, line)
        size += len(for_display(numbered).encode()) + 1
        if size > most_bytes and shown:
            break
        shown.append(numbered)
    last = offset + len(shown) - 1
    if last < len(lines):
        shown.append(f"[Lines {offset}-{last} of {len(lines)}. Go on with offset={last + 1}.]")
    return "\n".join(shown)


def page_bytes(context: ToolContext[Host]) -> int:
    return min(MOST_PAGE_BYTES, context.most_tokens * BYTES_PER_TOKEN - FOOTER_BYTES)


async def _read_library(arguments: ReadArguments, context: ToolContext[Host]) -> str:
    content = await context.host.projects.read_library(
        arguments.library_of, arguments.path, progress=context.progress
    )
    lines = content.decode(arguments.encoding, "replace").removesuffix("\n").split("\n")
    if arguments.offset > len(lines):
        raise ToolError(f"{arguments.path} ends at line {len(lines)}, before line {arguments.offset}.")
    return page_of(lines, arguments.offset, arguments.limit, page_bytes(context))


async def _read(arguments: ReadArguments, context: ToolContext[Host]) -> str | Content:
    if arguments.library_of:
        return await advising(_read_library, only_errors=True)(arguments, context)
    try:
        return await _read_file(arguments, context)
    except ToolError as error:
        is_absent = error.failure == "refused" or "does not exist" in str(error)
        if not (is_absent and arguments.path.endswith((".h", ".hpp"))):
            raise
        raise ToolError(
            f"{error} For a library's or the core's header, give library_of.", error.failure
        ) from None


async def _read_file(arguments: ReadArguments, context: ToolContext[Host]) -> str | Content:
    file = await TextFile.load(context, arguments.path, "read")
    if file.content and file.content.startswith(SIGNATURES):
        return await to_thread.run_sync(show_picture, file.path, file.content)
    text = file.text(arguments.encoding).removeprefix("\N{BYTE ORDER MARK}")
    # Not `splitlines`, which also splits at form feeds and would number lines unlike the compiler.
    lines = text.removesuffix("\n").split("\n")
    if arguments.offset > len(lines):
        raise ToolError(f"{file.path} ends at line {len(lines)}, before line {arguments.offset}.")
    file.mark_read()
    room = page_bytes(context)
    page = page_of(lines, arguments.offset, arguments.limit, room) if text else f"[{file.path} is empty.]"
    if has_unreadable_bytes(page):
        page = f"{for_display(page)}\n[{UNREADABLE} marks bytes that are not {arguments.encoding}."
        page += ' For Chinese text, try encoding="gbk".]' if arguments.encoding == "utf-8" else "]"
    return page


READ_FILE = Tool(
    name="read_file",
    description="Read a text file as numbered lines, a page at a time, or see a PNG or JPEG.",
    prompt="Read a file before you change it.",
    arguments=ReadArguments,
    run=_read,
    annotations=READ_ONLY,
)
