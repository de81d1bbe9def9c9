"""The `list_dir` and `create_directory` tools."""

from pydantic import Field

from host_agent.core.errors import ToolError
from host_agent.core.tools import READ_ONLY, Annotations, Arguments, Tool, ToolContext
from host_agent.hosts.host import Host
from host_agent.hosts.results import Entry
from host_agent.tools.text_file import for_display

MOST_ENTRIES = 500


class ListArguments(Arguments):
    path: str = "."
    offset: int = Field(1, ge=1)


class CreateArguments(Arguments):
    path: str


def _describe(entry: Entry) -> str:
    endings = {
        "folder": "/",
        "file": f" ({entry.size_bytes} bytes)",
        "link": " (link)",
        "other": " (special)",
    }
    return for_display(entry.name) + endings[entry.kind]


async def _list(arguments: ListArguments, context: ToolContext[Host]) -> str:
    entries = sorted(
        await context.host.files.list_folder(arguments.path or "."), key=lambda each: each.kind != "folder"
    )
    if arguments.offset > max(1, len(entries)):
        raise ToolError(f"{arguments.path} has only {len(entries)} entries.")
    end = arguments.offset - 1 + MOST_ENTRIES
    lines = [_describe(entry) for entry in entries[arguments.offset - 1 : end]]
    if end < len(entries):
        lines.append(f"[{len(entries) - end} more. Go on with offset={end + 1}.]")
    return "\n".join(lines) or f"[{arguments.path} is empty.]"


async def _create(arguments: CreateArguments, context: ToolContext[Host]) -> str:
    is_new = await context.host.files.make_folder(arguments.path)
    return f"Created {arguments.path}." if is_new else f"{arguments.path} already exists."


LIST_DIR = Tool(
    name="list_dir",
    description="List one folder.",
    arguments=ListArguments,
    run=_list,
    annotations=READ_ONLY,
)

CREATE_DIRECTORY = Tool(
    name="create_directory",
    description="Create a folder, with its parents.",
    arguments=CreateArguments,
    run=_create,
    annotations=Annotations(destructive=False),
)
