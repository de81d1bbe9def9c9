"""Streams a port's output to the client, without keeping the port from an upload or from the agent."""

import time
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import anyio

from host_agent.core.errors import ToolError
from host_agent.core.tools import ToolContext
from host_agent.hosts.host import Host
from host_agent.servers.client import current_exchange
from host_agent.servers.protocol import MonitorParams, SerialText
from host_agent.servers.reports import Monitored
from host_agent.tools.sim_run import duration_ns
from simulator.support.job import Job

if TYPE_CHECKING:
    from device_tools.serial.monitor import Monitor
    from host_agent.hosts.ports.session import Station

_POLL_S = 0.02
_LINE_END_S = 0.2
_MOST_HELD_BYTES = 4096


@dataclass(frozen=True)
class _Heard:
    port: str
    baud: int
    text: str
    notices: list[str]


class Listener:
    """It has its own place in each port's log, so the agent's `serial_read` misses nothing."""

    def __init__(self) -> None:
        self._monitors: WeakKeyDictionary[Station, Monitor] = WeakKeyDictionary()

    async def monitor(self, params: MonitorParams, context: ToolContext[Host]) -> Monitored:
        limit_s = float("inf") if params.duration is None else duration_ns(params.duration) / 1e9
        on_port = partial(context.host.on_port, progress=context.progress)

        def begin(station: "Station", job: Job) -> str:
            if params.reset:
                station.restart(job)
            return station.name

        port = await on_port(params.port, begin, baud=params.baud)
        deadline_s, tail, is_seen = time.monotonic() + limit_s, "", False
        try:
            while True:
                is_last = time.monotonic() >= deadline_s
                heard = await on_port(port, partial(self._take, is_last))
                if heard.text:
                    await current_exchange.get().emit(SerialText(text=heard.text))
                for notice in heard.notices:
                    await context.progress(notice)
                if params.until:
                    is_seen = params.until in tail + heard.text
                    tail = (tail + heard.text)[-len(params.until) :]
                if is_seen or is_last:
                    return Monitored(ok=is_seen or not params.until, port=heard.port, baud=heard.baud)
                await anyio.sleep(_POLL_S)
        finally:
            if params.close:
                with anyio.CancelScope(shield=True), suppress(ToolError):
                    await on_port(port, _finish)

    def _take(self, is_last: bool, station: "Station", job: Job) -> _Heard:
        from device_tools.serial.monitor import Monitor
        from device_tools.serial.views import View, finished_bytes

        port = station.port
        if station not in self._monitors:
            self._monitors[station] = Monitor(port)
        monitor = self._monitors[station]
        # Neither the old program's output nor an upload's traffic may pass for the new program's.
        monitor.cursor = max(monitor.cursor, port.boot_cursor)
        start, data = port.log.read_from(monitor.cursor)
        if not data:
            port.wait(0)
        size = finished_bytes(data)
        # A line that is still coming is held back, since half a key could not be redacted.
        whole = data.rfind(b"\n") + 1
        is_fresh = time.time() - (port.log.time_of(start + whole) or 0) < _LINE_END_S
        if is_fresh and not is_last and size - whole < _MOST_HELD_BYTES:
            size = whole
        news = monitor.take(start + size)
        return _Heard(station.name, port.baud, View().render(news.data, news.at_s), news.notices)


def _finish(station: "Station", job: Job) -> None:
    station.is_finished = True
