"""Fetches one page from a public address, within limits of time and size."""

import ssl
import subprocess
import sys
import zlib
from contextlib import aclosing, suppress
from pathlib import Path

import host_agent.httpx_import  # noqa: F401

# isort: split
import anyio
import httpx

from host_agent.core.errors import ToolError
from host_agent.core.permissions import Need, require
from host_agent.core.secrets import child_environment, redact
from host_agent.hosts.results import Page
from host_agent.hosts.web.addresses import Route, routes_to

MOST_PAGE_BYTES = 4 * 2**20
MOST_REDIRECTS = 10
FETCH_TIMEOUT_S = 30.0
CONVERT_TIMEOUT_S = 30.0
_CONNECT_TIMEOUT_S = 10.0
_HIGHEST_PORT = 65535
_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32
_HTTPS_ONLY = "Behind a proxy, only https can show that a server is a public one."
_HEADERS = {
    "User-Agent": "aily-lex",
    "Accept": "text/markdown, text/html;q=0.9, */*;q=0.5",
    "Accept-Encoding": "gzip",
}


async def fetch(address: str) -> Page:
    url, approved = _parse(address), set()
    for _ in range(MOST_REDIRECTS + 1):
        # Before the name is looked up, which already tells someone something.
        if (host := url.raw_host.decode()) not in approved:
            await require(Need("web", host, f"it fetches {str(url)[:500]}"))
            approved.add(host)
        asked = url
        try:
            with anyio.fail_after(FETCH_TIMEOUT_S):
                url, response, body = await _get(url)
        except TimeoutError:
            raise ToolError(f"{host} took too long to answer.", "unavailable") from None
        except (httpx.HTTPError, OSError, zlib.error) as error:
            raise ToolError(f"Cannot fetch {url}: {str(error) or 'it broke off'}.", "unavailable") from None
        if not response.has_redirect_location:
            text = await _as_text(url, response, body[:MOST_PAGE_BYTES])
            return Page(str(url), text, is_complete=len(body) <= MOST_PAGE_BYTES)
        used, url = url, _parse(response.headers["Location"], url)
        if url == asked != used:
            raise ToolError(f"{url} is offered only without https. {_HTTPS_ONLY}", "refused")
    raise ToolError(f"{address} redirects more than {MOST_REDIRECTS} times.", "failed")


def _parse(address: str, base: httpx.URL | None = None) -> httpx.URL:
    if redact(address) != address:
        raise ToolError("Refused: the address holds a secret key.", "refused")
    with suppress(httpx.InvalidURL, ValueError):
        url = base.join(address) if base else httpx.URL(address.strip())
        is_web = url.scheme in ("http", "https") and 0 <= (url.port or 0) <= _HIGHEST_PORT
        if is_web and url.host and not url.userinfo:
            return url
    raise ToolError(f"{address[:200]!r} is not an http:// or https:// address without a user name.")


async def _get(url: httpx.URL) -> tuple[httpx.URL, httpx.Response, bytes]:
    """Try each route, and return the URL with the scheme that was used, the response and its body."""
    for route in await routes_to(url.scheme, url.raw_host.decode()):
        used = url.copy_with(scheme=route.scheme)
        try:
            return used, *await _get_by(route, used)
        except (httpx.TransportError, ssl.SSLError) as error:
            cause = "it took too long" if isinstance(error, httpx.TimeoutException) else str(error)
            way = " through the proxy" if route.proxy else ""
            problem = f"Cannot fetch {used}{way}: {cause.rstrip('.') or 'it broke off'}."
    raise ToolError(problem if used == url else f"{problem} {_HTTPS_ONLY}", "unavailable")


def _transport(route: Route) -> httpx.AsyncHTTPTransport:
    try:
        # Loading the root certificates is slow, so plain HTTP gets a context that trusts nobody.
        verify = route.scheme == "https" or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        return httpx.AsyncHTTPTransport(verify=verify, proxy=route.proxy)
    except (ImportError, ValueError, httpx.InvalidURL):
        # Not the error's own words, which can quote the proxy's password.
        raise ToolError(
            "The proxy cannot be used. Set HTTPS_PROXY to http://HOST:PORT.", "unavailable"
        ) from None


async def _get_by(route: Route, url: httpx.URL) -> tuple[httpx.Response, bytes]:
    """Connects to the address that was checked, since a second look-up could give another."""
    pinned = {"sni_hostname": url.raw_host.decode()} if route.address else {}
    request = httpx.Request(
        "GET",
        url.copy_with(host=route.address) if route.address else url,
        headers={"Host": url.netloc.decode(), **_HEADERS},
        extensions={"timeout": {"connect": _CONNECT_TIMEOUT_S}, **pinned},
    )
    async with (
        _transport(route) as transport,
        aclosing(await transport.handle_async_request(request)) as response,
    ):
        if response.has_redirect_location:
            return response, b""
        if not response.is_success:
            raise ToolError(f"{url} answered {response.status_code} {response.reason_phrase}.", "failed")
        return response, await _read(response)


async def _read(response: httpx.Response) -> bytes:
    """Read the body to just past the limit. httpx's own decoder would inflate a chunk to any size."""
    packing = response.headers.get("Content-Encoding", "identity").lower()
    if packing not in ("identity", "gzip", "deflate"):
        raise ToolError(f"The page is packed with {packing[:40]}, which was not asked for.", "failed")
    inflater = None if packing == "identity" else zlib.decompressobj(_GZIP_OR_ZLIB)
    body = bytearray()
    async for chunk in response.aiter_raw():
        body += inflater.decompress(chunk, MOST_PAGE_BYTES + 1 - len(body)) if inflater else chunk
        if len(body) > MOST_PAGE_BYTES or (inflater and inflater.eof):
            return bytes(body)
    if inflater:
        raise zlib.error("the page is cut short")
    return bytes(body)


async def _as_text(url: httpx.URL, response: httpx.Response, body: bytes) -> str:
    media_type = response.headers.get("Content-Type", "text/plain").partition(";")[0].strip().lower()
    if media_type in ("text/html", "application/xhtml+xml"):
        return await _as_markdown(url, body, response.charset_encoding or "")
    if b"\0" in body or media_type.startswith(("image/", "audio/", "video/", "application/pdf")):
        raise ToolError(f"{url} is not text but {media_type[:60]}.")
    return body.decode(response.encoding or "utf-8", "replace").removeprefix("\N{BYTE ORDER MARK}")


async def _as_markdown(url: httpx.URL, body: bytes, charset: str) -> str:
    """Convert HTML in a subprocess, which can be killed: some pages keep the parser busy for hours."""
    command = [sys.executable, "-P", str(Path(__file__).with_name("html_page.py")), str(url), charset]
    try:
        with anyio.fail_after(CONVERT_TIMEOUT_S):
            done = await anyio.run_process(command, input=body or b" ", env=child_environment())
    except (TimeoutError, subprocess.CalledProcessError, anyio.BrokenResourceError):
        raise ToolError(f"The HTML of {url} is too tangled to turn into text.", "failed") from None
    return done.stdout.decode()
