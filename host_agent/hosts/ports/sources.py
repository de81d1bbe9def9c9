"""Which serial ports a host offers. This is all that `SimulatorHost` and `LocalHost` differ in."""

from typing import Protocol

from host_agent.core.errors import ToolError
from host_agent.core.permissions import Need, require
from host_agent.hosts.jobs import run_job
from host_agent.hosts.ports.served import SERVED_BOARDS, SIMULATED_PORT

# pyserial's other URLs write files or pick a port by themselves.
_SCHEMES = ("socket://", "rfc2217://")


class PortSource(Protocol):
    prompt: str
    """What the model is told of the ports."""
    is_simulated: bool
    """Whether the shell, and a call that names no port, get simulated boards."""

    async def list_ports(self) -> list[str]:
        """A line for each port, which starts with its name."""

    async def admit_real(self, port: str | None, reason: str) -> str:
        """The name of a real port, once it is approved. `reason` is for whoever approves it."""


class SimulatedPorts:
    prompt = (
        "No real board is attached. In the shell, a simulated Uno's port is $AILY_LEX_PORT_UNO, "
        "or $AILY_LEX_NET_UNO for avrdude, and so on."
    )
    is_simulated = True

    async def list_ports(self) -> list[str]:
        return [
            f"{SIMULATED_PORT}{board.name}  simulated {board.title}"
            + (", for MicroPython" if "micropython" in board.engines else "")
            + (", which takes a chip's binary, and says if it cannot run it" if board.upload.esp else "")
            for board in SERVED_BOARDS
        ]

    async def admit_real(self, port: str | None, reason: str) -> str:
        raise ToolError(f"{port} is no simulated port. list_ports names them. Real ones need --host local.")


class LocalPorts:
    prompt = "Real boards may be attached, and each port needs approval. Simulate before you flash."
    is_simulated = False

    async def list_ports(self) -> list[str]:
        from device_tools.serial.ports import NONE_FOUND, list_ports

        found = await run_job(lambda job: list_ports())
        return [*map(str, found), *([] if any(info.usb_id for info in found) else [NONE_FOUND])]

    async def admit_real(self, port: str | None, reason: str) -> str:
        from device_tools.serial.ports import choose_port

        name = await run_job(lambda job: choose_port(port or None))
        if "://" in name and not name.lower().startswith(_SCHEMES):
            raise ToolError(f"A port is a device's name, or a URL that starts with {' or '.join(_SCHEMES)}.")
        await require(Need("hardware", name, reason))
        return name
