"""Sorts the errors of the layers below by what a caller can do about them."""

from device_tools.build.result import BuildFailed
from device_tools.errors import DeviceToolsError, NotVerified, PortError, ToolchainError
from host_agent.core.errors import AgentError, Failure, ToolError
from simulator.errors import Cancelled, FirmwareCrash, MachineError, SimulatorError, WiringError

DEVICE_ERRORS = (DeviceToolsError, SimulatorError)


def failure_of(error: Exception) -> Failure:
    match error:
        case AgentError():
            return error.failure
        case BuildFailed():
            return "did_not_compile"
        case ToolchainError() | PortError() | MachineError():
            return "unavailable"
        case FirmwareCrash() | WiringError() | NotVerified() | Cancelled():
            return "failed"
    return "bad_input"


def as_tool_error(error: Exception) -> ToolError:
    if isinstance(error, BuildFailed):
        from device_tools.build.report import describe

        return ToolError(describe(error.result), failure_of(error))
    return ToolError(str(error), failure_of(error))
