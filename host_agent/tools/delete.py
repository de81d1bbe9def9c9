"""The `delete_file` tool."""

from host_agent.core.tools import Arguments, Tool, ToolContext
from host_agent.hosts.host import Host
from host_agent.tools.changes import diffs_of


class DeleteArguments(Arguments):
    path: str
    recursive: bool = False


async def _delete(arguments: DeleteArguments, context: ToolContext[Host]) -> str:
    deleted = await context.host.files.delete(arguments.path, recursive=arguments.recursive)
    for change in deleted:
        context.seen.pop(change.path, None)
    context.diffs.extend(await diffs_of(deleted))
    inside = f", with the {len(deleted) - 1} paths in it" if len(deleted) > 1 else ""
    return f"Deleted {arguments.path}{inside}."


DELETE_FILE = Tool(
    name="delete_file",
    description="Delete a file, link or folder. A folder with contents needs recursive.",
    arguments=DeleteArguments,
    run=_delete,
)
