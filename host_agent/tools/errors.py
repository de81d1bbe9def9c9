"""The `get_errors` tool."""

from os.path import relpath
from pathlib import PurePath

from device_tools.project.firmware_files import INCLUDED_SUFFIXES
from host_agent.core.errors import ToolError
from host_agent.core.tools import READ_ONLY, Arguments, Tool, ToolContext
from host_agent.hosts.host import Host
from host_agent.tools.advice import advising
from host_agent.tools.build import BoardArgument

_SOURCE_SUFFIXES = (".c", ".cpp", ".S")


class ErrorsArguments(Arguments):
    path: str = "."
    board: BoardArgument = None


def _caveat(path: str, sketch: str) -> str:
    """Why a clean build may say nothing of a file."""
    file = PurePath(relpath(path, sketch))
    if file.parts in ((), ("src",)) or file.suffix.lower() in (".ino", ".pde", ".py"):
        return ""
    if file.suffix.lower() not in INCLUDED_SUFFIXES:
        raise ToolError(f"{file.name} cannot be checked. Give a sketch, or a C or C++ file in one.")
    if file.suffix in _SOURCE_SUFFIXES and (len(file.parts) == 1 or file.parts[0] == "src"):
        return ""
    return f"\n{file.name} was checked only if the sketch includes it or its library."


async def _get_errors(arguments: ErrorsArguments, context: ToolContext[Host]) -> str:
    from device_tools.build.report import describe

    host = context.host
    sketch = await host.projects.find_sketch(arguments.path)
    caveat = _caveat(await host.files.locate(arguments.path), sketch)
    result = await host.projects.build(sketch, board=arguments.board, progress=context.progress)
    if arguments.path.lower().endswith(".py") and result.builder != "mpy-cross":
        raise ToolError(f"{arguments.path} cannot be checked: it is in no MicroPython project.")
    if arguments.path.lower().endswith(".py") and PurePath(arguments.path).name != "main.py":
        caveat = "\nOnly the files that go on the board were checked."
    if not result.ok:
        raise ToolError(describe(result), "did_not_compile")
    return ("No errors. " if result.diagnostics else "No errors or warnings. ") + describe(result) + caveat


GET_ERRORS = Tool(
    name="get_errors",
    description="The compiler's errors and warnings for a project, given its folder or a source file in it.",
    arguments=ErrorsArguments,
    run=advising(_get_errors),
    annotations=READ_ONLY,
)
