"""`Web`: the part of a host that fetches pages."""

from host_agent.hosts.results import Page


class Web:
    """Fetches pages, and keeps the latest so that it can be read in pieces."""

    def __init__(self) -> None:
        self._last_page: tuple[str, Page] | None = None

    async def fetch(self, url: str, *, may_reuse: bool = False) -> Page:
        """A page from a public address, with HTML turned into Markdown."""
        from host_agent.hosts.web.download import fetch

        if not (may_reuse and self._last_page and url in (self._last_page[0], self._last_page[1].url)):
            self._last_page = url, await fetch(url)
        return self._last_page[1]
