"""`LiveView`: shows a host's live simulation to the person, in a browser or in another program's frame."""

import threading
from typing import TYPE_CHECKING, Any

from anyio import to_thread

from device_tools.view.shared import SharedSimulation
from host_agent.core.tools import Progress
from host_agent.hosts.jobs import run_job
from simulator.support.job import Job

if TYPE_CHECKING:
    from device_tools.view.server import ViewServer
    from device_tools.view.session import ViewSession


class LiveView:
    """Nothing of it runs until it is first used. It builds only when the person edits or restarts."""

    def __init__(self, shared: SharedSimulation) -> None:
        self._shared = shared
        self._lock = threading.Lock()
        self._session: ViewSession | None = None
        self._server: ViewServer | None = None

    async def page(self, progress: Progress) -> str:
        """The page's HTML. The first time, the parts' drawings are fetched, which needs approval."""
        from device_tools.view.document import page_html

        return await run_job(page_html, progress=progress)

    async def answer(self, request: object) -> dict[str, Any]:
        """Carries out one request of the page."""
        return await to_thread.run_sync(self._answer, request)

    def serve(self, job: Job) -> str:
        """Serves the page on loopback until the host is closed, and gives its address. It may block."""
        from device_tools.view.document import page_html
        from device_tools.view.server import ViewServer

        self._server = self._server or ViewServer(page_html(job), self._answer)
        return self._server.address

    def close(self) -> None:
        if self._server:
            self._server.close()
        with self._lock:
            if self._session:
                self._session.close()
            self._session = self._server = None

    def _answer(self, request: object) -> dict[str, Any]:
        from device_tools.view.session import ViewSession

        with self._lock:
            session = self._session = self._session or ViewSession(self._shared, follows_files=False)
        return session.answer(request)
