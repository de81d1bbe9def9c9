"""The tools of the live simulation: `sim_start`, `sim_step`, `sim_control`, `sim_inspect` and `sim_stop`."""

from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field, StrictFloat

from host_agent.core.errors import ToolError
from host_agent.core.messages import Content, Text
from host_agent.core.tools import PLANNABLE, READ_ONLY, Arguments, Tool, ToolContext
from host_agent.hosts.failures import failure_of
from host_agent.hosts.host import WALL_LIMIT_NS, Host
from host_agent.tools.picture import show_displays
from host_agent.tools.sim_run import Duration, SerialInput, duration_ns
from simulator.support.job import Job

if TYPE_CHECKING:
    from device_tools.reports.live import LiveReporter


class StartArguments(Arguments):
    project: str
    board: str | None = None


class StepArguments(Arguments):
    duration: Duration = "5s"
    until_serial: str = ""
    until_pin: str = Field("", description='As "13" or "led1:A".')
    level: Literal[0, 1] = 1


class ControlArguments(Arguments):
    controls: dict[str, dict[str, float]] = Field({}, description='As {"btn1": {"pressed": 1}}.')
    serial_input: SerialInput = ""
    volts: dict[str, StrictFloat | None] = Field({}, description="By pin. null lets go.")
    reset: bool = False
    network: list[dict[str, Any]] = Field([], description='Scenario steps, as [{"set-wifi": "down"}].')


class InspectArguments(Arguments):
    part: str = ""
    pictures: bool = False


class StopArguments(Arguments):
    pass


def _unless_faulty(session: "LiveReporter", report: str) -> str:
    if fault := session.live.fault:
        raise ToolError(f"{report}\nsim_inspect still works. To go on, use sim_start.", failure_of(fault))
    return report


async def _start(arguments: StartArguments, context: ToolContext[Host]) -> str:
    host = context.host
    await host.start_session(arguments.project, board=arguments.board, progress=context.progress)
    return await host.in_session(lambda session, job: session.started()) + "\nRun it with sim_step."


async def _step(arguments: StepArguments, context: ToolContext[Host]) -> str:
    from device_tools.simulate.live import Goal

    if arguments.until_serial and arguments.until_pin:
        raise ToolError("Give until_serial or until_pin, not both.")
    is_open_ended = not (arguments.until_serial or arguments.until_pin)
    goal = None if is_open_ended else Goal(arguments.until_serial, arguments.until_pin, arguments.level)
    most_ns = duration_ns(arguments.duration)

    def work(session: "LiveReporter", job: Job) -> str:
        outcome = session.live.step(most_ns, goal, wall_limit_ns=WALL_LIMIT_NS, job=job)
        report = _unless_faulty(session, session.stepped(outcome, goal))
        if outcome in ("not_met", "out_of_wall_time"):
            raise ToolError(f"{report}\nStep again to wait longer, or look with sim_inspect.", "failed")
        return report

    return await context.host.in_session(work)


async def _control(arguments: ControlArguments, context: ToolContext[Host]) -> str:
    others = (arguments.serial_input, arguments.volts, arguments.reset, arguments.network)
    if not any((*arguments.controls.values(), *others)):
        raise ToolError("There is nothing to apply. Give controls, serial_input, volts, reset or network.")

    def work(session: "LiveReporter", job: Job) -> str:
        session.live.control(
            controls=arguments.controls,
            volts=arguments.volts,
            reset=arguments.reset,
            serial_input=arguments.serial_input.encode(),
            network=arguments.network,
        )
        return _unless_faulty(session, session.controlled())

    return await context.host.in_session(work)


async def _inspect(arguments: InspectArguments, context: ToolContext[Host]) -> Content:
    def work(session: "LiveReporter", job: Job) -> Content:
        report = Text(session.inspected(arguments.part))
        circuit = session.live.device.circuit
        parts = [circuit.part(arguments.part)] if arguments.part else circuit.parts.values()
        return (report, *show_displays(parts)) if arguments.pictures else (report,)

    return await context.host.in_session(work)


async def _stop(arguments: StopArguments, context: ToolContext[Host]) -> str:
    report = await context.host.in_session(lambda session, job: session.stopped())
    await context.host.stop_session()
    return report


SIM_START = Tool(
    name="sim_start",
    description="Build a project and open a live simulation of it, paused at 0 s. It replaces any other.",
    arguments=StartArguments,
    run=_start,
    annotations=PLANNABLE,
)
SIM_STEP = Tool(
    name="sim_step",
    description="Run the live simulation for the duration, or until new serial text or a pin level.",
    arguments=StepArguments,
    run=_step,
    annotations=PLANNABLE,
)
SIM_CONTROL = Tool(
    name="sim_control",
    description="Set the live simulation's inputs. No time passes.",
    arguments=ControlArguments,
    run=_control,
    annotations=PLANNABLE,
)
SIM_INSPECT = Tool(
    name="sim_inspect",
    description="The live simulation's pin voltages and part states, or one part in full.",
    arguments=InspectArguments,
    run=_inspect,
    annotations=READ_ONLY,
)
SIM_STOP = Tool(
    name="sim_stop",
    description="End the live simulation.",
    arguments=StopArguments,
    run=_stop,
    annotations=PLANNABLE,
)
