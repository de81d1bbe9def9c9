"""Posts a request and reads its server-sent events, turning every failure into a message for the user."""

import logging
import re
import ssl
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from dataclasses import replace
from urllib.request import getproxies, proxy_bypass

import host_agent.httpx_import  # noqa: F401

# isort: split
import httpx
from httpx_sse import EventSource, ServerSentEvent

from host_agent.core.errors import EndpointError, TransientError
from host_agent.core.secrets import PLACEHOLDER, protect, redact
from host_agent.endpoints.failures import Fault, read_fault, retry_after_s
from host_agent.endpoints.providers import Provider
from host_agent.endpoints.reply_limits import SILENCE_TIMEOUT_S, LimitPassed, ReplyLimits

CONNECT_TIMEOUT_S = 15.0

_MOST_ERROR_CHARS = 1000
_HIGHEST_PORT = 65535
_LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "::1")
_ADVICE: dict[int, str] = {
    httpx.codes.UNAUTHORIZED: "Check the API key in {key_variable}.",
    httpx.codes.NOT_FOUND: "Check --model and --base-url, which for most servers ends in /v1.",
}


def _join(base_url: str, route: str) -> httpx.URL:
    problem = "--base-url is not an address such as http://localhost:8080/v1."
    try:
        url = httpx.URL(base_url)
    except httpx.InvalidURL:
        raise EndpointError(problem, "bad_input") from None
    if url.scheme not in ("http", "https") or not url.host or not 0 <= (url.port or 0) <= _HIGHEST_PORT:
        raise EndpointError(problem, "bad_input")
    # The address may already end in any first part of the route, as in /v1 for /v1/messages.
    path, overlap = url.path.rstrip("/"), route
    while not path.endswith(overlap):
        overlap = overlap.rpartition("/")[0]
    return url.copy_with(path=path.removesuffix(overlap) + route)


def _public(url: httpx.URL) -> str:
    return str(url.copy_with(userinfo=b"", query=None))


def _proxy(url: httpx.URL) -> str | None:
    """Only the one that applies: httpx fails on any that it cannot use, such as GNOME's `socks://`."""
    # A system proxy cannot reach a model on this machine.
    proxies = {} if url.host in _LOOPBACK_HOSTS else getproxies()
    address = proxies.get(url.scheme) or proxies.get("all")
    if address and not proxy_bypass(url.netloc.decode()):
        return address if "://" in address else f"http://{address}"
    return None


def _hide_credentials(record: logging.LogRecord) -> bool:
    """httpx logs each whole address, and some gateways take their key in it."""
    if isinstance(record.args, tuple):
        record.args = tuple(_public(each) if isinstance(each, httpx.URL) else each for each in record.args)
    return True


class _LimitedResponse(httpx.Response):
    """A response whose body is `pieces`, since httpx and httpx-sse would read its own without limit."""

    def __init__(self, response: httpx.Response, pieces: AsyncIterator[bytes]) -> None:
        super().__init__(response.status_code, headers=response.headers, stream=response.stream)
        self._pieces = pieces

    def aiter_bytes(self, chunk_size: int | None = None) -> AsyncIterator[bytes]:
        return self._pieces


class EventTransport:
    """One route of one service. Its connection is kept between requests."""

    def __init__(self, provider: Provider, base_url: str, route: str, api_key: str) -> None:
        self._provider = provider
        self._url = _join(base_url, route)
        self.address = _public(self._url)
        """Without any credentials."""
        self._api_key = api_key.strip()
        self._client: httpx.AsyncClient | None = None
        self._has_answered = False
        """Then the address is right, and a failure to connect may pass."""
        in_query = [value for name, value in self._url.params.items() if re.search("(?i)key|token", name)]
        self._secrets = [secret for secret in (self._api_key, self._url.password, *in_query) if secret]
        for secret in self._secrets:
            protect(secret)
        if self._url.userinfo or self._url.query:
            logging.getLogger("httpx").addFilter(_hide_credentials)
        if not (self._api_key.isascii() and self._api_key.isprintable()):
            raise EndpointError(
                f"The API key in {provider.key_variable} has characters that no key has. Copy it again."
            )

    async def post(self, body: bytes) -> AsyncGenerator[ServerSentEvent, None]:
        limits = ReplyLimits()
        try:
            async with (
                aclosing(await self._send(body)) as response,
                aclosing(limits.within(response.aiter_bytes())) as pieces,
            ):
                self._has_answered = True
                limited = _LimitedResponse(response, pieces)
                await self._check(limited)
                async with aclosing(EventSource(limited).aiter_sse()) as events:
                    async for event in events:
                        if event.data:
                            yield event
                            limits.note_event()
        except LimitPassed as passed:
            raise self.error(str(passed), advice="Try again, or check --base-url.") from None
        except httpx.ConnectTimeout:
            advice = "Check the network, --base-url and any proxy."
            raise TransientError(self.describe("cannot be reached", "timed out", advice)) from None
        except (httpx.ConnectError, httpx.ProxyError) as error:
            advice = "Check that it is running, and check --base-url and any proxy."
            kind = TransientError if self._has_answered else EndpointError
            raise kind(self.describe("cannot be reached", str(error), advice)) from None
        except httpx.TimeoutException:
            raise self.error(f"was silent for {SILENCE_TIMEOUT_S:g} s") from None
        except (httpx.HTTPError, ssl.SSLError) as error:
            raise TransientError(self.describe("cut off its reply", str(error))) from None

    def describe(self, what: str, detail: str = "", advice: str = "") -> str:
        """A message that names the service and never the key, which some services quote back."""
        detail = redact(detail)
        # `redact` passes over a short key, which is hidden here where it stands as a word.
        for secret in self._secrets:
            detail = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", PLACEHOLDER, detail)
        detail = " ".join(detail.split())[:_MOST_ERROR_CHARS].rstrip(".")
        cause = f"{what}: {detail}" if detail else what
        return f"The model server at {self.address} {cause}. {advice}".rstrip()

    def error(self, what: str, detail: str = "", advice: str = "") -> EndpointError:
        return EndpointError(self.describe(what, detail, advice))

    def refusal(self, what: str, fault: Fault) -> EndpointError:
        advice = _ADVICE.get(fault.status or 0, "").format(key_variable=self._provider.key_variable)
        if fault.status == httpx.codes.UNAUTHORIZED and (other := self._provider.other_region_url):
            advice += f" A key from outside China needs --base-url {other}."
        if fault.is_exhausted:
            advice = "Check the account's balance."
        elif "/v1/responses" in fault.message and self._provider.wire == "chat_completions":
            advice = "Use --provider openai-responses."
        return fault.as_error(self.describe(what, fault.message, advice))

    async def aclose(self) -> None:
        client, self._client = self._client, None
        if client:
            await client.aclose()

    async def _send(self, body: bytes) -> httpx.Response:
        client = self._client = self._client or self._open_client()
        request = client.build_request("POST", self._url, content=body)
        try:
            return await client.send(request, stream=True)
        except (httpx.RemoteProtocolError, httpx.ReadError, httpx.WriteError):
            # A kept connection can drop before the first byte, as llama-server's do. Try a new one.
            return await client.send(request, stream=True)

    def _open_client(self) -> httpx.AsyncClient:
        headers = {
            "Content-Type": "application/json",
            "Accept": "text/event-stream",
            **self._provider.headers,
        }
        if self._api_key:
            name, prefix = self._provider.key_header
            headers[name] = prefix + self._api_key
        try:
            # Loading the root certificates is slow, so plain HTTP gets a context that trusts nobody.
            verify = self._url.scheme == "https" or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            return httpx.AsyncClient(
                headers=headers,
                timeout=httpx.Timeout(SILENCE_TIMEOUT_S, connect=CONNECT_TIMEOUT_S),
                transport=httpx.AsyncHTTPTransport(verify=verify, proxy=_proxy(self._url)),
            )
        except (ImportError, ValueError, OSError, httpx.InvalidURL) as error:
            raise self.error(
                "cannot be reached with these proxy or certificate settings", str(error)
            ) from None

    async def _check(self, response: httpx.Response) -> None:
        if response.is_success and "text/event-stream" in response.headers.get("content-type", ""):
            return
        await response.aread()
        if response.is_success:
            raise self.error("did not answer with an event stream", response.text, "Check --base-url.")
        try:
            fault = read_fault(response.json())
        except (ValueError, RecursionError):
            fault = Fault(response.text)
        fault = replace(fault, status=response.status_code, retry_after_s=retry_after_s(response.headers))
        raise self.refusal(f"answered {response.status_code}", fault)
