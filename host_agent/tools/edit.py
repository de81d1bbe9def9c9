"""The `edit_file` and `multi_edit_file` tools."""

from collections.abc import Sequence

from anyio import to_thread
from pydantic import Field

from host_agent.core.errors import ToolError
from host_agent.core.tools import Arguments, Tool, ToolContext
from host_agent.hosts.files.disk import check_size
from host_agent.hosts.host import Host
from host_agent.tools.replacement import name_lines, replace_exactly
from host_agent.tools.text_file import UNREADABLE, Encoding, TextFile, has_unreadable_bytes

MOST_EDITS = 200


class Edit(Arguments):
    old_string: str = Field(min_length=1)
    new_string: str
    replace_all: bool = False


class _Target(Arguments):
    path: str
    encoding: Encoding = "utf-8"


class EditArguments(Edit, _Target):
    pass


class MultiEditArguments(_Target):
    edits: list[Edit] = Field(min_length=1, max_length=MOST_EDITS)


def _apply(edit: Edit, text: str, target: _Target) -> tuple[str, list[int]]:
    old, new = edit.old_string, edit.new_string
    # Going on would leave two encodings in one file, which no editor can show.
    if (UNREADABLE in old or not new.isascii()) and has_unreadable_bytes(text):
        raise ToolError(
            f"{target.path} is not all {target.encoding}, so this edit would garble it. Keep the edit to "
            'ASCII text, or pass the encoding that the file has ("utf-8" or "gbk").'
        )
    edited, lines = replace_exactly(text, old, new, everywhere=edit.replace_all)
    check_size(len(edited), target.path)
    return edited, lines


async def _edit_all(target: _Target, edits: Sequence[Edit], context: ToolContext[Host]) -> str:
    file = await TextFile.load(context, target.path, "write")
    text = file.text(target.encoding)
    file.refuse_if_stale()
    changed: list[int] = []
    for number, edit in enumerate(edits, 1):
        try:
            text, lines = await to_thread.run_sync(_apply, edit, text, target)
        except ToolError as error:
            if len(edits) == 1:
                raise
            raise ToolError(f"Nothing was changed. Edit {number} of {len(edits)}: {error}") from None
        changed += lines
    await file.save(text, target.encoding)
    return f"Edited {file.path} at {name_lines(changed)}."


EDIT_FILE: Tool[Host, EditArguments] = Tool(
    name="edit_file",
    description="Replace exact text in a file. old_string must occur once, unless replace_all.",
    prompt="Copy old_string from the file, with its indentation and without line numbers.",
    arguments=EditArguments,
    run=lambda arguments, context: _edit_all(arguments, [arguments], context),
)

MULTI_EDIT_FILE: Tool[Host, MultiEditArguments] = Tool(
    name="multi_edit_file",
    description="Make several edit_file edits to one file, in order, all or none.",
    arguments=MultiEditArguments,
    run=lambda arguments, context: _edit_all(arguments, arguments.edits, context),
)
