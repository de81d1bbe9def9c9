"""The `get_changed_files` tool."""

from collections.abc import Sequence

from anyio import to_thread

from host_agent.core.tools import READ_ONLY, Arguments, Tool, ToolContext
from host_agent.hosts.host import Host
from host_agent.hosts.results import Change
from host_agent.tools.diff import unified_diff

MOST_LISTED = 200
MOST_DIFFS = 20


class ChangedFilesArguments(Arguments):
    diffs: bool = False


async def diffs_of(changes: Sequence[Change]) -> list[str]:
    files = [change for change in changes if change.kind != "folder"]
    diffs = [
        await to_thread.run_sync(unified_diff, file.path, file.before, file.after)
        for file in files[:MOST_DIFFS]
    ]
    return diffs + [f"[The diffs of {len(files) - MOST_DIFFS} more are left out.]\n"] * (
        len(files) > MOST_DIFFS
    )


def _describe(change: Change) -> str:
    verb = "created" if change.before is None else "deleted" if change.after is None else "modified"
    since = " (something else has changed it since)" * change.is_outdated
    return f"{verb} {change.path}{'/' * (change.kind == 'folder')}{since}"


async def _changed_files(arguments: ChangedFilesArguments, context: ToolContext[Host]) -> str:
    changes = await context.host.edits.changes()
    lines = [_describe(change) for change in changes[:MOST_LISTED]]
    if len(changes) > MOST_LISTED:
        lines.append(f"[And {len(changes) - MOST_LISTED} more.]")
    if arguments.diffs:
        lines += await diffs_of(changes)
    return "\n".join(lines) or "The file tools have changed nothing."


GET_CHANGED_FILES = Tool(
    name="get_changed_files",
    description="List what the file tools (not bash) changed in this conversation.",
    arguments=ChangedFilesArguments,
    run=_changed_files,
    annotations=READ_ONLY,
)
