"""The `grep` and `glob` tools."""

from pydantic import Field

from host_agent.core.tools import READ_ONLY, Arguments, Tool, ToolContext
from host_agent.hosts.host import Host
from host_agent.hosts.results import Found, Search
from host_agent.tools.text_file import UNREADABLE, Encoding

MOST_MATCHES = 200
MOST_FILES = 500


class GrepArguments(Arguments):
    pattern: str = Field(min_length=1)
    path: str = "."
    glob: str = ""
    ignore_case: bool = False
    context: int = Field(0, ge=0, le=20, description="Lines around a match.")
    files_only: bool = False
    encoding: Encoding = "utf-8"


class GlobArguments(Arguments):
    pattern: str = Field(min_length=1)
    path: str = "."


def _report(lines: list[str], found: Found) -> str:
    lines = lines or ["No matches." if found.is_complete else "No matches so far."]
    if not found.is_complete:
        lines.append("[Stopped at the limit of results or time. Narrow the path or the pattern.]")
    if found.skipped:
        counts = ", ".join(f"{count} {reason}" for reason, count in sorted(found.skipped.items()))
        lines.append(f"[Paths not searched: {counts}.]")
    return "\n".join(lines)


async def _grep(arguments: GrepArguments, context: ToolContext[Host]) -> str:
    search = Search(
        arguments.path or ".",
        MOST_MATCHES,
        glob=arguments.glob,
        pattern=arguments.pattern,
        ignore_case=arguments.ignore_case,
        context_lines=arguments.context,
        files_only=arguments.files_only,
        encoding=arguments.encoding,
    )
    found = await context.host.files.search(search)
    lines = [
        f"{path}:{line.number}:{line.text}" if line.is_match else f"{path}-{line.number}-{line.text}"
        for path, shown in found.files.items()
        for line in shown
    ]
    report = _report(list(found.files) if arguments.files_only else lines, found)
    if not found.files and found.is_complete:
        if arguments.glob and not found.searched_files:
            report += "\n[Nothing was searched: no file fits the glob. Write several as *.{ino,cpp}.]"
        elif "\n" in arguments.pattern or r"\n" in arguments.pattern.replace(r"\\", ""):
            report += "\n[A match cannot span lines.]"
    if found.undecodable_files and (UNREADABLE in report or not arguments.pattern.isascii()):
        other = "gbk" if arguments.encoding == "utf-8" else "utf-8"
        report += (
            f"\n[Files that are not {arguments.encoding}: {found.undecodable_files}. "
            f'For their Chinese text, search again with encoding="{other}".]'
        )
    return report


async def _glob(arguments: GlobArguments, context: ToolContext[Host]) -> str:
    found = await context.host.files.search(Search(arguments.path or ".", MOST_FILES, glob=arguments.pattern))
    return _report(list(found.files), found) + "\n[It finds files, not folders.]" * (
        not found.files and "." not in arguments.pattern
    )


GREP = Tool(
    name="grep",
    description="Find lines by regular expression in a file or folder. Skips what .gitignore names.",
    arguments=GrepArguments,
    run=_grep,
    annotations=READ_ONLY,
)

GLOB = Tool(
    name="glob",
    description="Find files by name, as *.ino (any depth) or src/**/*.{h,cpp}. Skips what .gitignore names.",
    arguments=GlobArguments,
    run=_glob,
    annotations=READ_ONLY,
)
