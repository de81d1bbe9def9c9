"""Streams a port's output to the client, without keeping the port from an upload or from the agent."""

import time
from contextlib import suppress

import anyio

from host_agent.core.errors import ToolError
from host_agent.core.tools import ToolContext
from host_agent.hosts.host import Host
from host_agent.servers.client import current_exchange
from host_agent.servers.protocol import MonitorParams, SerialText
from host_agent.servers.reports import Monitored
from host_agent.tools.sim_run import duration_ns

_POLL_S = 0.02


async def monitor(params: MonitorParams, context: ToolContext[Host]) -> Monitored:
    limit_s = float("inf") if params.duration is None else duration_ns(params.duration) / 1e9
    ports = context.host.ports
    port = await ports.open(params.port, baud=params.baud, reset=params.reset, progress=context.progress)
    deadline_s, tail, is_seen = time.monotonic() + limit_s, "", False
    try:
        while True:
            is_last = time.monotonic() >= deadline_s
            chunk = await ports.stream(port, is_last=is_last)
            if chunk.text:
                await current_exchange.get().emit(SerialText(text=chunk.text))
            for notice in chunk.notices:
                await context.progress(notice)
            if params.until:
                is_seen = params.until in tail + chunk.text
                tail = (tail + chunk.text)[-len(params.until) :]
            if is_seen or is_last:
                return Monitored(ok=is_seen or not params.until, port=chunk.port, baud=chunk.baud)
            await anyio.sleep(_POLL_S)
    finally:
        if params.close:
            with anyio.CancelScope(shield=True), suppress(ToolError):
                await ports.close(port)
