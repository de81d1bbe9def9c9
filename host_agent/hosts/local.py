"""`LocalHost`: the workspace and the simulator, and the boards on this machine's serial ports."""

from host_agent.core.errors import ToolError
from host_agent.core.permissions import Need, require
from host_agent.core.tools import Progress
from host_agent.hosts.base import WorkspaceHost, no_progress
from host_agent.hosts.jobs import run_job
from host_agent.hosts.ports.served import SIMULATED_PORT
from host_agent.hosts.results import CommandResult
from host_agent.hosts.simulator import SimulatorHost
from simulator.support.job import Job

# pyserial's other URLs write files or pick a port by themselves.
_SCHEMES = ("socket://", "rfc2217://")


class LocalHost(SimulatorHost):
    _attached = "Real boards may be attached, and each port needs approval. Simulate before you flash."

    async def list_ports(self) -> list[str]:
        from device_tools.serial.ports import NONE_FOUND, list_ports

        found = await run_job(lambda job: list_ports(), Job(folders=()), no_progress)
        return [*map(str, found), *([] if any(info.usb_id for info in found) else [NONE_FOUND])]

    async def run_command(self, command: str, *, timeout_s: float, progress: Progress) -> CommandResult:
        return await WorkspaceHost.run_command(self, command, timeout_s=timeout_s, progress=progress)

    def _is_simulated(self, port: str | None) -> bool:
        return bool(port and port.startswith(SIMULATED_PORT))

    async def _admit_port(self, port: str | None, board: str | None, reason: str) -> str:
        from device_tools.serial.ports import choose_port

        if self._is_simulated(port):
            return await super()._admit_port(port, board, reason)
        name = await run_job(lambda job: choose_port(port or None), Job(folders=()), no_progress)
        if "://" in name and not name.lower().startswith(_SCHEMES):
            raise ToolError(f"A port is a device's name, or a URL that starts with {' or '.join(_SCHEMES)}.")
        await require(Need("hardware", name, reason))
        return name
