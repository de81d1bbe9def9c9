"""Generate, build, simulate, test and flash for a program: the host's own methods, with data for results."""

from typing import TYPE_CHECKING

from anyio import to_thread

from device_tools.build.result import BuildResult
from host_agent.core.messages import Image
from host_agent.core.tools import ToolContext
from host_agent.hosts.host import Host
from host_agent.hosts.pictures import show_displays
from host_agent.servers.protocol import GenerateParams, TestParams, ViewParams
from host_agent.servers.reports import Built, Flashed, Generated, PinReport, Simulated, Tested, Viewed
from host_agent.tools.build import BuildArguments
from host_agent.tools.hardware import FlashArguments, flash_as_asked
from host_agent.tools.sim_run import SimRunArguments, simulate_as_asked

if TYPE_CHECKING:
    from device_tools.simulate.run import SimulationResult


async def generate(params: GenerateParams, context: ToolContext[Host]) -> Generated:
    made = await context.host.blocks.generate(params.project, progress=context.progress)
    return Generated.model_validate(vars(made) | {"blocks": made.source_map.statements()})


def built(result: BuildResult) -> Built:
    from device_tools.build.report import as_json, describe

    return Built(**as_json(result), text=describe(result))


async def build(params: BuildArguments, context: ToolContext[Host]) -> Built:
    return built(
        await context.host.projects.build(params.project, board=params.board, progress=context.progress)
    )


async def simulate(params: SimRunArguments, context: ToolContext[Host]) -> Simulated:
    return await to_thread.run_sync(_simulated, await simulate_as_asked(params, context), params.pictures)


def _simulated(result: "SimulationResult", with_pictures: bool) -> Simulated:
    from device_tools.reports.circuit import part_states
    from device_tools.reports.simulation import describe, describe_pin
    from device_tools.testing.case import reported_serial

    shown = show_displays(result.circuit.parts.values()) if with_pictures else ()
    return Simulated(
        ok=result.ok,
        text=describe(result),
        firmware=result.firmware,
        board=result.board.name,
        simulated_s=result.ran_ns / 1e9,
        serial=reported_serial(result.serial),
        pins={
            pin.name: PinReport(
                drive=activity.drive.name.lower(),
                toggles=activity.toggles,
                text=describe_pin(pin, activity, result.ran_ns),
            )
            for pin in result.board.pins
            if (activity := result.activity.get(pin.chip_pin))
        },
        parts=part_states(result.circuit),
        findings=list(result.findings),
        fault=str(result.fault) if result.fault else None,
        out_of_wall_time=result.out_of_wall_time,
        images=[part for part in shown if isinstance(part, Image)],
    )


async def test(params: TestParams, context: ToolContext[Host]) -> Tested:
    from device_tools.reports.data import as_json
    from device_tools.reports.outcome import summary

    outcomes = await context.host.projects.run_suite(
        params.path, board=params.board, build_target=params.target, progress=context.progress
    )
    return Tested(**as_json(outcomes), text=summary(outcomes))


async def flash(params: FlashArguments, context: ToolContext[Host]) -> Flashed:
    from device_tools.flash.report import describe

    result = await flash_as_asked(params, context)
    more = {"text": describe(result), "build": result.build and built(result.build)}
    return Flashed.model_validate(vars(result) | more)


async def view(params: ViewParams, context: ToolContext[Host]) -> Viewed:
    if params.request is None:
        return Viewed(html=await context.host.live.view.page(context.progress))
    return Viewed(reply=await context.host.live.view.answer(params.request))
