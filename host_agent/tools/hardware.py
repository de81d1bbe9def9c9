"""The Hardware tools: `list_ports`, `flash`, `serial_read`, `serial_write`, `board_exec` and `probe`."""

from typing import TYPE_CHECKING, Annotated

from pydantic import Field, WithJsonSchema

from host_agent.core.errors import ToolError
from host_agent.core.tools import READ_ONLY, Annotations, Arguments, Tool, ToolContext
from host_agent.hosts.host import Host
from host_agent.hosts.results import SerialRead
from host_agent.tools.advice import advising
from host_agent.tools.sim_run import Duration, SerialInput, duration_ns

if TYPE_CHECKING:
    from device_tools.flash.result import FlashResult

UNVERIFIED = (
    "NOTHING WAS VERIFIED. This passed only because you set accept_unverified, and the board may not hold "
    "the program. Tell the user so."
)
# After a reset, a bootloader and a display's start-up can together take longer than a plain read.
_READ_FOR, _WAIT_FOR = "2s", "10s"

# Each may be left out, which the schema says in fewer tokens without the null.
Name = Annotated[str | None, WithJsonSchema({"type": "string"})]
Baud = Annotated[int | None, Field(gt=0), WithJsonSchema({"type": "integer"})]


class ListArguments(Arguments):
    pass


class FlashArguments(Arguments):
    project: str
    port: Name = None
    board: Name = None
    accept_unverified: bool = Field(False, description="Only if the user does.")


class ReadArguments(Arguments):
    port: Name = None
    duration: Duration = ""
    until: str = ""
    regex: bool = False
    baud: Baud = None
    reset: bool = False
    close: bool = False


class WriteArguments(Arguments):
    text: SerialInput
    port: Name = None
    baud: Baud = None


class ExecArguments(Arguments):
    code: str
    port: Name = None
    timeout: Duration = "10s"


class ProbeArguments(Arguments):
    command: str = Field(description='As "read 2 up", "i2c scan" or "help".')
    port: Name = None
    board: Name = None
    install: bool = False


async def _list(arguments: ListArguments, context: ToolContext[Host]) -> str:
    return "\n".join(await context.host.ports.describe())


async def flash_as_asked(arguments: FlashArguments, context: ToolContext[Host]) -> "FlashResult":
    return await context.host.ports.flash(
        arguments.project,
        port=arguments.port,
        board=arguments.board,
        accept_unverified=arguments.accept_unverified,
        progress=context.progress,
    )


async def _flash(arguments: FlashArguments, context: ToolContext[Host]) -> str:
    from device_tools.flash.report import describe

    result = await flash_as_asked(arguments, context)
    report = f"{describe(result)}\nserial_read gives its output from the start."
    return report if result.verified else f"{UNVERIFIED}\n{report}"


async def _read(arguments: ReadArguments, context: ToolContext[Host]) -> str:
    usual = _WAIT_FOR if arguments.until else _READ_FOR
    timeout_s = duration_ns(usual if arguments.duration == "" else arguments.duration) / 1e9
    request = SerialRead(timeout_s, arguments.until, arguments.regex, arguments.reset, arguments.close)
    return await context.host.ports.read(
        arguments.port, request, baud=arguments.baud, progress=context.progress
    )


async def _write(arguments: WriteArguments, context: ToolContext[Host]) -> str:
    if not (data := arguments.text.encode()):
        raise ToolError("There is no text to send.")
    return await context.host.ports.write(
        arguments.port, data, baud=arguments.baud, progress=context.progress
    )


async def _exec(arguments: ExecArguments, context: ToolContext[Host]) -> str:
    timeout_s = duration_ns(arguments.timeout) / 1e9
    return await context.host.ports.execute(
        arguments.port, arguments.code, timeout_s=timeout_s, progress=context.progress
    )


async def _probe(arguments: ProbeArguments, context: ToolContext[Host]) -> str:
    from device_tools.probe import COMMANDS

    if arguments.command.strip().lower() == "help":
        return COMMANDS
    return await context.host.ports.probe(
        arguments.port,
        arguments.command,
        board=arguments.board,
        install=arguments.install,
        progress=context.progress,
    )


LIST_PORTS = Tool(
    name="list_ports",
    description="List serial ports and their boards.",
    arguments=ListArguments,
    run=advising(_list),
    annotations=READ_ONLY,
)
FLASH = Tool(
    name="flash",
    description="Build, upload and verify a project or firmware file.",
    arguments=FlashArguments,
    run=advising(_flash),
)
SERIAL_READ = Tool(
    name="serial_read",
    description="New output from a port, after the duration or the `until` text. `close` frees the port.",
    arguments=ReadArguments,
    run=advising(_read),
    annotations=Annotations(destructive=False),
)
SERIAL_WRITE = Tool(
    name="serial_write",
    description="Send text to a port.",
    arguments=WriteArguments,
    run=advising(_write),
)
BOARD_EXEC = Tool(
    name="board_exec",
    description="Stop a MicroPython board's program, run code, see its prints. Its files are board:/PATH.",
    arguments=ExecArguments,
    run=advising(_exec),
)
PROBE = Tool(
    name="probe",
    description="Test a board's pins or I2C. `install` replaces its program with the probe: ask the user.",
    arguments=ProbeArguments,
    run=advising(_probe),
)
